// Numbers and lists, as they read in a sentence.

const MOST_NAMED = 3;

const signed = (value) => (value > 0 ? "+" : "") + number(value);
const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const listed = (items) => new Intl.ListFormat("en-GB").format(items);

function names(run, neurons) {
  const distinct = [...new Set(neurons)];
  if (distinct.length > MOST_NAMED) return counted(distinct.length, "neuron");
  if (run.labels) return listed(distinct.map((neuron) => `“${run.labels[neuron]}”`));
  return `neuron${distinct.length > 1 ? "s" : ""} ${listed(distinct.map(String))}`;
}
