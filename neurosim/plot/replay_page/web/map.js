// A tour network on its map. Neuron [city, stop] is high when the city is visited at that stop.

// Above, below, beside, and then the angles between, in sixteenths of a turn.
const NAME_ANGLES = [12, 4, 0, 8, 14, 10, 2, 6, 13, 11, 3, 5, 15, 9, 1, 7].map(
  (k) => (k * Math.PI) / 8,
);
const FURTHEST_NAME = 7; // lines of text from its city

class MapDrawing {
  constructor(run, choose) {
    Object.assign(this, { run, choose }, run.layouts.map);
    this.element = svg("svg", {
      class: "drawing map",
      role: "img",
      "aria-label": "The tour on a map",
    });
  }

  resize(width, height) {
    const count = this.places.length;
    const roomEach = Math.sqrt((width * height) / count);
    this.font = Math.min(0.95 * rem(), width / 17, Math.max(0.2 * roomEach, 10));
    this.points = fit(this.places, width, height, [2.2 * this.font, 2 * this.font]);
    const gaps = this.points.flatMap((a, k) => this.points.slice(0, k).map((b) => distance(a, b)));
    const closest = gaps.reduce((a, b) => Math.min(a, b), Infinity);
    this.radius = clip(Math.min(roomEach / 12, closest / 2), 3, 0.5 * rem());
    this.captions = this.nameCities(width, height);
    this.drawn = null;
  }

  /** Each name takes the nearest free place. A line leads to its city if that could be mistaken. */
  nameCities(width, height) {
    const { font, points, radius } = this;
    const room = Math.min(WIDEST_NAME * font, width / 3);
    const texts = abbreviated(this.names, room, textWidths(font));
    const spots = range(0, FURTHEST_NAME + 1).flatMap((lines) =>
      NAME_ANGLES.map((angle) => [angle, radius + 3 + lines * font]),
    );
    const boxes = placeNames(texts, points, { width, height, font, radius, spots: () => spots });
    return boxes.map((box, city) => {
      if (!box) return null;
      const { x, y, wide, tall } = box;
      const own = points[city];
      const isClear = gapTo(box, own) < radius + font && isUnmistakable(box, own, points, font / 2);
      const end = [clip(own[0], x - wide, x + wide), clip(own[1], y - tall, y + tall)];
      return {
        leader: !isClear && svg("path", { class: "leader", d: `M${own}L${end}` }),
        text: svg("text", { class: "caption", x, y, "font-size": font }, texts[city]),
      };
    });
  }

  /** Draws the truth, or the chosen neuron's view if one is given, and says if it is a tour. */
  draw(scene, view) {
    const { clamped } = scene;
    // A graded neuron counts as high from the middle up.
    const state = Uint8Array.from((view ?? scene).state, (value) => value >= 0.5);
    if (
      this.drawn?.chosen === scene.chosen &&
      state.every((bit, k) => bit === this.drawn.state[k] && clamped[k] === this.drawn.clamped[k])
    ) {
      return this.drawn.remark;
    }
    const all = range(0, this.places.length);
    const stopsOf = all.map((city) => all.filter((stop) => state[city * all.length + stop]));
    const citiesAt = all.map((stop) => all.filter((city) => state[city * all.length + stop]));
    this.element.replaceChildren(
      ...this.legs(stopsOf, citiesAt),
      ...this.captions.map((caption) => caption?.leader).filter(Boolean),
      ...all.map((city) => this.city(city, stopsOf[city], scene)),
    );
    const unnamed = this.captions.filter((caption) => !caption).length;
    const advice = unnamed
      ? ` ${counted(unnamed, "name")} did not fit: click a city to see its name.`
      : "";
    const remark = tellTour(stopsOf, citiesAt) + advice;
    this.drawn = { state, clamped, chosen: scene.chosen, remark };
    return this.drawn.remark;
  }

  /** A leg joins cities at consecutive stops. It is doubtful if a city or stop is used twice. */
  legs(stopsOf, citiesAt) {
    const count = citiesAt.length;
    const isFirm = (stop) => citiesAt[stop].length === 1 && stopsOf[citiesAt[stop][0]].length === 1;
    const pairs = { doubtful: new Set(), firm: new Set() };
    citiesAt.forEach((cities, stop) => {
      const next = (stop + 1) % count;
      const kind = pairs[isFirm(stop) && isFirm(next) ? "firm" : "doubtful"];
      for (const a of cities) {
        for (const b of citiesAt[next])
          if (a !== b) kind.add(Math.min(a, b) * count + Math.max(a, b));
      }
    });
    const line = (pair) => `M${this.points[Math.floor(pair / count)]}L${this.points[pair % count]}`;
    return Object.entries(pairs).map(([kind, some]) =>
      svg("path", { class: `leg ${kind}`, d: [...some].map(line).join("") }),
    );
  }

  city(city, stops, { chosen: chosenNeuron, clamped }) {
    const { radius } = this;
    const count = this.places.length;
    const chosen = chosenNeuron !== null && Math.floor(chosenNeuron / count) === city;
    const [x, y] = this.points[city];
    const isClamped = stops.some((stop) => clamped[city * count + stop]);
    const element = svg(
      "g",
      { class: classes({ city: true, high: stops.length, wrong: stops.length > 1, chosen }) },
      svg(
        "title",
        {},
        `${this.names[city]}: ${stops.length ? `stop ${stops.join(", ")}` : "not visited"}`,
      ),
      svg("rect", { class: "frame", ...squareAt(x, y, radius + 5) }),
      svg("circle", { class: "halo", cx: x, cy: y, r: radius + 2.5 }),
      svg("rect", { class: "body", rx: isClamped ? 0 : radius, ...squareAt(x, y, radius) }),
      this.captions[city]?.text,
    );
    element.addEventListener("click", () => this.choose(city * count + (stops[0] ?? 0)));
    return element;
  }
}

function tellTour(stopsOf, citiesAt) {
  const faults = [
    [stopsOf.filter((stops) => !stops.length), "city", "cities", "left out"],
    [stopsOf.filter((stops) => stops.length > 1), "city", "cities", "repeated"],
    [citiesAt.filter((cities) => !cities.length), "stop", "stops", "empty"],
    [citiesAt.filter((cities) => cities.length > 1), "stop", "stops", "shared"],
  ]
    .filter(([some]) => some.length)
    .map(([some, one, many, fault]) => `${counted(some.length, one, many)} ${fault}`);
  return faults.length ? `Not a tour: ${faults.join(", ")}.` : "A complete tour.";
}
