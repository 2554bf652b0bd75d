// The messages that are being held, oldest first.

function row(model, { number, sender, receiver, symbol }, place) {
  const words = `${sender} to ${receiver}: \u201cI am ${minus(symbol)}\u201d`;
  // The key is the place in the list, so that focus passes to the message that moves up.
  const choice = (label, action) => {
    const names = { "aria-label": `${label} ${words}`, "data-key": `${action} ${place}` };
    const onclick = () => tell(model, { action, target: number });
    return html("button", { class: "plain", ...names, onclick }, label);
  };
  return html("li", {}, html("span", {}, words), choice("Deliver", "deliver"), choice("Lose", "lose"));
}

export function render({ model, el }) {
  follow(model, el, ({ messages }) =>
    messages.length
      ? html("ul", {}, messages.map((message, place) => row(model, message, place)))
      : html("p", {}, "None. A neuron sends its value when it flips."),
  );
}
