// Says what became of an edit or an upload, and offers a button for each way to read the files.

function offer(model, { words, count, pictures }) {
  return html(
    "button",
    { class: "plain reading", "data-key": words, onclick: () => tell(model, { words }) },
    html("span", {}, html("b", {}, `Use ${words}`), html("small", {}, count)),
    pictures.map((art) => picture(pixelsOf(art))),
  );
}

export function render({ model, el }) {
  follow(model, el, ({ text, role, offers = [] }) => {
    if (role === "alert") requestAnimationFrame(() => el.scrollIntoView({ block: "nearest" }));
    return [text && html("p", { role }, text), ...offers.map((each) => offer(model, each))];
  });
}
