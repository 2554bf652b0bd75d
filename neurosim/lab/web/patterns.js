export function render({ model, el }) {
  // Drawings live only as long as the page, so the browser asks before it is left.
  addEventListener("beforeunload", (event) => {
    if (JSON.parse(model.shown).isEdited) event.preventDefault();
  });
  follow(model, el, ({ pictures, chosen }) =>
    pictures.map((art, index) =>
      html(
        "button",
        {
          class: "stored",
          "aria-label": `Pattern ${index}`,
          "aria-pressed": index === chosen,
          "data-key": index,
          onclick: () => tell(model, { index }),
        },
        picture(pixelsOf(art)),
        index,
      ),
    ),
  );
  // Only the shelf scrolls to the chosen pattern. `scrollIntoView` would move the page as well.
  model.on("shown", () => {
    const { offsetTop, offsetHeight } = el.querySelector("[aria-pressed=true]");
    el.scrollTop = clip(el.scrollTop, offsetTop + offsetHeight - el.clientHeight, offsetTop);
  });
}
