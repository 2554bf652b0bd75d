// Sentences about an instant, a view, and what a page leaves out.

const MOST_ACTS_TOLD = 6;
const ACT_VERBS = {
  flip: "flipped",
  clamp: "clamped",
  release: "released",
  silence: "silenced",
  unsilence: "stopped silencing",
  cut: "cut",
  mend: "mended",
};

const inOrder = (sentences) => `${sentences.map(capital).join(". ")}.`;

/** The latest instant of a scene, in the order in which the model plays it. */
function narrate(run, scene, printed) {
  const { time, latest, chosen } = scene;
  if (run.isThinned && time >= run.fullUntil && scene.asked >= 0)
    return tellSnapshot(run, scene, printed);
  if (latest === -Infinity) return "At the start, every neuron knows the true state.";
  const arrived = run.mail
    .arrivedBetween(latest, latest, chosen)
    .filter(({ sent }) => sent < latest);

  // Processes act last. So undo their flips, and then make them again as they are told.
  const [acts, state] = [actsAt(run, latest), scene.state.slice()];
  const flipped = ({ action, neurons }) => (action === "flip" ? neurons : []);
  for (const neuron of acts.flatMap(flipped)) state[neuron] ^= 1;
  const untold = run.mail.broadcastsAt(latest, chosen);
  const newsOf = (sender) =>
    untold.get(sender)?.[0]?.[0]?.high === state[sender] ? untold.get(sender).shift() : [];
  const tellNews = (act) => {
    const sent = flipped(act).flatMap((neuron) => {
      state[neuron] ^= 1;
      return newsOf(neuron);
    });
    return tellSending(run, sent);
  };
  const sentences = [
    ...tellArrivals(run, arrived),
    ...tellWakes(run, latest, state),
    ...tellSending(run, [...untold.keys()].flatMap(newsOf)),
    ...tellActs(run, acts, tellNews),
  ];
  return `At t = ${printed(latest)}: ${inOrder(sentences)}`;
}

/** Where a page has only snapshots, it also tells the last thing that a process did. */
function tellSnapshot(run, { asked, time }, printed) {
  const snapshot = `A snapshot of t = ${printed(time)}.`;
  const then = lastThrough([run.acts.times], asked);
  if (then < 0 || (run.lacksActs && asked > run.actsUntil)) return snapshot;
  const when = then < time ? "Earlier, at" : then > time ? "Later, at" : "At";
  return `${snapshot} ${when} t = ${printed(then)}: ${inOrder([...tellActs(run, actsAt(run, then))])}`;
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

/** `state` is the one that the wakes left, before any process acted. */
function* tellWakes(run, latest, state) {
  const { flips, idleWakes } = run;
  const own = rowsBetween(flips.times, latest, latest).filter(
    (row) => !Number.isNaN(flips.fields[row]),
  );
  const idle = rowsBetween(idleWakes.times, latest, latest);
  const who = (table, rows) =>
    names(
      run,
      rows.map((row) => table.neurons[row]),
    );

  if (own.length === 1) {
    const [field, truth] = [signed(flips.fields[own[0]]), signed(flips.trueFields[own[0]])];
    const aside = field === truth ? "" : ` (the true one was ${truth})`;
    const value = run.symbols[state[flips.neurons[own[0]]]];
    yield `${who(flips, own)} woke, saw a field of ${field}${aside} and flipped to\u00a0${value}`;
  } else if (own.length) {
    yield `${who(flips, own)} woke and flipped`;
  }
  if (idle.length === 1) {
    const neuron = idleWakes.neurons[idle[0]];
    const seen = idleWakes.fields ? `, saw a field of ${signed(idleWakes.fields[idle[0]])}` : "";
    const clamped = run.clampedAfter(countBefore(run.acts.times, latest));
    const end = clamped[neuron] ? ", but is clamped at" : `${seen} and stayed at`;
    yield `${who(idleWakes, idle)} woke${end}\u00a0${run.symbols[state[neuron]]}`;
  } else if (idle.length) {
    yield `${who(idleWakes, idle)} woke and did not flip`;
  }
}

/** What processes did at an instant, in order. Consecutive actions of one kind are joined. */
function actsAt(run, time) {
  const { times, actions, actionNames, neurons, targets } = run.acts;
  const acts = [];
  for (const row of rowsBetween(times, time, time)) {
    const action = actionNames[actions[row]];
    if (acts.at(-1)?.action !== action) acts.push({ action, neurons: [], targets: [] });
    acts.at(-1).neurons.push(neurons[row]);
    if (targets[row] >= 0) acts.at(-1).targets.push(targets[row]);
  }
  return acts;
}

function* tellActs(run, acts, tellNews = () => []) {
  for (const act of acts.slice(0, MOST_ACTS_TOLD)) {
    const { action, neurons, targets } = act;
    let what = names(run, [...neurons, ...targets]);
    if (targets.length > 1) what = `${counted(targets.length, "one-way link")} among ${what}`;
    else if (targets.length)
      what = `the link from ${names(run, neurons)} to ${names(run, targets)}`;
    yield `a process ${ACT_VERBS[action]} ${what}`;
    yield* tellNews(act);
  }
  const rest = acts.slice(MOST_ACTS_TOLD);
  const kinds = listed(new Set(rest.map(({ action }) => action)));
  if (rest.length) yield `${counted(rest.length, "more action")} followed (${kinds})`;
}

function* tellSending(run, sent) {
  const lost = sent.filter(({ fate }) => fate === "lost");
  const [from, to] = tellRoute(run, lost.length ? lost : sent);
  if (lost.length) {
    const what = lost.length > 1 ? counted(lost.length, "message") : "the message";
    yield `${what} from ${from} to ${to} will never arrive`;
  } else if (sent.length) {
    const isInstant = sent.every((message) => message.due === message.sent);
    yield isInstant ? `the news reached ${to} at once` : `the news was sent to ${to}`;
  }
}

function tellRise(run, { time, latest }, printed) {
  const row = run.riseAt(time);
  if (row < 0) return "";
  const then = run.rises.times[row];
  return (then < latest ? `Earlier, at t = ${printed(then)}: ` : "") + run.rises.sentences[row];
}

function tellView(run, chosen, view) {
  const who = capital(names(run, [chosen]));
  if (view.heard?.size === 0) return `${who} has no incoming links.`;
  if (!view.wrong.size) return `${who} is up to date.`;
  const about = (why) => [...view.wrong.keys()].filter((sender) => view.wrong.get(sender) === why);
  const reasons = { coming: "news is on its way", lost: "the news will never arrive" };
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
  if (run.lacksActs) {
    notes.push(
      `What processes did after ${at(run.actsUntil)} is left out, and clamps are not marked.`,
    );
  }
  if (run.wakesUntil < run.fullUntil) {
    notes.push(`Wakes that changed nothing are left out after ${at(run.wakesUntil)}.`);
  }
  const kept = run.mail.listeners.length;
  if (kept < run.size && run.hasFlips && !run.viewsAreTrue) {
    notes.push(`The page has the messages and views of only ${counted(kept, "neuron")}.`);
  }
  return notes.join(" ");
}
