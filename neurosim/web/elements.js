// Making elements. Strings become only text nodes or attribute values, and never markup.

/** An attribute such as `onclick` adds a listener. A child that is false or missing is left out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Shows the text, or hides the element if it is empty. Screen readers hear only of changes. */
function say(element, text) {
  element.hidden = !text;
  if (element.textContent !== text) element.textContent = text;
}

const rootStyle = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const rem = () => parseFloat(rootStyle("font-size"));
const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
const moveTo = ([x, y]) => `translate(${x} ${y})`;

/** For each arrow key, how many cells it moves in a grid that is numbered row by row. */
const arrowMoves = (columns) => ({
  ArrowLeft: -1,
  ArrowRight: 1,
  ArrowUp: -columns,
  ArrowDown: columns,
});
