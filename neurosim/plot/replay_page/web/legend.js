// What the marks mean. Only those that these runs can show are listed.

const sample = (...marks) =>
  svg("svg", { class: "sample", viewBox: "-19 -15 38 30", "aria-hidden": true }, ...marks);
const lineSample = (style) => svg("path", { class: style, d: "M-18 0h36" });
const legendItem = (marks, text) => html("li", {}, sample(...[marks].flat()), text);

function neuronSample(style, { square = false } = {}) {
  const shape = (name, half) =>
    svg("rect", { class: name, rx: square ? 0 : half, ...squareAt(0, 0, half) });
  return svg("g", { class: style }, shape("halo", 12), shape("body", 9.5));
}

/** Rows of [whether it is needed, mark, meaning] for one run drawn in one way. */
function legendRows({ run, kind: drawing, truth }, hasView) {
  if (drawing === "map") {
    return [
      [true, neuronSample("high"), run.isGraded ? "city visited (a value from 0.5)" : "city visited"],
      [true, neuronSample(""), "left out"],
      [true, neuronSample("high wrong"), "visited more than once"],
      [run.hasClamps, neuronSample("high", { square: true }), "clamped at its stop"],
      [true, lineSample("leg"), "leg between consecutive stops"],
      [true, lineSample("leg doubtful"), "leg with a repeated city or a shared stop"],
    ];
  }
  const square = drawing === "grid";
  const { mail, symbols } = run;
  const { isLossy, isDelayed } = mail;
  const linksOf = (pathway) =>
    mail.routes.reduce((sum, one) => sum + (one.pathway === pathway) * one.linkSenders.length, 0);
  const isSparse = mail.routes.some(
    ({ pathway }) => linksOf(pathway) < mail.listeners.length * (run.size - 1),
  );
  const ring = svg("circle", { class: "ring", r: 6 });
  const middle = run.isGraded && shade(neuronSample("", { square }), run, (run.low + 1) / 2);
  const cross = svg("path", { class: "cross", d: crossPath(0, 0, 7) });
  const values = [
    [true, neuronSample("high", { square }), `neuron at ${run.isGraded ? 1 : symbols[1]}`],
    [run.isGraded, middle, `at ${number((run.low + 1) / 2)}`],
    [true, neuronSample("", { square }), `at ${run.isGraded ? number(run.low) : symbols[0]}`],
  ];
  const shared = [
    ...values,
    [true, neuronSample("flipped", { square }), run.isGraded ? "just moved" : "just flipped"],
    [true, neuronSample("awake", { square }), `woke, and did not ${run.isGraded ? "move" : "flip"}`],
    [mail.holdsNews, ring, "its news is held back"],
  ];
  const unheard = [
    hasView && isSparse,
    neuronSample("unheard", { square }),
    "not linked to the chosen neuron",
  ];
  const weights = run.weights?.values ?? [];
  const links = [
    [!square && weights.some((weight) => weight > 0), lineSample("link"), "positive weight"],
    [!square && weights.some((weight) => weight < 0), lineSample("link negative"), "negative weight"],
  ];
  const pin = svg("path", { class: "pin", d: "M-10 -10h11l-11 11z" });
  const pinned = [run.hasClamps, [neuronSample("tinted", { square }), pin], "clamped"];
  if (run.isSearch) return [...values, pinned, ...links];
  if (square) {
    const mayWithhold = run.hasOwnLives || mail.routes.some(({ every }) => every);
    return [
      ...shared,
      pinned,
      [truth.drawing.borders, lineSample("border"), "border between groups"],
      [hasView && !mail.sendsAllNews && mayWithhold, ring, "its true value has not been sent"],
      [
        isDelayed,
        svg("circle", { class: "dot", r: 6 }),
        "news of this neuron is still on its way",
      ],
      [
        hasView && (isLossy || run.acts.actionNames.includes("silence")),
        cross,
        "its news will never arrive",
      ],
      unheard,
    ];
  }
  const carried = run.hasOwnLives ? "the value that was sent" : "its sender’s value";
  const groups = range(0, run.groups?.count ?? 0);
  return [
    [true, messageMark([-3, 0], 0, 10, run, 1), `a message, carrying ${carried}`],
    [
      isLossy && isDelayed,
      messageMark([-3, 0], 0, 10, run, 1, { doomed: true }),
      "one that will be lost",
    ],
    [isLossy, cross, "a lost message"],
    ...shared,
    [run.hasClamps, neuronSample("", { square: true }), "clamped"],
    ...links,
    [run.pathwayCount, svg("g", { class: "pathway" }, lineSample("link")), "link of a pathway"],
    ...groups.map((k) => [groups.length <= GROUP_COLOURS.length, groupDisc(k, 12), run.groupName(k)]),
    [hasView && !run.viewsAreTrue, neuronSample("wrong"), "wrongly believed"],
    unheard,
  ];
}

function showLegend(panels, hasView) {
  const rows = panels.flatMap((panel) => legendRows(panel, hasView));
  const marks = new Map(
    rows.filter(([isNeeded]) => isNeeded).map(([, mark, text]) => [text, mark]),
  );
  byId("legend").replaceChildren(...[...marks].map(([text, mark]) => legendItem(mark, text)));
}

function showEnergyLegend(runs) {
  const rise = svg("path", { class: "rise-mark", d: trianglePath(0, 0, 9) });
  fill(byId("energy-legend"), {}, [
    runs.map((run, k) => run.name && legendItem(curve(k, "M-18 0h36"), run.name)),
    runs.some((run) => run.rises.times.length) && legendItem(rise, "rise (click for why)"),
    runs.some((run) => run.isThinned) && legendItem(curve(0, "M-18 0h36", true), "snapshots"),
  ]);
}
