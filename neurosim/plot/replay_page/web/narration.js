// Sentences about an instant, a view, and what a page leaves out.

const ACT_VERBS = {
  clamp: "clamped",
  release: "released",
  silence: "silenced",
  unsilence: "stopped silencing",
  cut: "cut",
  mend: "mended",
};

/** The latest instant of a scene, in the order in which the model plays it. */
function narrate(run, scene) {
  const { time, latest, chosen } = scene;
  if (run.isThinned && time >= run.fullUntil && time >= 0) {
    return `A snapshot of t = ${roundedTime(run, time)}.`;
  }
  if (latest === -Infinity) return "At the start, every neuron knows the true state.";
  const arrived = run.mail
    .arrivedBetween(latest, latest, chosen)
    .filter(({ sent }) => sent < latest);
  const sentences = [
    ...tellArrivals(run, arrived),
    ...tellWakes(run, scene),
    ...tellActs(run, latest),
    ...tellSending(run, scene),
  ];
  return `At t = ${roundedTime(run, latest)}: ${sentences.map(capital).join(". ")}.`;
}

function tellRoute(run, messages) {
  const [senders, receivers] = ["sender", "receiver"].map((end) => messages.map((one) => one[end]));
  return [names(run, senders), names(run, receivers)];
}

function* tellArrivals(run, messages) {
  for (const fate of ["arrives", "overtaken"]) {
    const some = messages.filter((message) => message.fate === fate);
    if (!some.length) continue;
    const [from, to] = tellRoute(run, some);
    if (fate === "overtaken")
      yield `${to} discarded an old message from ${from}, because a newer one had arrived first`;
    else if (some.length > 1) yield `messages from ${from} reached ${to}`;
    else yield `${to} heard that ${from} is\u00a0${run.symbols[some[0].high]}`;
  }
}

function* tellWakes(run, { latest, state, clamped }) {
  const { flips, idleWakes } = run;
  const all = rowsBetween(flips.times, latest, latest);
  const own = all.filter((row) => !Number.isNaN(flips.fields[row]));
  const forced = all.filter((row) => Number.isNaN(flips.fields[row]));
  const idle = rowsBetween(idleWakes.times, latest, latest);
  const who = (table, rows) =>
    names(
      run,
      rows.map((row) => table.neurons[row]),
    );

  if (own.length === 1 && all.length === 1) {
    const [field, truth] = [signed(flips.fields[own[0]]), signed(flips.trueFields[own[0]])];
    const aside = field === truth ? "" : ` (the true one was ${truth})`;
    const value = run.symbols[state[flips.neurons[own[0]]]];
    yield `${who(flips, own)} woke, saw a field of ${field}${aside} and flipped to\u00a0${value}`;
  } else if (own.length) {
    yield `${who(flips, own)} woke and flipped`;
  }
  if (idle.length === 1 && !forced.length) {
    const neuron = idleWakes.neurons[idle[0]];
    const seen = idleWakes.fields ? `, saw a field of ${signed(idleWakes.fields[idle[0]])}` : "";
    const end = clamped[neuron] ? ", but is clamped at" : `${seen} and stayed at`;
    yield `${who(idleWakes, idle)} woke${end}\u00a0${run.symbols[state[neuron]]}`;
  } else if (idle.length) {
    yield `${who(idleWakes, idle)} woke and did not flip`;
  }
  if (forced.length) yield `a process flipped ${who(flips, forced)}`;
}

function* tellActs(run, time) {
  const { times, actions, actionNames, neurons, targets } = run.acts;
  const rows = rowsBetween(times, time, time);
  for (const [code, action] of actionNames.entries()) {
    const some = rows.filter((row) => actions[row] === code);
    if (!some.length) continue;
    const [from, to] = [neurons, targets].map((column) => some.map((row) => column[row]));
    let what = names(run, from);
    if (to[0] >= 0) {
      what =
        some.length > 1
          ? `${counted(some.length, "one-way link")} among ${names(run, [...from, ...to])}`
          : `the link from ${what} to ${names(run, to)}`;
    }
    yield `a process ${ACT_VERBS[action]} ${what}`;
  }
}

function* tellSending(run, { latest, chosen }) {
  const sent = [];
  run.mail.eachSent(latest, chosen, (message) => message.sent === latest && sent.push(message));
  const lost = sent.filter(({ fate }) => fate === "lost");
  const [from, to] = tellRoute(run, lost.length ? lost : sent);
  if (lost.length) {
    const what = lost.length > 1 ? counted(lost.length, "message") : "the message";
    yield `${what} from ${from} to ${to} will never arrive`;
  } else if (sent.length) {
    const isInstant = sent.every(({ due }) => due === latest);
    yield isInstant ? `the news reached ${to} at once` : `the news was sent to ${to}`;
  }
}

function tellRise(run, { time, latest }) {
  const row = run.riseAt(time);
  if (row < 0) return "";
  const then = run.rises.times[row];
  return (
    (then < latest ? `Earlier, at t = ${roundedTime(run, then)}: ` : "") + run.rises.sentences[row]
  );
}

function tellView(run, chosen, view) {
  const who = capital(names(run, [chosen]));
  if (view.heard?.size === 0) return `${who} has no incoming links.`;
  if (!view.wrong.size) return `${who} is up to date.`;
  const about = (why) => [...view.wrong.keys()].filter((sender) => view.wrong.get(sender) === why);
  const reasons = { coming: "news is on its way", lost: "the news never came" };
  const parts = Object.keys(reasons)
    .filter((why) => about(why).length)
    .map((why) => `${names(run, about(why))} (${reasons[why]})`);
  return `${who} is wrong about ${parts.join(", and about ")}.`;
}

function tellOmissions(run) {
  const notes = [];
  const at = (time) => `t ≈ ${number(Math.max(time, 0))}`;
  const snapshots = counted(run.snapshots.times.length, "snapshot");
  if (!run.hasFlips) {
    notes.push(
      `This run logged no flips, so the page has only ${snapshots}, with no messages or marked rises.`,
    );
  } else if (run.isThinned) {
    notes.push(
      `To keep the file small, the page has every flip only before ${at(run.fullUntil)}. ` +
        `After that it has ${snapshots}, with no messages or marked rises.`,
    );
  }
  if (run.wakesUntil < run.fullUntil) {
    notes.push(
      `Wakes that changed nothing are left out after ${at(run.wakesUntil)}.`,
    );
  }
  const kept = run.mail.listeners.length;
  if (kept < run.size && run.hasFlips && !run.viewsAreTrue) {
    notes.push(`The page has the messages and views of only ${counted(kept, "neuron")}.`);
  }
  return notes.join(" ");
}
