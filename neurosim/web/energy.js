// The energy of one or two runs on one time axis, with its rises marked. Dragging on it seeks.

const RUN_COLOURS = ["var(--blue)", "var(--purple)"];
const SNAP_REM = 0.6; // a press this near to a rise goes to the rise, and a smaller move is no drag
const MOST_RISES_IN_FRONT = 200; // more would hide the curve, so they are drawn behind it

/** Round values from `least` to `most`, about `count` of them. */
function axisTicks(least, most, count) {
  const rough = (most - least) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.8 * rough);
  return range(Math.ceil(least / step), Math.floor(most / step) + 1).map((k) => k * step);
}

const energyAt = ({ times, values }, time) => values[Math.max(0, countThrough(times, time) - 1)];
const trianglePath = (x, y, r) => `M${x} ${y - r}l${r} ${1.8 * r}h${-2 * r}z`;
const curve = (k, d, thinned = false) =>
  svg("path", { class: classes({ curve: true, second: k, thinned }), stroke: RUN_COLOURS[k], d });

/**
 * Each run has `energies` ({ times, values }), which are complete up to `fullUntil`, and `rises`
 * ({ times }). A thinned run also has `snapshotsBetween(first, last)`. The chart shows `span` units
 * of time, and shades the time before `hotUntil`. Set `limits` to fix the ends of the scale. A
 * snapshot without a finite value leaves a gap.
 */
class EnergyChart {
  constructor(element, runs, end, seek, hotUntil = 0) {
    Object.assign(this, { element, runs, end, hotUntil, span: end, time: 0, timeName: "time" });
    let pressedAt = null; // until the press becomes a drag
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      pressedAt = event.clientX;
      seek(this.riseNear(event) ?? this.timeAt(event));
    };
    element.onpointermove = (event) => {
      if (!element.hasPointerCapture(event.pointerId)) return;
      if (pressedAt !== null && Math.abs(event.clientX - pressedAt) <= SNAP_REM * rem()) return;
      pressedAt = null;
      seek(this.timeAt(event));
    };
    new ResizeObserver(() => this.show(this.time)).observe(element);
  }

  /** The time of the nearest triangle above or below the pointer, if there is one. */
  riseNear({ clientX, clientY }) {
    const { left, top } = this.element.getBoundingClientRect();
    const [x, y, reach] = [clientX - left, clientY - top, SNAP_REM * rem()];
    const gap = (mark) => Math.hypot(mark.x - x, mark.y - y);
    const near = this.riseMarks.filter((mark) => Math.abs(mark.x - x) <= reach);
    return near.sort((a, b) => gap(a) - gap(b))[0]?.time;
  }

  timeAt({ clientX }) {
    const x = clip(clientX - this.element.getBoundingClientRect().left, this.left, this.right);
    return scale(this.left, this.right, this.first, this.first + this.span)(x);
  }

  /** Moves the cursor. The rest is drawn again only if its size or its window of time changes. */
  show(asked) {
    const time = (this.time = Math.max(asked, 0));
    const { width, height } = this.element.getBoundingClientRect();
    if (!width) return;
    const isInView = time >= this.first && time <= this.first + this.span * (1 + 1e-12);
    if (!isInView || this.drawn !== `${width} ${this.span}`) {
      this.first = clip(time - this.span / 5, 0, this.end - this.span);
      this.draw(this.first, this.first + this.span, width, height);
      this.drawn = `${width} ${this.span}`;
    }
    this.cursor.setAttribute("transform", moveTo([this.x(time), 0]));
  }

  /** A run's [time, energy] points within a window: the exact steps, and the snapshots. */
  points(run, first, last) {
    const { times, values } = run.energies;
    const stop = Math.min(last, run.fullUntil);
    const changes = rowsBetween(times, first, stop).map((row) => [times[row], values[row]]);
    const opening = [first, values[Math.max(0, countBefore(times, first) - 1)]];
    const steps = first <= stop ? [opening, ...changes, [stop, energyAt(run.energies, stop)]] : [];
    const snapshots = run.snapshotsBetween?.(first, last) ?? [];
    return [steps, snapshots.length ? [...steps.slice(-1), ...snapshots] : []];
  }

  draw(first, last, width, height) {
    const unit = rem();
    const [top, bottom, base] = [0.6 * unit, height - 1.5 * unit, height - 0.6 * unit];
    const points = this.runs.map((run) => this.points(run, first, last));
    const levels = this.limits ?? Float64Array.from(points.flat(2), ([, level]) => level).sort();
    const [least, most] = [levels[0] ?? 0, levels.at(-1) ?? 0];
    const isFlat = most - least <= 1e-9 * Math.abs(most);
    const pad = isFlat ? Math.max(1, 1e-3 * Math.abs(most)) : 0.08 * (most - least);
    const ticks = axisTicks(least - pad, most + pad, 4);
    const letters = Math.max(...ticks.map((level) => number(level, 8).length));
    const [left, right] = [Math.max(4, 0.6 * letters + 0.5) * unit, width - 0.8 * unit];
    const [x, y] = [scale(first, last, left, right), scale(least - pad, most + pad, bottom, top)];
    const cursor = svg("path", { class: "cursor", d: `M0 0V${bottom + 4}` });
    Object.assign(this, { left, right, x, cursor, riseMarks: [] });

    const axes = [
      svg("path", { class: "hot", d: `M${x(0)} ${top}H${x(this.hotUntil)}V${bottom}H${x(0)}z` }),
      ...ticks.flatMap((level) => [
        svg("path", { class: "gridline", d: `M${left} ${y(level)}H${right}` }),
        svg("text", { class: "level", x: left - 6, y: y(level) }, number(level, 8)),
      ]),
      svg("text", { class: "level", x: left - 1.6 * unit, y: base }, this.timeName),
      ...axisTicks(first, last, width / (7 * unit)).flatMap((time) => {
        const label = number(time, 10);
        return [
          svg("path", { class: "gridline", d: `M${x(time)} ${top}V${bottom + 4}` }),
          svg("text", { x: Math.min(x(time), width - 0.3 * unit * label.length), y: base }, label),
        ];
      }),
    ];
    const path = (some, join) =>
      some
        .map(([t, level], k) => {
          if (!Number.isFinite(level)) return "";
          const isJoined = Number.isFinite(some[k - 1]?.[1]);
          return isJoined ? join(x(t), y(level)) : `M${x(t)} ${y(level)}h0`;
        })
        .join("");
    const curves = points.flatMap(([steps, snapshots], k) => [
      curve(k, path(steps, (across, down) => `H${across}V${down}`)),
      curve(k, path(snapshots, (across, down) => `L${across} ${down}`), true),
    ]);
    for (const { rises, energies } of this.runs) {
      const times = rowsBetween(rises.times, first, last).map((row) => rises.times[row]);
      const room = Math.max(750, x(times.at(-1) ?? 0) - x(times[0] ?? 0));
      const size = unit * clip(room / (25 * times.length), 0.2, 0.45);
      const marks = times.map((time) => ({ time, x: x(time), y: y(energyAt(energies, time)) }));
      this.riseMarks = this.riseMarks.concat(marks);
      const d = marks.map((mark) => trianglePath(mark.x, mark.y, size));
      const layer = times.length > MOST_RISES_IN_FRONT ? axes : curves;
      layer.push(svg("path", { class: "rise-mark", d: d.join("") }));
    }
    // An inner <svg> cuts off what is outside the limits.
    const frame = { width, height: bottom, viewBox: `0 0 ${width} ${bottom}` };
    const drawn = this.limits ? [svg("svg", frame, curves)] : curves;
    this.element.replaceChildren(...axes, ...drawn, cursor);
  }
}
