// One run on the page: its true state, the chosen neuron's view, and a text about the latest event.

const DRAWINGS = { graph: GraphDrawing, grid: GridDrawing, map: MapDrawing };

class Figure {
  constructor(name) {
    this.caption = html("figcaption");
    this.holder = html("div", { class: "holder" });
    this.remark = html("p", { class: "remark" });
    this.element = html("figure", { class: name }, this.caption, this.holder, this.remark);
  }

  use(drawing) {
    Object.assign(this, { drawing, size: null });
    this.holder.replaceChildren(drawing.element);
  }

  /** Gives the drawing's remark, if it has one. */
  draw(scene, view) {
    const { clientWidth: width, clientHeight: height } = this.holder;
    if (!width) return ""; // as in a notebook's folded cell
    if (this.size !== `${width} ${height}`) this.drawing.resize(width, height);
    this.size = `${width} ${height}`;
    return this.drawing.draw(scene, view) ?? "";
  }
}

class Panel {
  constructor(run, colour, choose, redraw) {
    Object.assign(this, { run, choose, truth: new Figure("truth"), belief: new Figure("belief") });
    this.offer = button("", () => choose(run.mail.nearestKept(this.chosen)));
    const pathways = range(0, run.pathwayCount + 1).map(
      (k) => new Option(onPathway(k) || "on the network’s own links", k),
    );
    this.pathways = html("select", { "aria-label": "Which view", onchange: redraw }, pathways);
    const parts = ["energy", "temperature", "event", "rise", "ending", "view", "hint", "note"];
    this.text = Object.fromEntries(parts.map((name) => [name, html("p", { class: name })]));
    const { energy, temperature, event, rise, ending, view, hint, note } = this.text;
    hint.className = "settings";
    say(note, this.omissions());
    this.story = html(
      "div",
      { class: "story", "aria-atomic": true },
      html("div", { class: "readout" }, energy, temperature),
      [event, rise, ending, this.pathways, view, this.offer, hint],
    );
    this.element = html(
      "section",
      { class: "run", style: `--line: ${colour}`, "aria-label": run.name || "The run" },
      html(
        "div",
        { class: "heading" },
        run.name && html("h2", {}, run.name),
        html("p", { class: "settings" }, `${counted(run.size, "neuron")} ${run.settings}`),
      ),
      html("div", { class: "stage" }, this.truth.element, this.belief.element),
      this.story,
      note,
    );
    this.use(Object.keys(run.layouts)[0]);
  }

  omissions() {
    return tellOmissions(this.run);
  }

  folding() {
    const { folded, columns } = this.run.layouts.grid ?? {};
    return this.kind === "grid" && folded ? `, in rows of ${columns}` : "";
  }

  use(kind) {
    if (!this.run.layouts[kind]) return;
    this.kind = kind;
    for (const figure of [this.truth, this.belief])
      figure.use(new DRAWINGS[kind](this.run, this.choose));
  }

  show(player) {
    const { time, chosen, glow, isPlaying } = player;
    const printed = (exact) => player.printed(exact);
    const { run, text } = this;
    this.chosen = chosen !== null && chosen < run.size ? chosen : null;
    const scene = run.sceneAt(time, this.chosen, glow);
    const view = this.chosen === null ? null : run.mail.viewIn(scene, Number(this.pathways.value));
    this.pathways.hidden = !view || !run.pathwayCount;
    this.belief.element.hidden = !view;
    say(this.truth.caption, `The truth${this.folding()}`);
    this.showView(scene, view);
    say(this.truth.remark, this.truth.draw(scene, null));

    const temperature = run.temperatureAt(scene.time);
    const hasEnded = time >= run.ending.time;
    const cutOff = time > run.knownUntil ? " Nothing later was recorded." : "";
    this.story.setAttribute("aria-live", isPlaying ? "off" : "polite");
    say(text.energy, `Energy ${number(run.energyAt(scene.time), 6)}`);
    say(text.temperature, temperature === undefined ? "" : `Temperature ${number(temperature)}`);
    say(text.event, narrate(run, scene, printed));
    say(text.rise, tellRise(run, scene, printed));
    const ending = run.ending.text.replace("{time}", printed(run.ending.time));
    say(text.ending, hasEnded ? ending + cutOff : "");
    const isUntouched = time < 0 && chosen === null;
    say(
      text.hint,
      isUntouched
        ? "Press Play, or Next for one event. Click a neuron to see what it believes."
        : "",
    );
  }

  showView(scene, view) {
    const { run, belief, chosen, text } = this;
    const isLate = scene.time > run.fullUntil;
    const nearest = view || isLate || chosen === null ? Infinity : run.mail.nearestKept(chosen);
    say(this.offer, Number.isFinite(nearest) ? `Show ${names(run, [nearest])} instead` : "");
    if (view) {
      say(belief.caption, `What ${names(run, [chosen])} believes${onPathway(view.pathway)}`);
      say(belief.remark, belief.draw(scene, view));
      say(text.view, tellView(run, chosen, view));
    } else {
      const missing = isLate ? "no views at this time" : "no view for this neuron";
      const isCut = run.hasFlips && !(isLate && run.linksChange);
      const page = isCut ? "To keep the file small, this page" : "This page";
      say(text.view, chosen === null ? "" : `${page} has ${missing}.`);
    }
  }
}
