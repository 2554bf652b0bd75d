// The page's time and its chosen neuron. Everything drawn follows from these.

const START = -Number.MIN_VALUE; // before anything that a process does at t = 0
const GLOW_SECONDS = 0.3;

class ReplayPlayer extends Player {
  constructor(runs, end, onChange) {
    // Slow enough to follow a graph's messages, however long the run is.
    const followable = runs.map((run) =>
      Object.keys(run.layouts)[0] === "graph" ? run.wait / 1.5 : 4 * run.wait,
    );
    super(START, end, Math.min(end / 12, ...followable), onChange);
    Object.assign(this, { runs, chosen: null });
  }

  /** For how much of the run's time an event stays highlighted. */
  get glow() {
    return this.isPlaying ? GLOW_SECONDS * this.pace * this.speed : 0;
  }

  /** Goes to the next (1) or the previous (-1) event, flip or rise. */
  step(direction, stride) {
    const columns = this.runs.flatMap((run) => run.stops(stride, this.chosen));
    this.seek((direction > 0 ? firstAfter : lastBefore)(columns, this.time));
  }

  /** Choosing the same neuron again clears the choice. */
  choose(neuron) {
    this.chosen = neuron === this.chosen ? null : neuron;
    this.onChange();
  }
}
