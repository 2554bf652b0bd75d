const width = (share) => `${100 * share}%`;

function row(model, end, index) {
  const { label, note, pictures, share, colour, interval, run } = end;
  const [low, high] = interval ?? [];
  const bar = html(
    "span",
    { class: "track" },
    html("span", { class: "bar", style: `width: ${width(share)}; background: var(--${colour})` }),
    interval &&
      html("span", { class: "whisker", style: `left: ${width(low)}; width: ${width(high - low)}` }),
  );
  const bounds = interval && `${Math.floor(100 * low)}\u2013${Math.ceil(100 * high)}%`;
  const cells = [
    html("span", { class: "ends" }, pictures.map((art) => picture(pixelsOf(art), { grid: !interval }))),
    html("span", { class: "name" }, html("b", {}, label), " ", html("small", {}, note), bar),
    html("span", { class: "share" }, html("b", {}, `${Number((100 * share).toFixed(1))}%`), bounds && html("small", {}, bounds)),
  ];
  if (run === null) return html("div", { class: "odds-row exact" }, cells);
  const choice = { "aria-pressed": end.is_shown, "data-key": index };
  return html("button", { class: "odds-row", ...choice, onclick: () => tell(model, { run }) }, cells);
}

export function render({ model, el }) {
  follow(model, el, ({ title, lead, cue, rows }) => [
    html(
      "header",
      {},
      cue && picture(pixelsOf(cue), { role: "img", "aria-label": "The cue" }),
      html("div", {}, html("h2", {}, title), html("p", {}, lead)),
    ),
    ...rows.map((end, index) => row(model, end, index)),
  ]);
}
