// Buttons, fields and keys, wired to the player.

const MOST_NEURONS_LISTED = 100;
const ZOOM_STEP = 4;

class Controls {
  constructor(runs, player, chart) {
    Object.assign(this, { runs, player, chart });
    const on = (id, type, action) =>
      byId(id).addEventListener(type, ({ target }) => action(target));
    on("restart", "click", () => player.seek(START));
    on("back", "click", () => this.step(-1));
    on("next", "click", () => this.step(1));
    on("play", "click", () => player.toggle());
    on("scrubber", "input", ({ valueAsNumber }) =>
      player.seek(valueAsNumber * player.end || START),
    );
    on("time", "change", ({ value }) =>
      player.seek(value === "" ? player.time : player.meantBy(Number(value))),
    );
    on("time", "focus", () => player.pause());
    on("speed", "change", ({ value }) => (player.speed = Number(value)));
    on("zoom-in", "click", () => this.zoom(1 / ZOOM_STEP));
    on("zoom-out", "click", () => this.zoom(ZOOM_STEP));
    document.addEventListener("keydown", (event) => this.press(event));
    this.offerSpeeds();
    this.offerNeurons();
    this.listRises();
  }

  step(direction) {
    this.player.step(direction, byId("stride").value);
  }

  zoom(factor) {
    this.chart.span = Math.min(this.chart.span * factor, this.player.end);
    this.player.onChange();
  }

  press(event) {
    const { player } = this;
    const { key, target } = event;
    if (event.defaultPrevented || event.ctrlKey || event.altKey || event.metaKey) return;
    // Space plays wherever the focus is. Enter presses a button.
    if (key !== "Escape" && key !== " " && target.matches("select, input[type=number]")) return;
    const action = {
      " ": () => player.toggle(),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
      PageUp: () => player.seek(player.time - player.end / 20),
      PageDown: () => player.seek(player.time + player.end / 20),
      Home: () => player.seek(START),
      End: () => player.seek(player.end),
      Escape: () => player.choose(null),
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  /** Offers speeds up to one that plays the whole run in a few seconds. */
  offerSpeeds() {
    const speeds = [0.1, 0.25, 0.5, 1, 2, 4];
    while (this.player.end / (this.player.pace * speeds.at(-1)) > 10)
      speeds.push(4 * speeds.at(-1));
    byId("speed").append(
      ...speeds.map((speed) => new Option(`${speed}×`, speed, false, speed === 1)),
    );
  }

  offerNeurons() {
    const run = this.runs.reduce((a, b) => (b.size > a.size ? b : a));
    if (run.size <= MOST_NEURONS_LISTED) {
      const options = range(0, run.size).map(
        (neuron) => new Option(run.labels?.[neuron] ?? `neuron ${neuron}`, neuron),
      );
      this.chooser = html("select", {}, new Option("no neuron", ""), ...options);
    } else {
      this.chooser = html("input", {
        type: "number",
        min: 0,
        max: run.size - 1,
        placeholder: "neuron",
      });
    }
    this.chooser.id = "neuron";
    this.chooser.addEventListener("change", ({ target: { value } }) => {
      this.player.chosen = null;
      this.player.choose(value === "" ? null : clip(Math.round(value), 0, run.size - 1));
    });
    byId("chooser").append(this.chooser);
  }

  listRises() {
    const rises = this.runs
      .flatMap((run) =>
        run.rises.sentences.map((sentence, row) => ({ run, sentence, time: run.rises.times[row] })),
      )
      .sort((a, b) => a.time - b.time);
    const details = byId("rises");
    details.hidden = byId("stride").querySelector("[value=rise]").disabled = !rises.length;
    details.querySelector("summary").textContent =
      `${counted(rises.length, "rise")} in energy, explained`;
    const item = ({ run, sentence, time }) => {
      const where = `${run.name ? `${run.name}, ` : ""}t = ${this.player.printed(time)}`;
      return html(
        "li",
        {},
        button(`${where}: ${sentence}`, () => this.player.seek(time)),
      );
    };
    const list = () => details.querySelector("ol").append(...rises.map(item));
    details.addEventListener("toggle", list, { once: true });
  }

  show() {
    const { time, end, chosen, isPlaying } = this.player;
    const rounded = this.player.printed(time);
    say(byId("play"), isPlaying ? "Pause" : "Play");
    byId("scrubber").value = Math.max(time, 0) / end;
    byId("scrubber").setAttribute("aria-valuetext", `t = ${rounded}`);
    byId("scrubber").style.setProperty("--axis", `${this.chart.left}px`);
    byId("time").value = rounded;
    byId("zoom-out").disabled = this.chart.span >= end;
    byId("zoom-in").disabled = this.chart.span < 1e-7 * end;
    if (this.shownChoice !== chosen) this.chooser.value = chosen ?? "";
    this.shownChoice = chosen;
  }
}
