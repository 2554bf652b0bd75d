// Looks up what a run's record says of a time. Nothing here decides what a neuron does.

class RunRecord {
  constructor(data) {
    Object.assign(this, data);
    this.mail = new Mail(this, data.mail);
    this.isThinned = this.fullUntil < this.knownUntil;
    this.lacksActs = this.actsUntil < this.knownUntil;
    this.hasClamps = this.clamp.includes(1) || this.acts.actionNames.includes("clamp");
  }

  /** From 0 for a low value to 1 for a high one. */
  level(value) {
    return this.isGraded ? (value - this.low) / (1 - this.low) : value;
  }

  symbol(value) {
    return this.isGraded ? minus(String(Number(value.toFixed(2)))) : this.symbols[value];
  }

  groupName(group) {
    return `group ${this.groups.names?.[group] ?? group}`;
  }

  /** Which of a graph's matrices of weights holds at `time`, or -1 if the page has none. */
  weightsRowAt(time) {
    const isUnknown = this.weightsUntil < this.knownUntil && time > this.weightsUntil;
    return isUnknown ? -1 : countThrough(this.weights.times, time);
  }

  weightsIn(row) {
    const all = range(0, this.size);
    const weight = (to, from) => this.weights.values[(row * this.size + to) * this.size + from];
    return all.map((to) => all.map((from) => (row < 0 ? 0 : weight(to, from))));
  }

  /** The row of the snapshot that stands for `time`, or -1 where the flips tell the state. */
  snapshotAt(time) {
    return countThrough(this.snapshots.times, time) - 1;
  }

  /** The time to show for `time`. In a thinned part, that is the time of the last snapshot. */
  shownTime(time) {
    if (time <= this.fullUntil) return time;
    return this.snapshots.times[this.snapshotAt(time)] ?? this.fullUntil;
  }

  stateAt(time) {
    const row = this.snapshotAt(time);
    if (row >= 0 && this.isGraded)
      return this.snapshots.states.slice(row * this.size, (row + 1) * this.size);
    if (row >= 0) {
      const packed = this.snapshots.states.subarray(row * Math.ceil(this.size / 8));
      return this.start.map((_, neuron) => (packed[neuron >> 3] >> (7 - (neuron & 7))) & 1);
    }
    return this.stateAfter(countThrough(this.flips.times, time));
  }

  stateAfter(flipCount) {
    const [state, { neurons, values }] = [this.start.slice(), this.flips];
    for (let row = 0; row < flipCount; row++) state[neurons[row]] = values[row];
    return state;
  }

  energyAt(time) {
    return this.snapshots.energies[this.snapshotAt(time)] ?? energyAt(this.energies, time);
  }

  /** The [time, energy] of each snapshot in a window of time. */
  snapshotsBetween(first, last) {
    const { times, energies } = this.snapshots;
    const points = rowsBetween(times, first, last).map((row) => [times[row], energies[row]]);
    const held = Math.min(last, this.knownUntil); // a frozen run keeps its last snapshot
    if (held > times.at(-1))
      points.push([Math.max(first, times.at(-1)), energies.at(-1)], [held, energies.at(-1)]);
    return points;
  }

  temperatureAt(time) {
    const { times, values } = this.temperatures;
    return values[Math.max(countThrough(times, time) - 1, 0)];
  }

  /** Which neurons are clamped once the first `count` actions of processes are done. */
  clampedAfter(count) {
    const { actions, actionNames, neurons } = this.acts;
    const clamped = count ? this.clamp.slice() : this.clamp;
    for (let row = 0; row < count; row++) {
      const action = actionNames[actions[row]];
      if (action === "clamp" || action === "release") clamped[neurons[row]] = action === "clamp";
    }
    return clamped;
  }

  clampedAt(time) {
    const isUnknown = this.lacksActs && time > this.actsUntil;
    if (isUnknown) return new Uint8Array(this.size);
    return this.clampedAfter(countThrough(this.acts.times, time));
  }

  /** If the latest flip or change of weights was a rise, its row in `rises`. Otherwise -1. */
  riseAt(time) {
    const row = countThrough(this.rises.times, time) - 1;
    const isLatest = this.rises.times[row] === lastThrough([this.energies.times], time);
    return row >= 0 && isLatest && time <= this.fullUntil ? row : -1;
  }

  /** Sorted columns of the times at which a step of this stride stops. */
  stops(stride, chosen) {
    if (stride === "rise") return [this.rises.times];
    const changes = [this.flips.times, this.snapshots.times];
    if (stride === "flip") return changes;
    const news = [...this.mail.routes.map(({ sent }) => sent), this.mail.arrivalTimes(chosen)];
    return [...changes, this.idleWakes.times, this.acts.times, ...news];
  }

  /** All that a drawing of the truth shows. Events stay lit for `glow`, or until the next one. */
  sceneAt(asked, chosen, glow) {
    const time = this.shownTime(asked);
    const latest = lastThrough(this.stops("event", chosen), time);
    const since = time > this.fullUntil ? Infinity : Math.min(latest, time - glow);
    const lit = ({ times, neurons }) =>
      new Set(rowsBetween(times, since, time).map((row) => neurons[row]));
    const [flipped, awake] = [lit(this.flips), lit(this.idleWakes)];
    const [state, clamped] = [this.stateAt(time), this.clampedAt(asked)];
    return { asked, time, latest, since, chosen, state, clamped, flipped, awake };
  }
}
