export function render({ model, el }) {
  model.document.on_event("connection_lost", () => {
    document.getElementById("stopped").hidden = false;
  });
  follow(model, el, ({ text }) => {
    const code = html("pre", { tabindex: 0, "data-key": "code" }, text);
    async function copy({ target }) {
      try {
        await navigator.clipboard.writeText(text);
        target.textContent = "Copied";
      } catch {
        getSelection().selectAllChildren(code);
        target.textContent = "Selected: press Ctrl-C";
      }
    }
    const button = { class: "plain copy", "data-key": "copy", onclick: copy };
    return [html("button", button, "Copy Python"), code];
  });
}
