// Building the page. Text only ever becomes text nodes, so no name can turn into markup.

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
