const LEFT = 58;
const LINE = 11; // the height of a line of a state's name

/** A curve from the rim of one state to that of another. Level moves arch over those between. */
function arrow(from, to, reach, kind) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  const arch = Math.abs(dy) < 1 ? Math.min(0.55 * length + 12, 100) * (dx > 0 ? 1 : 1.25) : 0;
  const bow = kind === "walked" && !arch ? 0.06 : 0;
  const via = { x: from.x + dx / 2 - bow * dy, y: from.y + dy / 2 + bow * dx - arch };
  const rim = ({ x, y }) => {
    const [across, down] = [via.x - x, via.y - y];
    const clearance = down > 0 ? reach.below : reach.above;
    const part = Math.min(clearance / Math.abs(down), 0.9);
    const sideways = Math.max(-reach.x, Math.min(reach.x, part * across));
    return `${x + sideways} ${y + part * down}`;
  };
  const d = `M${rim(from)}Q${via.x} ${via.y} ${rim(to)}`;
  return svg("path", { d, class: kind, "marker-end": `url(#${kind})` });
}

function arrowhead(kind, size) {
  const box = { viewBox: "0 0 10 10", refX: 8, refY: 5, markerWidth: size, markerHeight: size };
  const marker = { id: kind, orient: "auto", markerUnits: "userSpaceOnUse", ...box };
  return svg("marker", marker, svg("path", { d: "M0 0L10 5L0 10z" }));
}

function node(model, { state, picture: art, isEnd, endOdds }, at, box, isHere) {
  const lines = box.isNarrow ? state.match(new RegExp(`.{${pixelsOf(art).columns}}`, "g")) : [state];
  const [left, top] = [-box.width / 2, -box.height / 2];
  let filled = 0;
  const bar = endOdds.map(([colour, share]) => {
    const place = { x: left + filled * box.width, y: -top + 2, width: share * box.width, height: 7 };
    filled += share;
    return svg("rect", { ...place, fill: `var(--${colour})` });
  });
  const frame = { x: left - 3, y: top - 3, width: box.width + 6, height: box.height + 15, rx: 4 };
  return svg(
    "g",
    {
      ...pressable(state, `Start from ${state}`, () => tell(model, { state })),
      "aria-current": isHere,
      class: isEnd ? "state final" : "state",
      transform: moveTo([at.x, at.y]),
    },
    svg("rect", { ...frame, class: "frame" }),
    picture(pixelsOf(art), { grid: true, x: left, y: top, width: box.width, height: box.height }),
    bar,
    lines.map((line, k) => svg("text", { y: -top + 26 + LINE * k }, minus(line))),
  );
}

/** The graph is drawn in real pixels, so that its text has one size on every screen. */
function onWidth(el, redraw) {
  let width = el.clientWidth;
  new ResizeObserver(() => {
    if (el.clientWidth && el.clientWidth !== width) requestAnimationFrame(redraw);
    width = el.clientWidth;
  }).observe(el);
}

export function render({ model, el }) {
  const redraw = follow(model, el, ({ nodes, edges, path }) => {
    const width = el.clientWidth || 340;
    const { rows, columns } = pixelsOf(nodes[0].picture);
    const span = Math.max(...nodes.map(({ x }) => x));
    const cell = Math.min(18, ((width - LEFT) / (span + 1) - 7) / columns);
    // Under a narrow picture, the name has a line for each row.
    const box = { width: cell * columns, height: cell * rows, isNarrow: cell < 16 };
    // Levels are evenly spaced, as the lowest are often too close for the arrows between them.
    const energies = [...new Set(nodes.map(({ energy }) => energy))].sort((a, b) => a - b);
    const height = Math.max(420, 104 * energies.length);
    const x = scale(0, span, LEFT + box.width / 2 + 6, width - box.width / 2 - 6);
    const levelY = scale(0, energies.length - 1, height - 52, 60);
    const y = (energy) => levelY(energies.indexOf(energy));
    const at = new Map(nodes.map((n) => [n.state, { x: x(n.x), y: y(n.energy) }]));
    const below = box.height / 2 + 31 + (box.isNarrow ? LINE * (rows - 1) : 0);
    const reach = { x: box.width / 2, above: box.height / 2 + 6, below };
    const join = (kind) => ([from, to]) => arrow(at.get(from), at.get(to), reach, kind);
    const here = path.at(-1);
    const moves = path.slice(1).map((state, k) => [path[k], state]);
    const levels = new Map(nodes.map(({ level, energy }) => [level, y(energy)]));
    return svg(
      "svg",
      { class: "chart", width, height },
      svg("defs", {}, arrowhead("move", 8), arrowhead("next", 11), arrowhead("walked", 15)),
      svg("text", { x: -height / 2, y: 12, transform: "rotate(-90)" }, "energy"),
      [...levels].flatMap(([level, down]) => [
        svg("path", { class: "rule", d: `M${LEFT - 4} ${down}H${width}` }),
        svg("text", { x: LEFT - 8, y: down + 5, class: "end" }, level),
      ]),
      edges.filter(([from]) => from !== here).map(join("move")),
      edges.filter(([from]) => from === here).map(join("next")),
      nodes.map((n) => node(model, n, at.get(n.state), box, n.state === here)),
      moves.filter(([from, to]) => from !== to).map(join("walked")),
    );
  });
  onWidth(el, redraw);
}
