// What all the parts of the lab use. It is put before each part's own script.

const tell = (model, gesture) => model.send_msg(JSON.stringify(gesture));

/**
 * Draws what Python shows, now and whenever it changes. Focus stays on the same `data-key`.
 * If that is gone, it stays on the part, so that Tab goes on from there.
 */
function follow(model, el, draw) {
  el.tabIndex = -1;
  const redraw = () => {
    const key = el.getRootNode().activeElement?.dataset.key;
    el.replaceChildren(...[draw(JSON.parse(model.shown))].flat().filter(Boolean));
    if (key) (el.querySelector(`[data-key="${key}"]`) ?? el).focus({ preventScroll: true });
  };
  model.on("shown", redraw);
  redraw();
  return redraw;
}

/** A button that is never replaced or truly disabled, so that it keeps the keyboard's focus. */
function lastingButton(model, press) {
  const onclick = () => button.ariaDisabled === "true" || press();
  const button = html("button", { class: "plain", onclick });
  function update() {
    const { label, isDisabled = false, isPrimary = false } = JSON.parse(model.shown);
    say(button, label);
    button.ariaDisabled = isDisabled;
    button.classList.toggle("primary", isPrimary);
  }
  model.on("shown", update);
  update();
  return button;
}

/** The attributes that make a shape work as a button. */
const pressable = (key, label, press) => ({
  role: "button",
  tabindex: 0,
  "aria-label": label,
  "data-key": key,
  onclick: press,
  onkeydown: (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  },
});

function pixelsOf(art) {
  const rows = art.split("\n");
  const highs = [...rows.join("")].map((mark) => mark === "#");
  return { rows: rows.length, columns: rows[0].length, highs };
}

const squares = (cells, columns) =>
  cells.map((cell) => `M${cell % columns} ${Math.floor(cell / columns)}h1v1h-1z`).join("");

function picture({ rows, columns, highs }, { grid = false, marked = [], ...attributes } = {}) {
  const cells = [...highs.keys()];
  const frame = { viewBox: `0 0 ${columns} ${rows}`, class: "picture", ...attributes };
  return svg(
    "svg",
    frame,
    svg("rect", { width: columns, height: rows, class: "paper" }),
    svg("path", { d: squares(cells.filter((cell) => highs[cell]), columns), class: "ink" }),
    grid && svg("path", { d: squares(cells, columns), class: "grid" }),
    svg("path", { d: squares(marked, columns), class: "marked" }),
  );
}
