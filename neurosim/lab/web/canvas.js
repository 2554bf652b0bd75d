// A stroke paints the opposite of the pixel on which it begins, and is sent when it ends.

export function render({ model, el }) {
  let pixels, stroke, cursor;
  const caption = html("div", { class: "caption" });
  const pad = html("div", { class: "pad", tabindex: 0, role: "application" });
  el.append(caption, pad);

  function draw() {
    for (const cell of stroke?.cells ?? []) pixels.highs[cell] = stroke.high;
    const marked = cursor === undefined ? [] : [cursor];
    pad.replaceChildren(picture(pixels, { grid: true, marked }));
  }

  function receive() {
    const shown = JSON.parse(model.shown);
    pixels = pixelsOf(shown.picture);
    caption.textContent = shown.caption;
    pad.setAttribute("aria-label", `${shown.caption}. Arrow keys move, and space flips a pixel`);
    draw();
  }

  const place = ({ clientX, clientY }) =>
    new DOMPoint(clientX, clientY).matrixTransform(pad.firstChild.getScreenCTM().inverse());

  function cellAt(x, y) {
    const isInside = x >= 0 && y >= 0 && x < pixels.columns && y < pixels.rows;
    return isInside ? Math.floor(y) * pixels.columns + Math.floor(x) : undefined;
  }

  function begin(cell, at) {
    stroke = { cells: new Set([cell]), high: !pixels.highs[cell], at };
    draw();
  }

  function finish() {
    if (stroke) tell(model, { cells: [...stroke.cells], high: stroke.high });
    stroke = undefined;
  }

  pad.onpointerdown = (event) => {
    const at = place(event);
    const cell = cellAt(at.x, at.y);
    if (event.button !== 0 || cell === undefined) return;
    pad.setPointerCapture(event.pointerId);
    cursor = undefined;
    begin(cell, at);
  };
  pad.onpointermove = (event) => {
    if (!stroke) return;
    // A fast stroke skips pixels between two events, so fill them in.
    const [from, to] = [stroke.at, place(event)];
    const steps = Math.ceil(3 * Math.hypot(to.x - from.x, to.y - from.y));
    for (let step = 1; step <= steps; step++) {
      const part = step / steps;
      const cell = cellAt(from.x + part * (to.x - from.x), from.y + part * (to.y - from.y));
      if (cell !== undefined) stroke.cells.add(cell);
    }
    stroke.at = to;
    draw();
  };
  pad.onpointerup = pad.onpointercancel = finish;
  pad.onkeydown = (event) => {
    const { columns, highs } = pixels;
    const moves = { ...arrowMoves(columns), " ": 0 };
    if (!(event.key in moves)) return;
    event.preventDefault();
    cursor = ((cursor ?? 0) + moves[event.key] + highs.length) % highs.length;
    if (event.key === " ") begin(cursor);
    finish();
    draw();
  };

  model.on("shown", receive);
  receive();
}
