const KEPT_MILLISECONDS = 60_000; // time enough for the browser to save the file

export function render({ model, el }) {
  const { filename } = JSON.parse(model.shown);
  function ask() {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = true;
    tell(model, {});
  }
  const button = html("button", { class: "plain", onclick: ask }, filename);
  model.on("msg:custom", (text) => {
    button.ariaBusy = false;
    if (text === null) return;
    const href = URL.createObjectURL(new Blob([text]));
    html("a", { href, download: filename }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
  });
  el.append(button);
}
