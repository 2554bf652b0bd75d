export function render({ model, el }) {
  el.append(lastingButton(model, () => tell(model, {})));
}
