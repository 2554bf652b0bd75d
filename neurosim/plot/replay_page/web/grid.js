// A picture or a board: a cell for each neuron, dark where it is high.

const SMALLEST_MARKED_CELL = 6; // pixels; a smaller one has no room for marks of wakes and clamps

class GridDrawing {
  constructor(run, choose) {
    Object.assign(this, { run, chosen: null }, run.layouts.grid);
    const label = `${this.rows} by ${this.columns} neurons. Enter chooses one, and arrows move the choice.`;
    this.element = html("canvas", {
      class: "drawing grid",
      tabindex: 0,
      role: "application",
      "aria-label": label,
    });
    this.pixels = html("canvas", { width: this.columns, height: this.rows });
    const colours = ["high", "low", "unheard", "link", "chosen", "awake", "flipped", "news", "rise"];
    this.colours = Object.fromEntries(colours.map((name) => [name, rootStyle(`--${name}`).trim()]));

    this.element.addEventListener("click", ({ offsetX, offsetY }) => {
      const column = Math.floor((offsetX - this.left) / this.cell);
      const neuron = Math.floor((offsetY - this.top) / this.cell) * this.columns + column;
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
    const room = Math.min((width - 8) / this.columns, (height - 8) / this.rows);
    this.cell = room >= SMALLEST_MARKED_CELL ? Math.floor(room) : room;
    this.left = Math.round((width - this.cell * this.columns) / 2);
    this.top = Math.round((height - this.cell * this.rows) / 2);
    this.pen = this.element.getContext("2d");
    this.pen.setTransform(density, 0, 0, density, this.left * density, this.top * density);
    this.pen.imageSmoothingEnabled = this.cell * density < 1;
  }

  /** Draws the truth, or the chosen neuron's view if one is given. */
  draw(scene, view) {
    const { pen, cell, colours } = this;
    this.chosen = scene.chosen;
    pen.clearRect(-this.left, -this.top, this.element.width, this.element.height);
    this.paintCells(scene, view);
    if (cell >= SMALLEST_MARKED_CELL)
      scene.clamped.forEach((held, neuron) => held && this.pin(neuron));
    if (view) {
      for (const [neuron, why] of view.wrong)
        (why === "lost" ? this.cross : this.dot).call(this, neuron);
    } else {
      for (const neuron of this.run.mail.sendingAt(scene.time)) this.dot(neuron);
      if (cell >= SMALLEST_MARKED_CELL)
        for (const neuron of scene.awake) this.outline(neuron, colours.awake, 0.1, [3, 2]);
      for (const neuron of scene.flipped) this.outline(neuron, colours.flipped, 0.16);
    }
    if (scene.chosen === null) return;
    const [[x, y], half] = [this.centre(scene.chosen), Math.max(cell / 2 + 1, 6)];
    for (const [strokeStyle, lineWidth] of [
      ["white", 5],
      [colours.chosen, 3],
    ]) {
      Object.assign(pen, { strokeStyle, lineWidth }).strokeRect(
        x - half,
        y - half,
        2 * half,
        2 * half,
      );
    }
  }

  paintCells(scene, view) {
    const { pen, cell, rows, columns } = this;
    const image = new ImageData(columns, rows);
    const [low, high, unheard] = ["low", "high", "unheard"].map((name) => {
      const parts = this.colours[name].match(/\w\w/g).map((pair) => parseInt(pair, 16));
      return new Uint32Array(Uint8Array.of(...parts, 255).buffer)[0];
    });
    const words = new Uint32Array(image.data.buffer);
    (view ?? scene).state.forEach((bit, neuron) => {
      const isKnown = !view?.heard || view.heard.has(neuron) || neuron === scene.chosen;
      words[neuron] = isKnown ? (bit ? high : low) : unheard;
    });
    this.pixels.getContext("2d").putImageData(image, 0, 0);
    pen.drawImage(this.pixels, 0, 0, cell * columns, cell * rows);
    pen.fillStyle = "#99999966";
    const ruled = (count) => (cell >= 12 ? range(0, count + 1) : [0, count]);
    for (const row of ruled(rows)) pen.fillRect(0, row * cell - 0.5, cell * columns, 1);
    for (const column of ruled(columns)) pen.fillRect(column * cell - 0.5, 0, 1, cell * rows);
  }

  centre(neuron) {
    return [neuron % this.columns, Math.floor(neuron / this.columns)].map(
      (k) => (k + 0.5) * this.cell,
    );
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

  dot(neuron) {
    const pen = Object.assign(this.pen, {
      fillStyle: this.colours.news,
      strokeStyle: this.colours.high,
      lineWidth: 1,
    });
    pen.beginPath();
    pen.arc(...this.centre(neuron), Math.min(0.27 * this.cell, 10), 0, 2 * Math.PI);
    pen.fill();
    if (this.cell >= 12) pen.stroke();
  }

  cross(neuron) {
    Object.assign(this.pen, {
      strokeStyle: this.colours.rise,
      lineWidth: clip(0.16 * this.cell, 1, 5),
    });
    this.pen.stroke(new Path2D(crossPath(...this.centre(neuron), clip(0.3 * this.cell, 1, 12))));
  }

  pin(neuron) {
    const [x, y] = this.centre(neuron).map((middle) => middle - this.cell / 2);
    this.pen.fillStyle = this.colours.link;
    this.pen.fill(new Path2D(`M${x} ${y}h${0.4 * this.cell}L${x} ${y + 0.4 * this.cell}z`));
  }
}
