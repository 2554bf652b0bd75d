export function render({ model, el }) {
  // It is never replaced or truly disabled, so it keeps the keyboard's focus.
  const press = () => button.ariaDisabled === "true" || tell(model, {});
  const button = html("button", { class: "plain", onclick: press });
  function update() {
    const { label, isDisabled = false, isPrimary = false } = JSON.parse(model.shown);
    say(button, label);
    button.ariaDisabled = isDisabled;
    button.classList.toggle("primary", isPrimary);
  }
  el.append(button);
  model.on("shown", update);
  update();
}
