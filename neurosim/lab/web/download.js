const KEPT_MILLISECONDS = 60_000; // time enough for the browser to save the file

export function render({ model, el }) {
  const button = lastingButton(model, () => {
    if (button.ariaBusy !== "true") tell(model, {});
    button.ariaBusy = true;
  });
  model.on("msg:custom", (text) => {
    button.ariaBusy = false;
    if (text === null) return;
    const href = URL.createObjectURL(new Blob([text]));
    html("a", { href, download: button.textContent }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
  });
  el.append(button);
}
