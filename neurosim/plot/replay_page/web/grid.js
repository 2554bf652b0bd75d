// A picture or a board: a cell for each neuron, dark where it is high.

const SMALLEST_MARKED_CELL = 6; // pixels; a smaller one has no room for marks of wakes and clamps
const SMALLEST_FRAMED_CELL = 14; // a frame round a smaller one would hide its neighbours
const LENS_CELLS = 5; // so this many rows and columns round it are magnified beside the grid
const SMALLEST_MISTAKE = 2.5; // the radius of the mark on a wrong belief, however small its cell
const MOST_BORDERS = 50_000; // sides of cells; more would hide the state
const GREY_LEVELS = 255;
const CELL_COLOURS = ["low", "high", "clamped-low", "clamped-high", "unheard"];

/** The lines between cells of different groups, in units of a cell. Null if there are too many. */
function groupBorders({ groups, size, layouts }) {
  if (!groups) return null;
  const [{ numbers }, { columns }, sides] = [groups, layouts.grid, []];
  for (let k = 0; k < size && sides.length <= MOST_BORDERS; k++) {
    const [x, y] = [k % columns, Math.floor(k / columns)];
    if (x && numbers[k] !== numbers[k - 1]) sides.push(`M${x} ${y}v1`);
    if (y && numbers[k] !== numbers[k - columns]) sides.push(`M${x} ${y}h1`);
  }
  return sides.length > MOST_BORDERS ? null : new Path2D(sides.join(""));
}

class GridDrawing {
  constructor(run, choose) {
    Object.assign(this, { run, chosen: null, panes: [] }, run.layouts.grid);
    const label = `${this.rows} by ${this.columns} neurons. Enter chooses one, and arrows move the choice.`;
    this.element = html("canvas", {
      class: "drawing grid",
      tabindex: 0,
      role: "application",
      "aria-label": label,
    });
    this.pixels = html("canvas", { width: this.columns, height: this.rows });
    const colours = [...CELL_COLOURS, "link", "chosen", "awake", "flipped", "news", "rise", "border"];
    this.colours = Object.fromEntries(colours.map((name) => [name, rootStyle(`--${name}`).trim()]));
    this.borders = groupBorders(run);

    this.element.addEventListener("click", ({ offsetX, offsetY }) => {
      const pane = this.panes.find(({ box }) => gapTo(box, [offsetX, offsetY]) === 0);
      if (!pane) return;
      const column = Math.floor((offsetX - pane.left) / pane.cell);
      const neuron = Math.floor((offsetY - pane.top) / pane.cell) * this.columns + column;
      if (column >= 0 && column < this.columns && neuron >= 0 && neuron < run.size) choose(neuron);
    });
    // After a click the arrows still step through time; they move the choice only after Enter.
    this.element.addEventListener("blur", () => (this.arrowsChoose = false));
    this.element.addEventListener("keydown", (event) => {
      const move = arrowMoves(this.columns)[event.key];
      if (event.key === "Enter") {
        this.arrowsChoose = !this.arrowsChoose || this.chosen === null;
        if (this.chosen === null) choose(0);
      } else if (move && this.arrowsChoose && this.chosen !== null) {
        event.preventDefault();
        if (this.chosen + move >= 0 && this.chosen + move < run.size) choose(this.chosen + move);
      }
    });
  }

  resize(width, height) {
    const density = window.devicePixelRatio;
    Object.assign(this.element, { width: width * density, height: height * density });
    Object.assign(this, { width, height, pen: this.element.getContext("2d") });
    this.pen.scale(density, density);
  }

  /** A pane draws cells of one size from (left, top), and shows those that are inside its box. */
  wholePane(width, height) {
    const room = Math.min((width - 8) / this.columns, (height - 8) / this.rows);
    const cell = room >= SMALLEST_MARKED_CELL ? Math.floor(room) : room;
    const left = Math.round((width - cell * this.columns) / 2);
    const top = Math.round((height - cell * this.rows) / 2);
    return {
      cell,
      left,
      top,
      box: { x: width / 2, y: height / 2, wide: width / 2, tall: height / 2 },
    };
  }

  /** The whole grid, and a lens on the chosen neuron if the cells are small. */
  panesFor(chosen) {
    const { width, height } = this;
    const whole = this.wholePane(width, height);
    if (chosen === null || whole.cell >= SMALLEST_FRAMED_CELL) return [whole];
    const cell = Math.floor(
      clip(Math.max(width, height) / (4 * LENS_CELLS), SMALLEST_FRAMED_CELL, 24),
    );
    const [half, room] = [(cell * LENS_CELLS) / 2, cell * LENS_CELLS + 4];
    const [beside, above] = [
      this.wholePane(width - room, height),
      this.wholePane(width, height - room),
    ];
    const [grid, x, y] =
      beside.cell > above.cell
        ? [beside, width - room - beside.left + half + 6, height / 2]
        : [above, width / 2, height - room - above.top + half + 6];
    const [across, down] = this.centre(chosen, cell);
    return [grid, { cell, left: x - across, top: y - down, box: { x, y, wide: half, tall: half } }];
  }

  /** Draws the truth, or the chosen neuron's view if one is given. */
  draw(scene, view) {
    const { pen } = this;
    Object.assign(this, { chosen: scene.chosen, panes: this.panesFor(scene.chosen) });
    pen.clearRect(0, 0, this.width, this.height);
    this.colourPixels(scene, view);
    for (const { cell, left, top, box } of this.panes) {
      pen.save();
      pen.beginPath();
      pen.rect(box.x - box.wide, box.y - box.tall, 2 * box.wide, 2 * box.tall);
      pen.clip();
      pen.translate(left, top);
      this.cell = cell;
      this.paintCells();
      this.paintMarks(scene, view);
      pen.restore();
    }
    const lens = this.panes[1]?.box;
    if (lens) this.frame([lens.x, lens.y], lens.wide);
  }

  colourPixels(scene, view) {
    const image = new ImageData(this.columns, this.rows);
    const parts = (name) => this.colours[name].match(/\w\w/g).map((pair) => parseInt(pair, 16));
    const word = (rgb) => new Uint32Array(Uint8ClampedArray.of(...rgb, 255).buffer)[0];
    const [free, clamped] = ["", "clamped-"].map((kind) => {
      const [low, high] = [parts(`${kind}low`), parts(`${kind}high`)];
      const mixed = (k) => low.map((part, at) => scale(0, GREY_LEVELS, part, high[at])(k));
      return range(0, GREY_LEVELS + 1).map((k) => word(mixed(k)));
    });
    const [words, unheard] = [new Uint32Array(image.data.buffer), word(parts("unheard"))];
    (view ?? scene).state.forEach((value, neuron) => {
      const isKnown = !view?.heard || view.heard.has(neuron) || neuron === scene.chosen;
      const level = Math.round(GREY_LEVELS * this.run.level(value));
      words[neuron] = isKnown ? (scene.clamped[neuron] ? clamped : free)[level] : unheard;
    });
    this.pixels.getContext("2d").putImageData(image, 0, 0);
  }

  paintCells() {
    const { pen, cell, rows, columns } = this;
    pen.imageSmoothingEnabled = cell * window.devicePixelRatio < 1;
    pen.drawImage(this.pixels, 0, 0, cell * columns, cell * rows);
    pen.fillStyle = "#99999966";
    const ruled = (count) => (cell >= 12 ? range(0, count + 1) : [0, count]);
    for (const row of ruled(rows)) pen.fillRect(0, row * cell - 0.5, cell * columns, 1);
    for (const column of ruled(columns)) pen.fillRect(column * cell - 0.5, 0, 1, cell * rows);
    if (!this.borders) return;
    pen.save();
    pen.scale(cell, cell);
    const lineWidth = clip(0.15 * cell, 1.5, 4) / cell;
    Object.assign(pen, { strokeStyle: this.colours.border, lineWidth }).stroke(this.borders);
    pen.restore();
  }

  paintMarks(scene, view) {
    const { cell, colours } = this;
    if (cell >= SMALLEST_MARKED_CELL)
      scene.clamped.forEach((held, neuron) => held && this.pin(neuron));
    if (scene.chosen !== null) {
      const cells = cell >= SMALLEST_FRAMED_CELL ? 1 : LENS_CELLS;
      this.frame(this.centre(scene.chosen), Math.max((cells * cell) / 2 + 1, 7));
    }
    if (view) {
      const marks = { coming: this.dot, held: this.ring, unsent: this.ring, lost: this.cross };
      for (const [neuron, why] of view.wrong) marks[why].call(this, neuron, SMALLEST_MISTAKE);
    } else {
      for (const neuron of this.run.mail.holdingIn(scene)) this.ring(neuron);
      for (const neuron of this.run.mail.sendingAt(scene.time)) this.dot(neuron);
      if (cell >= SMALLEST_MARKED_CELL)
        for (const neuron of scene.awake) this.outline(neuron, colours.awake, 0.1, [3, 2]);
      for (const neuron of scene.flipped) this.outline(neuron, colours.flipped, 0.16);
    }
  }

  frame([x, y], half) {
    for (const [strokeStyle, lineWidth] of [
      ["white", 4],
      [this.colours.chosen, 2.5],
    ]) {
      Object.assign(this.pen, { strokeStyle, lineWidth });
      this.pen.strokeRect(x - half, y - half, 2 * half, 2 * half);
    }
  }

  centre(neuron, cell = this.cell) {
    return [neuron % this.columns, Math.floor(neuron / this.columns)].map((k) => (k + 0.5) * cell);
  }

  outline(neuron, strokeStyle, share, dashes = []) {
    const [x, y] = this.centre(neuron);
    const lineWidth = clip(share * this.cell, 1.5, 50 * share);
    const half = Math.max(this.cell - lineWidth, 1) / 2;
    this.pen.setLineDash(dashes);
    Object.assign(this.pen, { strokeStyle, lineWidth }).strokeRect(
      x - half,
      y - half,
      2 * half,
      2 * half,
    );
    this.pen.setLineDash([]);
  }

  dot(neuron, least = 0) {
    const pen = Object.assign(this.pen, {
      fillStyle: this.colours.news,
      strokeStyle: this.colours.high,
      lineWidth: 1,
    });
    pen.beginPath();
    pen.arc(...this.centre(neuron), clip(0.27 * this.cell, least, 10), 0, 2 * Math.PI);
    pen.fill();
    if (this.cell >= 12) pen.stroke();
  }

  ring(neuron, least = 0) {
    const radius = clip(0.27 * this.cell, least, 10);
    const pen = Object.assign(this.pen, { strokeStyle: this.colours.news, lineWidth: radius / 2 });
    pen.beginPath();
    pen.arc(...this.centre(neuron), radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  cross(neuron, least) {
    Object.assign(this.pen, {
      strokeStyle: this.colours.rise,
      lineWidth: clip(0.16 * this.cell, 1, 5),
    });
    this.pen.stroke(
      new Path2D(crossPath(...this.centre(neuron), clip(0.3 * this.cell, least, 12))),
    );
  }

  pin(neuron) {
    const [x, y] = this.centre(neuron).map((middle) => middle - this.cell / 2);
    this.pen.fillStyle = this.colours.link;
    this.pen.fill(new Path2D(`M${x} ${y}h${0.4 * this.cell}L${x} ${y + 0.4 * this.cell}z`));
  }
}
