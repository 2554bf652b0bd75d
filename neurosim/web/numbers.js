// Making numbers, writing them, and searching sorted columns of them.

const range = (first, stop) => Array.from({ length: stop - first }, (_, k) => first + k);
const clip = (value, least, most) => Math.min(Math.max(value, least), most);
const scale = (from, to, low, high) => (value) =>
  to === from ? (low + high) / 2 : low + ((value - from) / (to - from)) * (high - low);

const minus = (text) => text.replaceAll("-", "\u2212");

/** Digits before the point are never rounded to zeros, because the result would look exact. */
function number(value, digits = 4) {
  const rounded = Math.abs(value) < 10 ** digits ? value.toPrecision(digits) : Math.round(value);
  return String(Number(rounded)).replace(/^-/, minus);
}

function countWhile(sorted, holds) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(sorted[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

const countThrough = (sorted, limit) => countWhile(sorted, (value) => value <= limit);
const countBefore = (sorted, limit) => countWhile(sorted, (value) => value < limit);

/** The rows whose times are from `first` to `last`, both included. */
const rowsBetween = (times, first, last) =>
  range(countBefore(times, first), Math.max(countBefore(times, first), countThrough(times, last)));

/** Of all the times in several sorted columns, the nearest on one side of `time`. */
const firstAfter = (columns, time) =>
  Math.min(...columns.map((times) => times[countThrough(times, time)] ?? Infinity));
const lastBefore = (columns, time) =>
  Math.max(...columns.map((times) => times[countBefore(times, time) - 1] ?? -Infinity));
const lastThrough = (columns, time) =>
  Math.max(...columns.map((times) => times[countThrough(times, time) - 1] ?? -Infinity));
