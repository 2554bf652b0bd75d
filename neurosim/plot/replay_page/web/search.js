// The search that found an answer. It has only snapshots, and the page's time counts them.

class SearchRecord extends RunRecord {
  constructor(data) {
    const none = { times: [], neurons: [], values: [], actionNames: [], sentences: [] };
    super({
      ...Object.fromEntries(
        ["flips", "idleWakes", "acts", "rises", "energies"].map((name) => [name, none]),
      ),
      mail: { listeners: [], routes: [], fateNames: [] },
      start: new Uint8Array(data.size),
      clamp: new Uint8Array(data.size),
      fullUntil: -1,
      knownUntil: data.snapshots.times.at(-1),
      ending: { time: data.snapshots.times.at(-1) },
      wait: Infinity,
      ...data,
    });
    this.isSearch = true;
  }

  shownTime(time) {
    return super.shownTime(Math.max(time, 0));
  }
}

/** A line for the best value so far, and a dot for each snapshot that is an answer. */
class SearchChart extends EnergyChart {
  constructor(element, runs, end, seek) {
    super(element, runs, end, seek);
    Object.assign(this, { limits: runs[0].limits, timeName: "step" });
  }

  points({ snapshots: { times, bests, energies } }, first, last) {
    const steps = rowsBetween(times, first, last);
    const dots = steps.flatMap((step) => [[step, energies[step]], [step, NaN]]);
    return [steps.map((step) => [step, bests[step]]), dots];
  }
}

class SearchPanel extends Panel {
  omissions() {
    return this.run.note;
  }

  show({ time, chosen, isPlaying }) {
    const { run, text } = this;
    const scene = run.sceneAt(time, chosen, 0);
    const { energies, bests, sweeps, temperatures, pieces } = run.snapshots;
    const [cost, best, sweep, temperature, count] = [energies, bests, sweeps, temperatures, pieces]
      .map((column) => column[scene.time]);
    const measured = (value) => `${run.measure} ${number(value, 8)}`;
    this.belief.element.hidden = this.offer.hidden = this.pathways.hidden = true;
    say(this.truth.caption, `The state${this.folding()}`);
    say(this.truth.remark, this.truth.draw(scene, null));

    const sentences = [
      scene.time ? `after ${counted(Number(sweep.toFixed(1)), "sweep")}` : "the start",
      count && `the tour was cut into ${count} pieces, and a small network annealed their order`,
      Math.abs(cost) === Infinity && "this state uses a missing road or a forbidden pairing",
      Number.isFinite(best) && `the best state shown so far has ${measured(best)}`,
    ];
    this.story.setAttribute("aria-live", isPlaying ? "off" : "polite");
    say(text.energy, Number.isFinite(cost) ? capital(measured(cost)) : "Not an answer");
    say(text.temperature, Number.isNaN(temperature) ? "" : `Temperature ${number(temperature)}`);
    say(text.event, inOrder(sentences.filter(Boolean)));
    say(text.rise, "");
    say(text.ending, scene.time === run.ending.time ? `The answer, with ${measured(cost)}.` : "");
    say(text.view, chosen === null ? "" : this.tellChosen(chosen, scene));
    say(text.hint, time < 0 ? "Press Play to watch the attempt that found the answer." : "");
  }

  tellChosen(chosen, { state }) {
    const { run } = this;
    if (this.kind !== "map") return `${capital(names(run, [chosen]))} is ${run.symbol(state[chosen])}.`;
    const cities = run.layouts.map.names;
    return `This city is “${cities[Math.floor(chosen / cities.length)]}”.`;
  }
}

/** Changes the page's words from a run's to a search's, and hides the controls that it lacks. */
function adaptToSearch(run, player) {
  player.printed = (time) => run.shownTime(time);
  const measure = capital(run.measure);
  byId("energy").querySelector("h2").textContent = measure;
  byId("energy").setAttribute("aria-label", `${measure} during the search`);
  byId("chart").setAttribute("aria-label", `${measure} of each snapshot that is an answer`);
  byId("time").previousSibling.textContent = "Step ";
  for (const id of ["chooser", "stride"]) byId(id).closest("label").hidden = true;

  const isOff = (cost) => Number.isFinite(cost) && cost !== clip(cost, ...run.limits);
  const off = run.snapshots.energies.some(isOff) ? " (the worst are off the scale)" : "";
  byId("energy-legend").replaceChildren(
    legendItem(curve(0, "M-18 0h36"), "best so far"),
    legendItem(curve(0, "M0 0h0", true), `a state that is an answer${off}`),
  );
  byId("energy").classList.add("search");
}
