const RADIUS = 30;
const PLACES = {
  2: [[80, 150], [260, 150]],
  3: [[170, 72], [65, 226], [275, 226]],
  4: [[80, 72], [260, 72], [80, 226], [260, 226]],
};

function link({ ends, weight, isNegative }, places) {
  const [[x1, y1], [x2, y2]] = ends.map((neuron) => places[neuron]);
  const part = places.length === 4 && x1 !== x2 && y1 !== y2 ? 0.33 : 0.5; // diagonals cross
  const at = [x1 + part * (x2 - x1), y1 + part * (y2 - y1)];
  // The weight has a frame, so that its minus sign cannot be taken for a dash of the line.
  const width = 16 + 9 * weight.length;
  const frame = svg("rect", { x: -width / 2, y: -12, width, height: 24, rx: 12 });
  return [
    svg("line", { x1, y1, x2, y2, class: isNegative ? "link negative" : "link" }),
    svg("g", { class: "weight", transform: moveTo(at) }, frame, svg("text", { y: 5.5 }, weight)),
  ];
}

/** An arrow on the link, just before the receiver, with the value of the next message. */
function envelope({ sender, receiver, symbol }, places) {
  const [[x1, y1], [x2, y2]] = [places[sender], places[receiver]];
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const at = [x2 - (RADIUS + 22) * Math.cos(angle), y2 - (RADIUS + 22) * Math.sin(angle)];
  return svg(
    "g",
    { class: "envelope", transform: moveTo(at) },
    svg("path", { d: "M-9 -10H6L16 0L6 10H-9z", transform: `rotate(${(angle * 180) / Math.PI})` }),
    svg("text", { y: 5 }, minus(symbol)),
  );
}

function neuron(model, facts, index, [x, y], isPicked) {
  const { symbol, isHigh, field, threshold, isClamped, wouldFlip } = facts;
  const status = isClamped ? "clamped" : wouldFlip ? "would flip" : "would stay";
  const lines = [threshold && `threshold ${threshold}`, `field ${field}, ${status}`].filter(Boolean);
  const top = y < 150 ? -RADIUS - 10 - 17 * lines.length : RADIUS + 22;
  const press = () => tell(model, { neuron: index });
  return svg(
    "g",
    {
      ...pressable(index, `Neuron ${index}: ${symbol}, field ${field}, ${status}`, press),
      "aria-pressed": isPicked,
      class: classes({ neuron: true, high: isHigh, unstable: wouldFlip }),
      transform: moveTo([x, y]),
    },
    svg("circle", { r: RADIUS + 4, class: "ring" }),
    svg("circle", { r: RADIUS, class: "body" }),
    svg("text", { y: 10, class: "symbol" }, minus(symbol)),
    svg("text", { y: top, class: "title" }, `neuron ${index}`),
    lines.map((line, k) => svg("text", { y: top + 17 * (k + 1) }, line)),
  );
}

export function render({ model, el }) {
  follow(model, el, ({ title, neurons, links, picked = [], messages = [] }) => {
    const places = PLACES[neurons.length];
    const room = neurons[0].threshold ? 17 : 0; // for one more line above and below
    return [
      html("h2", {}, title),
      svg(
        "svg",
        { viewBox: `-15 ${-room} 370 ${302 + 2 * room}`, class: "chart" },
        links.flatMap((facts) => link(facts, places)),
        messages.toReversed().map((message) => envelope(message, places)),
        neurons.map((facts, k) => neuron(model, facts, k, places[k], picked.includes(k))),
      ),
    ];
  });
}
