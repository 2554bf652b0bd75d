// A run's messages, whose fates Python has recorded, and the views that they leave.

const SMALLEST_GRADED_MISTAKE = 0.01; // a smaller one would not show in the printed values

/** Links that treat their messages alike. Pathways count from 1, and 0 is the network itself. */
class Route {
  constructor(columns, fateNames) {
    Object.assign(this, columns, { fateNames });
    let sender = 0;
    this.linkSenders = this.senderSteps.map((step) => (sender += step));
  }

  heardBy(row) {
    return this.linkSenders.subarray(this.firstLinks[row], this.firstLinks[row + 1]);
  }

  /** The messages to the listener of one row, in the order in which they were sent. */
  inbox(row, receiver) {
    const [heard, messages] = [new Set(this.heardBy(row)), []];
    this.senders.forEach((sender, broadcast) => {
      const meant = this.receivers[broadcast];
      if (!heard.has(sender) || (meant >= 0 && meant !== receiver)) return;
      const place = this.firstMessages[row] + messages.length;
      const fate = this.fateNames[this.fates[place]];
      const due = fate === "lost" ? Infinity : (this.due?.[place] ?? this.landed[broadcast]);
      const [sent, value, act] = [this.sent, this.values, this.acts].map((all) => all[broadcast]);
      messages.push({ route: this, sender, receiver, sent, due, value, fate, act });
    });
    return messages;
  }
}

class Mail {
  constructor(run, { listeners, routes, fateNames }) {
    Object.assign(this, { run, listeners, cache: new Map() });
    this.routes = routes.map((columns) => new Route(columns, fateNames));
    this.isLossy = this.routes.some(({ fates }) => fates.includes(fateNames.indexOf("lost")));
    this.isDelayed = this.routes.some(({ delay }) => delay > 0);
    // Otherwise a value that has not been sent need not be waiting for the next exchange.
    this.sendsAllNews = !run.hasOwnLives && !run.acts.actionNames.includes("silence");
    this.holdsNews = this.sendsAllNews && this.routes.some(({ every }) => every);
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

  /** The messages to one listener, oldest first. */
  inbox(receiver) {
    const row = this.rowOf(receiver);
    const messages = row < 0 ? [] : this.routes.flatMap((route) => route.inbox(row, receiver));
    return messages.sort((a, b) => a.sent - b.sent);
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

  sentAt(time, chosen) {
    const messages = [];
    this.eachSent(time, chosen, (message) => message.sent === time && messages.push(message));
    return messages;
  }

  /** The neurons that have a message under way. */
  sendingAt(time) {
    const sending = ({ sent, landed, senders }) =>
      range(0, time > this.run.fullUntil ? 0 : countThrough(sent, time))
        .filter((row) => landed[row] > time)
        .map((row) => senders[row]);
    return new Set(this.routes.flatMap(sending));
  }

  /** The neurons whose news waits for the next exchange. */
  holdingIn({ time, state }) {
    const holding = new Set();
    if (!this.holdsNews || time > this.run.fullUntil) return holding;
    for (const { every, sent, senders, values, hasListeners } of this.routes) {
      if (!every) continue;
      const told = this.run.start.slice();
      for (let row = 0; sent[row] <= time; row++) told[senders[row]] = values[row];
      told.forEach((value, neuron) => {
        if (hasListeners[neuron] && this.differ(value, state[neuron])) holding.add(neuron);
      });
    }
    return holding;
  }

  differ(a, b) {
    return Math.abs(a - b) >= SMALLEST_GRADED_MISTAKE;
  }

  /**
   * What the chosen neuron of a scene believes on one pathway, or null if the page does not know.
   * `heard` is null if it is unknown but cannot matter. `wrong` says why each mistake is there:
   * the truth is "coming", is "held" until the next exchange, is "unsent" for another reason, or
   * was "lost".
   */
  viewIn({ time, chosen, state: truth }, pathway) {
    const { run } = this;
    const [row, state, wrong] = [this.rowOf(chosen), truth.slice(), new Map()];
    const routes = row < 0 ? [] : this.routes.filter((route) => route.pathway === pathway);
    const heard = new Map(routes.flatMap((one) => Array.from(one.heardBy(row), (k) => [k, one])));
    if (row < 0 || time > run.fullUntil)
      return run.viewsAreTrue ? { state, wrong, pathway, heard: row < 0 ? null : heard } : null;

    const [lastSent, coming] = [run.start.slice(), new Set()];
    for (const sender of heard.keys()) state[sender] = run.start[sender];
    for (const message of this.followed(chosen).inboxes.get(chosen)) {
      const { route, sender, sent, due, value, fate } = message;
      if (sent > time || route.pathway !== pathway) continue;
      lastSent[sender] = value;
      if (fate === "arrives" && due <= time) state[sender] = value;
      else if (fate === "arrives" && value === truth[sender]) coming.add(sender);
    }
    const why = (sender, { every }) => {
      if (coming.has(sender)) return "coming";
      if (lastSent[sender] === truth[sender] || !(every || run.hasOwnLives)) return "lost";
      return this.sendsAllNews ? "held" : "unsent";
    };
    for (const [sender, route] of heard)
      if (this.differ(state[sender], truth[sender])) wrong.set(sender, why(sender, route));
    return { state, wrong, pathway, heard };
  }
}
