// Buttons, shapes and positions that several parts of the page use.

const byId = (id) => document.getElementById(id);
const button = (text, onclick) => html("button", { onclick }, text);
const crossPath = (x, y, r) =>
  `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
const squareAt = (x, y, half) => ({ x: x - half, y: y - half, width: 2 * half, height: 2 * half });
const GROUP_COLOURS = ["sky", "yellow", "purple", "green", "orange", "blue", "vermilion"];
const groupDisc = (group, r) =>
  svg("circle", { class: "group", r, fill: `var(--${GROUP_COLOURS[group % GROUP_COLOURS.length]})` });
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** A graded value is a grey level, with its text in black or white. */
function shade(element, run, value) {
  const level = run.level(value);
  element.classList.toggle("high", level > 0.5);
  element.classList.toggle("graded", run.isGraded);
  element.style.setProperty("--level", `${100 * level}%`);
  return element;
}

/** A message: a dot that carries a value, and points the way it goes. */
function messageMark(place, angle, radius, run, value, fate = {}) {
  const tip = `M${0.5 * radius} ${-0.85 * radius}L${1.8 * radius} 0L${0.5 * radius} ${0.85 * radius}z`;
  const mark = svg(
    "g",
    { class: classes({ message: true, ...fate }), transform: moveTo(place) },
    svg("path", { class: "tip", d: tip, transform: `rotate(${angle})` }),
    svg("circle", { class: "body", r: radius, style: `stroke-width: ${radius / 4}` }),
    !run.isGraded && svg("text", { class: "value", "font-size": 1.6 * radius }, run.symbol(value)),
  );
  return shade(mark, run, value);
}

/** Places in the unit square, scaled and centred in a box with margins, and perhaps widened. */
function fit(places, width, height, [marginX, marginY], mostStretch = 1) {
  const [wide, tall] = [0, 1].map((axis) => Math.max(...places.map((place) => place[axis])));
  const room = Math.min(
    (width - 2 * marginX) / (wide || 1e-9),
    (height - 2 * marginY) / (tall || 1e-9),
  );
  const down = clip(room, 1, 1.3 * height);
  const across = clip((width - 2 * marginX) / (wide || 1e-9), down, mostStretch * down);
  return places.map(([x, y]) => [
    width / 2 + (x - wide / 2) * across,
    height / 2 + (y - tall / 2) * down,
  ]);
}
