// Building the page, its keys and its storage. Text only ever becomes text nodes, so no name can turn into markup.

export const $ = (selector, root = document) => root.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

/** Show `text` in a box, or in the .message inside it. With no text, hide the box. */
export function showMessage(box, text) {
  ($(".message", box) ?? box).textContent = text ?? "";
  box.hidden = !text;
}

/** Lay an element over its parent. The edges are shares of the parent's sides. */
export function place(target, [left, top, right, bottom]) {
  const percent = (share) => `${100 * share}%`;
  const style = { left: percent(left), top: percent(top), width: percent(right - left), height: percent(bottom - top) };
  Object.assign(target.style, style);
  return target;
}

export function counted(number, noun) {
  const plural = noun.endsWith("s") ? "es" : "s";
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : plural}`;
}

/** Ctrl+Z, wherever the focus is, while `view` is shown. In a text field it stays the browser's own undo. */
export function onUndoKey(view, undo) {
  addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
    if (!isUndo || ["text", "textarea"].includes(event.target.type)) return;
    event.preventDefault(); // or the browser would undo the latest typing, in a field that is far from the focus
    if (view.checkVisibility() && !$("dialog[open], main[inert]")) undo();
  });
}

// What this tab remembers through a reload. The path holds the token, so another studio starts afresh.
const keyOf = (name) => `${location.pathname}${name}`;

export const recall = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)));

export const remember = (name, value) => sessionStorage.setItem(keyOf(name), JSON.stringify(value));
