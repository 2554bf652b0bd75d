// The page's time and its chosen neuron. Everything drawn follows from these.

const START = -Number.MIN_VALUE; // before anything that a process does at t = 0
const GLOW_SECONDS = 0.3;
const MOST_DECIMALS = 12;

class ReplayPlayer extends Player {
  constructor(runs, end, onChange) {
    // Slow enough to follow a graph's messages, however long the run is.
    const followable = runs.map((run) =>
      Object.keys(run.layouts)[0] === "graph" ? run.wait / 1.5 : 4 * run.wait,
    );
    super(START, end, Math.min(end / 12, ...followable), onChange);
    // Enough decimals to tell most wakes apart.
    const gap = Math.min(...runs.map((run) => run.wait / run.size));
    const fewest = clip(Math.ceil(-Math.log10(gap)) + 1, 2, MOST_DECIMALS);
    Object.assign(this, { runs, chosen: null, decimals: range(fewest, MOST_DECIMALS + 1) });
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

  nearestEvent(time) {
    const columns = this.runs.flatMap((run) => [
      ...run.stops("event", this.chosen),
      [run.ending.time],
    ]);
    const [before, after] = [lastThrough(columns, time), firstAfter(columns, time)];
    return time - before <= after - time ? before : after;
  }

  roundings(time) {
    return this.decimals.map((count) => Number(Math.max(time, 0).toFixed(count)));
  }

  /** A time as the page prints it. An event gets enough decimals for `meantBy` to find it again. */
  printed(time) {
    const roundings = this.roundings(time);
    return roundings.find((rounded) => this.nearestEvent(rounded) === time) ?? roundings[0];
  }

  /** The time of the event that a typed number is a rounding of, or else that number. */
  meantBy(typed) {
    const event = this.nearestEvent(typed);
    return this.roundings(event).includes(typed) ? event : typed;
  }

  /** Choosing the same neuron again clears the choice. */
  choose(neuron) {
    this.chosen = neuron === this.chosen ? null : neuron;
    this.onChange();
  }
}
