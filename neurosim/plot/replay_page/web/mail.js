// A run's messages, whose fates Python has recorded, and the views that they leave.

class Mail {
  constructor(run, columns) {
    Object.assign(this, columns);
    this.run = run;
    let sender = 0;
    this.linkSenders = this.senderSteps.map((step) => (sender += step));
    this.cache = new Map();
  }

  /** A listener's row in the columns, or -1 if the page had no room for its messages. */
  rowOf(listener) {
    const row = countBefore(this.listeners, listener);
    return this.listeners[row] === listener ? row : -1;
  }

  nearestKept(neuron) {
    const sides = [lastBefore([this.listeners], neuron), firstAfter([this.listeners], neuron)];
    return sides[Number(sides[1] - neuron < neuron - sides[0])];
  }

  heardBy(row) {
    return new Set(this.linkSenders.subarray(this.firstLinks[row], this.firstLinks[row + 1]));
  }

  /** The messages to one listener, in the order in which they were sent. */
  inbox(receiver) {
    const row = this.rowOf(receiver);
    if (row < 0) return [];
    const [heard, messages] = [this.heardBy(row), []];
    this.senders.forEach((sender, broadcast) => {
      if (!heard.has(sender)) return;
      const place = this.firstMessages[row] + messages.length;
      const fate = this.fateNames[this.fates[place]];
      const due = fate === "lost" ? Infinity : (this.due?.[place] ?? this.landed[broadcast]);
      const [sent, high] = [this.sent[broadcast], this.highs[broadcast]];
      messages.push({ broadcast, sender, receiver, sent, due, high, fate });
    });
    return messages;
  }

  /** The messages that the page follows: all of a graph's, or else those of the chosen neuron. */
  followed(chosen) {
    const key = this.run.layouts.graph ? "all" : chosen;
    if (!this.cache.has(key)) {
      const receivers = key === "all" ? [...this.listeners] : key === null ? [] : [key];
      const inboxes = new Map(receivers.map((receiver) => [receiver, this.inbox(receiver)]));
      const all = [...inboxes.values()].flat();
      const arrivals = all
        .filter(({ due }) => due <= this.run.fullUntil)
        .sort((a, b) => a.due - b.due);
      const arrivalTimes = Float64Array.from(arrivals, ({ due }) => due);
      this.cache = new Map([[key, { inboxes, arrivals, arrivalTimes }]]);
    }
    return this.cache.get(key);
  }

  arrivalTimes(chosen) {
    return this.followed(chosen).arrivalTimes;
  }

  arrivedBetween(first, last, chosen) {
    const { arrivals, arrivalTimes } = this.followed(chosen);
    return rowsBetween(arrivalTimes, first, last).map((row) => arrivals[row]);
  }

  /** Calls `visit` with each followed message sent by `time`, oldest first on each link. */
  eachSent(time, chosen, visit) {
    for (const inbox of this.followed(chosen).inboxes.values()) {
      for (let k = 0; k < inbox.length && inbox[k].sent <= time; k++) visit(inbox[k]);
    }
  }

  /** For each neuron that sent at exactly `time`, its broadcasts in order, as lists of messages. */
  broadcastsAt(time, chosen) {
    const rows = rowsBetween(this.sent, time, time);
    const messages = new Map(rows.map((row) => [row, []]));
    this.eachSent(time, chosen, (message) => messages.get(message.broadcast)?.push(message));
    const bySender = new Map(rows.map((row) => [this.senders[row], []]));
    for (const [row, some] of messages) bySender.get(this.senders[row]).push(some);
    return bySender;
  }

  /** The neurons that have a message under way. */
  sendingAt(time) {
    const sent = range(0, time > this.run.fullUntil ? 0 : countThrough(this.sent, time));
    return new Set(sent.filter((row) => this.landed[row] > time).map((row) => this.senders[row]));
  }

  /**
   * What the chosen neuron of a scene believes, or null if the page does not know.
   * `heard` is null if it is unknown but cannot matter. `wrong` gives "coming" for each mistake
   * that a message under way will correct, and otherwise "lost".
   */
  viewIn({ time, chosen, state: truth }) {
    const [row, state, wrong] = [this.rowOf(chosen), truth.slice(), new Map()];
    if (row < 0 || time > this.run.fullUntil) {
      return this.run.viewsAreTrue
        ? { state, wrong, heard: row < 0 ? null : this.heardBy(row) }
        : null;
    }
    const [heard, coming] = [this.heardBy(row), new Set()];
    for (const sender of heard) state[sender] = this.run.start[sender];
    for (const { sender, sent, due, high, fate } of this.followed(chosen).inboxes.get(chosen)) {
      if (sent > time || fate !== "arrives") continue;
      if (due <= time) state[sender] = high;
      else if (high === truth[sender]) coming.add(sender);
    }
    for (const sender of heard) {
      if (state[sender] !== truth[sender])
        wrong.set(sender, coming.has(sender) ? "coming" : "lost");
    }
    return { state, wrong, heard };
  }
}
