// Names in a drawing: short enough to fit, different from one another, and clear of other marks.

const WIDEST_NAME = 11; // in multiples of the font's size
const ruler = html("canvas").getContext("2d");
const graphemes = (text) => text.match(/\P{M}\p{M}*|\p{M}+/gu) ?? [];

/** Gives a function that measures text in this size. */
function textWidths(font) {
  ruler.font = `${font}px ${rootStyle("font-family")}`;
  return (text) => ruler.measureText(text).width;
}

/** The names cut to a width, in the first way that keeps them different. Numbers always do. */
function abbreviated(labels, room, widthOf) {
  const cut = (label, headShare, prefix) => {
    const letters = graphemes(label);
    let text = prefix + label;
    for (let kept = letters.length - 1; widthOf(text) > room; kept--) {
      if (kept < 1) return prefix.trim();
      const head = Math.floor(headShare * kept);
      const tail = letters.slice(head + letters.length - kept);
      text = `${prefix}${letters.slice(0, head).join("")}…${tail.join("")}`;
    }
    return text;
  };
  for (const headShare of [0.5, 1, 0]) {
    const texts = labels.map((label) => cut(label, headShare, ""));
    if (new Set(texts).size === labels.length && texts.every((text, k) => text || !labels[k]))
      return texts;
  }
  return labels.map((label, k) => cut(label, 1, `${k} `));
}

/** Boxes have a centre, half a width and half a height. */
const overlap = (a, b) =>
  Math.abs(a.x - b.x) < a.wide + b.wide && Math.abs(a.y - b.y) < a.tall + b.tall;
const gapTo = (box, [x, y]) =>
  Math.hypot(
    Math.max(Math.abs(box.x - x) - box.wide, 0),
    Math.max(Math.abs(box.y - y) - box.tall, 0),
  );

/** Whether a name's box is nearer to its own point than to any other, by at least `margin`. */
const isUnmistakable = (box, own, points, margin) =>
  points.every((other) => other === own || gapTo(box, other) > gapTo(box, own) + margin);

/**
 * A box for each point's text, or undefined if there is no room. `spots(k)` lists the [angle,
 * distance] pairs to try for point k. No box comes within `radius` of a point, or covers a box.
 */
function placeNames(texts, points, { width, height, font, radius, spots }) {
  const [widthOf, taken] = [textWidths(font), []];
  return points.map(([x, y], k) => {
    const [wide, tall] = [widthOf(texts[k]) / 2 + 0.1 * font, 0.55 * font];
    const boxAt = ([angle, reach]) => {
      const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
      return {
        x: clip(x + dx * reach + clip(1.5 * dx, -1, 1) * wide, wide, width - wide),
        y: clip(y + dy * reach + clip(1.5 * dy, -1, 1) * tall, tall, height - tall),
        wide,
        tall,
      };
    };
    const isFree = (box) =>
      !taken.some((other) => overlap(box, other)) &&
      points.every((point) => gapTo(box, point) >= radius);
    const box = spots(k).map(boxAt).find(isFree);
    if (box) taken.push(box);
    return box;
  });
}
