// A row for each neuron, with the state as that neuron believes it to be.

function cell({ symbol, kind }) {
  const text = kind === "unheard" ? "\u00b7" : minus(symbol);
  const meaning = kind === "stale" ? { "aria-label": `${text}, out of date` } : {};
  return html("td", { class: kind, ...meaning }, text);
}

export function render({ model, el }) {
  follow(model, el, ({ rows }) =>
    html(
      "table",
      {},
      html("tr", {}, html("th", {}, "about neuron"), rows.map((_, k) => html("th", {}, k))),
      rows.map((row, k) =>
        html("tr", {}, html("th", { scope: "row" }, `${k} believes`), row.map(cell)),
      ),
    ),
  );
}
