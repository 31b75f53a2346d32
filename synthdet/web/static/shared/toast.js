// A short message over the page's header, where it covers no field.
import { $, element } from "./dom.js";

const SHOWN_MS = 8000;
let timer;

export function toast(text, undo) {
  const clear = () => $("#toast").replaceChildren();
  const onclick = () => {
    clear();
    undo();
  };
  const button = undo && element("button", { type: "button", className: "link", onclick }, "Undo");
  $("#toast").replaceChildren(element("span", {}, text), button ?? "");
  clearTimeout(timer);
  timer = setTimeout(clear, SHOWN_MS);
}
