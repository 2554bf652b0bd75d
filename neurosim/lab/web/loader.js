// Panel's FileInput sends a file of any size, and one that is too large cuts the connection.

const encode = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve([file.name, reader.result?.split("base64,")[1] ?? ""]);
    reader.readAsDataURL(file);
  });

export function render({ model, el }) {
  follow(model, el, ({ label, mostBytes }) => {
    async function send() {
      const chosen = [...input.files];
      const total = chosen.reduce((sum, file) => sum + file.size, 0);
      const files = total > mostBytes ? [] : await Promise.all(chosen.map(encode));
      input.value = ""; // so that the same file can be chosen again after it is corrected
      if (chosen.length) tell(model, { files: Object.fromEntries(files), total });
    }
    const input = html("input", { type: "file", multiple: "", hidden: "", onchange: send });
    return [input, html("button", { class: "plain", onclick: () => input.click() }, label)];
  });
}
