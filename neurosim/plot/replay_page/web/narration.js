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
const SETTINGS = { set_weights: "the weights", set_thresholds: "the thresholds" };
const MISTAKES = {
  coming: "news is on its way",
  held: "the news is held back until the next exchange",
  unsent: "the true value has not been sent to it",
  lost: "the news will never arrive",
};

const onPathway = (pathway) => (pathway ? ` on pathway ${pathway - 1}` : "");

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

  // A message is told after the last action of a process that came before it.
  const sent = run.mail.sentAt(latest, chosen);
  const newsAfter = (first, last) => sent.filter(({ act }) => act >= first && act <= last);
  const sentences = [
    ...tellArrivals(run, arrived),
    ...tellWakes(run, latest),
    ...tellSending(run, newsAfter(-1, countBefore(run.acts.times, latest) - 1)),
    ...tellActs(run, actsAt(run, latest), ({ first, last }) =>
      tellSending(run, newsAfter(first, last)),
    ),
  ];
  if (!sentences.length) sentences.push("news was sent");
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
    else {
      const [{ route, value }] = some;
      yield `${to} heard${onPathway(route.pathway)} that ${from} is\u00a0${run.symbol(value)}`;
    }
  }
}

function* tellWakes(run, latest) {
  const { flips, idleWakes } = run;
  const flipped = run.isGraded ? "moved" : "flipped";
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
    const value = run.symbol(flips.values[own[0]]);
    yield `${who(flips, own)} woke, saw a field of ${field}${aside} and ${flipped} to\u00a0${value}`;
  } else if (own.length) {
    yield `${who(flips, own)} woke and ${flipped}`;
  }
  if (idle.length === 1) {
    const neuron = idleWakes.neurons[idle[0]];
    const seen = idleWakes.fields ? `, saw a field of ${signed(idleWakes.fields[idle[0]])}` : "";
    const clamped = run.clampedAfter(countBefore(run.acts.times, latest));
    const end = clamped[neuron] ? ", but is clamped at" : `${seen} and stayed at`;
    const ownFlip = own.findLast((row) => flips.neurons[row] === neuron);
    const state = run.stateAfter(ownFlip + 1 || countBefore(flips.times, latest));
    yield `${who(idleWakes, idle)} woke${end}\u00a0${run.symbol(state[neuron])}`;
  } else if (idle.length) {
    yield `${who(idleWakes, idle)} woke and did not ${run.isGraded ? "move" : "flip"}`;
  }
}

/** What processes did at an instant, in order. Consecutive actions of one kind are joined. */
function actsAt(run, time) {
  const { times, actions, actionNames, neurons, targets } = run.acts;
  const acts = [];
  for (const row of rowsBetween(times, time, time)) {
    const action = actionNames[actions[row]];
    if (acts.at(-1)?.action !== action) acts.push({ action, first: row, neurons: [], targets: [] });
    acts.at(-1).last = row;
    acts.at(-1).neurons.push(neurons[row]);
    if (targets[row] >= 0) acts.at(-1).targets.push(targets[row]);
  }
  return acts;
}

function tellAct(run, { action, neurons, targets, last }) {
  if (action === "set_temperature") return `set the temperature to ${number(run.acts.values[last])}`;
  if (action in SETTINGS) return `changed ${SETTINGS[action]}`;
  let what = names(run, [...neurons, ...targets]);
  if (targets.length > 1) what = `${counted(targets.length, "one-way link")} among ${what}`;
  else if (targets.length) what = `the link from ${names(run, neurons)} to ${names(run, targets)}`;
  return `${action === "flip" && run.isGraded ? "set" : ACT_VERBS[action]} ${what}`;
}

function* tellActs(run, acts, tellNews = () => []) {
  for (const act of acts.slice(0, MOST_ACTS_TOLD)) {
    yield `a process ${tellAct(run, act)}`;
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
  } else if (sent.length && (run.hasOwnLives || sent.some(({ route }) => route.every))) {
    // These messages need not follow from a flip, so their senders and values are named.
    const values = [...new Set(sent.map(({ value }) => value))];
    const hasOneSender = sent.every(({ sender }) => sender === sent[0].sender);
    const toWhom = (value) =>
      `${run.symbol(value)} to ${tellRoute(run, sent.filter((one) => one.value === value))[1]}`;
    if (hasOneSender && values.length <= MOST_NAMED)
      yield `${from} sent ${values.map(toWhom).join(", and ")}`;
    else yield `${from} sent news to ${to}`;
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
  const group = run.groups ? `, in ${run.groupName(run.groups.numbers[chosen])},` : "";
  const [who, where] = [capital(names(run, [chosen])) + group, onPathway(view.pathway)];
  if (view.heard?.size === 0) return `${who} has no incoming links${where}.`;
  const nearly = run.isGraded ? `, to within ${SMALLEST_GRADED_MISTAKE}` : "";
  if (!view.wrong.size) return `${who} is up to date${where}${nearly}.`;
  const about = (why) => [...view.wrong.keys()].filter((sender) => view.wrong.get(sender) === why);
  const parts = Object.keys(MISTAKES)
    .filter((why) => about(why).length)
    .map((why) => `${names(run, about(why))} (${MISTAKES[why]})`);
  return `${who} is wrong${where} about ${parts.join(", and about ")}.`;
}

function tellOmissions(run) {
  const notes = [];
  const at = (time) => `t ≈ ${number(Math.max(time, 0))}`;
  const snapshots = counted(run.snapshots.times.length, "snapshot");
  if (!run.hasFlips) {
    notes.push(
      `This run logged no flips, so the page has only ${snapshots}, with no messages or marked rises.`,
    );
  } else if (run.isThinned && run.linksChange) {
    notes.push(
      `A process added or removed links at ${at(run.fullUntil)}. From then on, the page has ` +
        `${snapshots}, with no messages or marked rises.`,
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
  if (run.weightsUntil < run.knownUntil) {
    notes.push(`The graph has no links after ${at(run.weightsUntil)}: they changed too often.`);
  }
  if (run.lacksOwnWakes && run.hasFlips) {
    notes.push(
      "Some neurons may not follow the clock. Their wakes are shown only if they flipped or " +
        "sent something, because this run did not record wakes.",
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
