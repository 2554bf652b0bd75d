// A tour network on its map. Neuron [city, stop] is high when the city is visited at that stop.

const MOST_CITIES_NAMED = 30;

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
    this.font = Math.min(0.95 * rem(), width / 17);
    this.radius = clip(Math.min(width, height) / (9 * Math.sqrt(count)), 3, 0.5 * rem());
    this.points = fit(this.places, width, height, [2.2 * this.font, 2 * this.font]);
    this.captions = this.places.length <= MOST_CITIES_NAMED ? this.placeNames(width) : [];
    this.drawn = null;
  }

  /** Each name goes above its city, or else below it. With room for neither, it is left out. */
  placeNames(width) {
    const taken = [];
    return this.points.map(([x, y], city) => {
      const name = shorten(this.names[city], 12);
      const half = 0.3 * this.font * name.length;
      const gap = this.radius + 4 + 0.5 * this.font;
      const overlap = (a, b) =>
        Math.abs(a.x - b.x) < a.half + b.half && Math.abs(a.y - b.y) < this.font;
      const box = [y - gap, y + gap]
        .map((level) => ({ x: clip(x, half, width - half), y: level, half }))
        .find((wanted) => !taken.some((other) => overlap(wanted, other)));
      if (!box) return "";
      taken.push(box);
      return svg("text", { class: "caption", x: box.x, y: box.y, "font-size": this.font }, name);
    });
  }

  /** Draws the truth, or the chosen neuron's view if one is given, and says if it is a tour. */
  draw(scene, view) {
    const { state } = view ?? scene;
    if (
      this.drawn?.chosen === scene.chosen &&
      state.every((bit, k) => bit === this.drawn.state[k])
    ) {
      return this.drawn.remark;
    }
    const all = range(0, this.places.length);
    const stopsOf = all.map((city) => all.filter((stop) => state[city * all.length + stop]));
    const citiesAt = all.map((stop) => all.filter((city) => state[city * all.length + stop]));
    this.element.replaceChildren(
      ...this.legs(stopsOf, citiesAt),
      ...all.map((city) => this.city(city, stopsOf[city], scene.chosen)),
      ...this.captions,
    );
    this.drawn = { state, chosen: scene.chosen, remark: tellTour(stopsOf, citiesAt) };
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

  city(city, stops, chosenNeuron) {
    const { radius } = this;
    const count = this.places.length;
    const chosen = chosenNeuron !== null && Math.floor(chosenNeuron / count) === city;
    const half = radius + 5;
    const element = svg(
      "g",
      {
        class: classes({ city: true, high: stops.length, wrong: stops.length > 1, chosen }),
        transform: moveTo(this.points[city]),
      },
      svg(
        "title",
        {},
        `${this.names[city]}: ${stops.length ? `stop ${stops.join(", ")}` : "not visited"}`,
      ),
      svg("rect", { class: "frame", x: -half, y: -half, width: 2 * half, height: 2 * half }),
      svg("circle", { class: "halo", r: radius + 2.5 }),
      svg("circle", { class: "body", r: radius }),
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
