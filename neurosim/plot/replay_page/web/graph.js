// A small network as neurons and links, with its messages on the links.

const MOST_WEIGHTS_WRITTEN = 6;
const MOST_MESSAGES_DRAWN = 1500;
const CROWDED_LINKS = 100; // one-way links; more are drawn paler, or they would hide the messages

class GraphDrawing {
  constructor(run, choose) {
    Object.assign(this, { run, choose }, run.layouts.graph);
    this.useWeights(0);
    const crowded = this.weights.flat().filter(Boolean).length > CROWDED_LINKS;
    this.element = svg("svg", {
      class: classes({ drawing: true, graph: true, crowded }),
      role: "group",
      "aria-label": "Neurons and links",
    });
  }

  useWeights(row) {
    Object.assign(this, { weightsRow: row, weights: this.run.weightsIn(row) });
  }

  resize(width, height) {
    const { run } = this;
    this.box = [width, height];
    const most = Math.min(1.9 * rem(), Math.min(width, height) / 9);
    this.font = Math.min(rem(), width / 15);
    const margin = (run.size > 4 ? 0.95 : 1.3) * most + 1.6 * this.font;
    this.points = fit(
      this.places,
      width,
      height,
      [run.size > 2 ? margin : 1.8 * most, margin],
      run.size > 2 ? 1.6 : 1,
    );
    const gaps = this.points.flatMap((a, k) => this.points.slice(0, k).map((b) => distance(a, b)));
    this.spacing = Math.min(width, ...gaps);
    this.radius = Math.min(most, 0.17 * this.spacing + 3);
    this.centre = [width / 2, height / 2];

    this.links = new Map();
    this.strongest = Math.max(...this.weights.flat().map(Math.abs));
    const parts = [];
    this.weights.forEach((row, to) =>
      row.forEach((weight, from) => weight && parts.push(...this.link(from, to))),
    );
    run.weights.pathways.forEach((weights, k) =>
      weights.forEach((row, to) =>
        row.forEach((weight, from) => weight && parts.push(this.pathwayLink(k + 1, from, to))),
      ),
    );
    const captions = parts.filter((part) => part.tagName === "text");
    const focused = this.neurons?.indexOf(document.activeElement);
    this.neurons = this.names(width, height).map((name, neuron) => this.neuron(neuron, name));
    this.traffic = svg("g");
    this.element.replaceChildren(
      ...parts.filter((part) => part.tagName !== "text"),
      ...(captions.length <= MOST_WEIGHTS_WRITTEN ? captions : []),
      ...this.neurons,
      this.traffic,
    );
    this.neurons[focused]?.focus({ preventScroll: true });
  }

  /** A link's point and heading, `share` of the way from rim to rim, and `aside` to its right. */
  route(from, to, pathway = 0) {
    const [a, b] = [this.points[from], this.points[to]];
    const length = distance(a, b);
    const [dx, dy] = [(b[0] - a[0]) / length, (b[1] - a[1]) / length];
    const isBlocked = this.points.some(
      (c, k) => k !== from && k !== to && distance(a, c) + distance(c, b) < length + 1e-2,
    );
    const isOneOfTwo = this.weights[from][to] && this.weights[from][to] !== this.weights[to][from];
    const bow =
      (isBlocked ? (1.3 * this.radius + 0.05 * length) * Math.sign(from - to) : 0) +
      (pathway ? (0.8 + 0.7 * pathway) * this.radius : isOneOfTwo ? 0.7 * this.radius : 0);
    const rim = Math.min(0.4, (1.45 * this.radius) / length);
    return (share, aside = 0) => {
      const along = rim + (1 - 2 * rim) * share;
      const off = 4 * along * (1 - along) * bow + aside;
      const turn = Math.atan((4 * (1 - 2 * along) * bow) / length);
      return {
        place: [a[0] + dx * length * along - dy * off, a[1] + dy * length * along + dx * off],
        angle: ((Math.atan2(dy, dx) + turn) * 180) / Math.PI,
        rim: rim / (1 - 2 * rim),
      };
    };
  }

  /** As `route`, for a pathway's link from a neuron to itself. It is a circle beside the neuron. */
  loop(neuron, pathway) {
    const [[x, y], r] = [this.points[neuron], (0.5 + 0.2 * pathway) * this.radius];
    const gap = (0.6 * this.radius + r) / Math.SQRT2;
    return (share) => {
      const turn = Math.PI / 4 + 2 * Math.PI * (0.2 + 0.6 * share);
      const place = [x - gap + r * Math.cos(turn), y - gap + r * Math.sin(turn)];
      return { place, angle: (turn * 180) / Math.PI + 90, rim: 1 / 3 };
    };
  }

  /** The line of a link from centre to centre, and an arrowhead for its end. */
  trace(at) {
    const { rim } = at(0);
    const points = range(0, 25).map((k) => at(-rim + (k / 24) * (1 + 2 * rim)).place);
    const transform = `${moveTo(at(1).place)} rotate(${at(1).angle}) scale(${this.radius / 25})`;
    const arrow = svg("path", { class: "arrow", d: "M8 0l-18 -8v16z", transform });
    return { d: `M${points.join("L")}`, arrow };
  }

  pathwayLink(pathway, from, to) {
    const weight = this.run.weights.pathways[pathway - 1][to][from];
    const at = from === to ? this.loop(to, pathway) : this.route(from, to, pathway);
    const { d, arrow } = this.trace(at);
    const line = svg("path", { class: classes({ link: true, negative: weight < 0 }), d });
    this.links.set(`${pathway} ${from} ${to}`, { pathway, to, at, line });
    const title = svg("title", {}, `weight ${signed(weight)}${onPathway(pathway)}`);
    return svg("g", { class: "pathway" }, title, line, arrow);
  }

  /** The elements of a link. Two directions of equal weight share theirs. */
  link(from, to) {
    const weight = this.weights[to][from];
    const attributes = {
      class: classes({ link: true, negative: weight < 0 }),
      style: `stroke-width: ${(0.35 + (0.65 * Math.abs(weight)) / this.strongest) * clip(this.spacing / 45, 1, 3)}`,
    };
    if (from === to) {
      const [x, y] = this.points[to];
      return [
        svg("circle", {
          ...attributes,
          cx: x + this.radius,
          cy: y - this.radius,
          r: 0.7 * this.radius,
        }),
      ];
    }
    const at = this.route(from, to);
    const isMutual = weight === this.weights[from][to];
    const twin = isMutual && this.links.get(`0 ${to} ${from}`);
    const { d, arrow } = this.trace(at);
    const line = twin ? twin.line : svg("path", { ...attributes, d });
    this.links.set(`0 ${from} ${to}`, { pathway: 0, to, at, line });
    if (twin) return [];
    // Where there is room, a weight is written outside the lanes of the messages.
    const isDiagonal = this.run.size > 2 && distance(at(0.5).place, this.centre) < 1;
    const aside = this.run.size <= 4 && !isDiagonal ? 0.7 * this.radius + this.font : 0;
    const sides = [aside, -aside].map((side) => at(aside ? 0.5 : 0.3, side).place);
    const isInward = distance(sides[0], this.centre) + 1 < distance(sides[1], this.centre);
    const place = sides[Number(isMutual && isInward)];
    const caption = { class: "caption", transform: moveTo(place), "font-size": this.font };
    const parts = [line, svg("text", caption, signed(weight))];
    return isMutual ? parts : [...parts, arrow];
  }

  /** A text element for each neuron, placed from its centre. The names are as long as will fit. */
  names(width, height) {
    const { run, points } = this;
    const font = Math.min(this.font, (this.isBoard ? 0.3 : 0.45) * this.spacing);
    // Names keep clear of the links: outside a ring, and between the lines of a board.
    const isBetweenLines = this.isBoard && run.size > 4;
    const anglesOf = (neuron) => {
      if (isBetweenLines) return [0.75 * Math.PI, 0.5 * Math.PI];
      const [dx, dy] = [0, 1].map((axis) => points[neuron][axis] - this.centre[axis]);
      const upright = (Math.PI / 2) * (dy < -1 ? -1 : 1);
      return run.size > 4 ? [Math.atan2(dy, dx), upright, -upright] : [upright];
    };
    const spots = (neuron) => anglesOf(neuron).map((angle) => [angle, 1.2 * this.radius + 4]);
    const space = { width, height, font, radius: this.radius, spots };
    const isClear = (box, neuron) =>
      box && (isBetweenLines || isUnmistakable(box, points[neuron], points, 1));
    const numbers = range(0, run.size).map(String);
    let texts, boxes;
    for (let room = WIDEST_NAME; room >= 0 && !boxes?.every(isClear); room--) {
      texts = run.labels && room ? abbreviated(run.labels, room * font, textWidths(font)) : numbers;
      boxes = placeNames(texts, points, space);
    }
    return boxes.map((box, neuron) => {
      const [x, y] = points[neuron];
      const place = box && { x: box.x - x, y: box.y - y };
      return box && svg("text", { class: "caption", ...place, "font-size": font }, texts[neuron]);
    });
  }

  neuron(neuron, name) {
    const { radius, run } = this;
    const point = this.points[neuron];
    const element = svg(
      "g",
      { transform: moveTo(point), tabindex: 0, role: "button" },
      run.groups && groupDisc(run.groups.numbers[neuron], 1.35 * radius + 5),
      svg("rect", { class: "frame", rx: 4, ...squareAt(0, 0, 1.2 * radius + 4) }),
      svg("circle", { class: "halo", r: radius + 3.5 }),
      svg("rect", { class: "body", ...squareAt(0, 0, radius) }),
      svg("text", { class: "value", "font-size": (run.isGraded ? 0.62 : 1.3) * radius }),
      svg("circle", { class: "held", cx: radius, cy: radius, r: 0.3 * radius + 1 }),
      svg("title", {}, run.labels?.[neuron] ?? `neuron ${neuron}`),
      name,
    );
    element.addEventListener("click", () => this.choose(neuron));
    element.addEventListener("keydown", ({ key }) => key === "Enter" && this.choose(neuron));
    return element;
  }

  /** Draws the truth, or the chosen neuron's view if one is given. */
  draw(scene, view) {
    const { run } = this;
    if (run.weightsRowAt(scene.time) !== this.weightsRow) {
      this.useWeights(run.weightsRowAt(scene.time));
      this.resize(...this.box);
    }
    const holding = run.mail.holdingIn(scene);
    this.neurons.forEach((element, neuron) => {
      const chosen = neuron === scene.chosen;
      const unheard = Boolean(view) && !chosen && !view.heard.has(neuron);
      const shown = (view ?? scene).state[neuron];
      const marks = view
        ? { wrong: view.wrong.has(neuron) }
        : { awake: scene.awake.has(neuron), flipped: scene.flipped.has(neuron) };
      marks.holding = view ? view.wrong.get(neuron) === "held" : holding.has(neuron);
      const value = unheard ? "?" : run.symbol(shown);
      element.setAttribute("class", classes({ neuron: true, unheard, chosen, ...marks }));
      if (!unheard) shade(element, run, shown);
      element.setAttribute("aria-label", `${names(run, [neuron])}: ${value}`);
      element.setAttribute("aria-pressed", chosen);
      element.querySelector(".value").textContent = value;
      element
        .querySelector(".body")
        .setAttribute("rx", this.radius * (scene.clamped[neuron] ? 0.15 : 1));
    });
    for (const { line } of this.links.values()) {
      line.classList.toggle("faint", Boolean(view));
      line.classList.remove("carried");
    }
    for (const { pathway, to, line } of this.links.values())
      if (to === scene.chosen && pathway === view?.pathway) line.classList.remove("faint");
    const isShown = ({ receiver, route }) =>
      !view || (receiver === scene.chosen && route.pathway === view.pathway);
    this.traffic.replaceChildren(
      ...(scene.time > run.fullUntil ? [] : this.messages(scene, isShown)),
    );
  }

  messages({ time, since, chosen }, isShown) {
    const { run } = this;
    const radius = clip(0.45 * this.radius, 3.5, 0.8 * rem());
    const [moving, crosses] = [[], new Map()];
    run.mail.eachSent(time, chosen, (message) => {
      if (!isShown(message)) return;
      const { route, sender, receiver, sent, due, fate } = message;
      const link = this.links.get(`${route.pathway} ${sender} ${receiver}`);
      // A lost message has no time of loss. It is drawn to fail halfway, and its cross stays
      // until the link is used again.
      const flight = fate === "lost" ? route.delay : due - sent;
      const share = flight ? Math.min(1, (time - sent) / flight) : 1;
      crosses.delete(link);
      if (fate === "lost" && share >= 0.5) crosses.set(link, link.at(0.62, 0.6 * radius).place);
      else if (due > time || due >= since) moving.push({ link, share, message });
      if (due === sent && due >= since) link.line.classList.add("carried");
    });
    const dots = moving.slice(-MOST_MESSAGES_DRAWN).map(({ link, share, message }) => {
      const { place, angle } = link.at(0.04 + 0.88 * share, 0.6 * radius);
      const overtaken = message.fate === "overtaken" && share === 1;
      const doomed = message.fate === "lost";
      return messageMark(place, angle, radius, run, message.value, { overtaken, doomed });
    });
    const cross = ([x, y]) => svg("path", { class: "cross", d: crossPath(x, y, 0.75 * radius) });
    return [...[...crosses.values()].map(cross), ...dots];
  }
}
