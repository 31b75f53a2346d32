// Ctrl+Z, wherever the focus is.
import { $ } from "./dom.js";

/** While `view` is shown. In a text field it stays the browser's own undo. */
export function onUndoKey(view, undo) {
  addEventListener("keydown", (event) => {
    const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
    if (!isUndo || ["text", "textarea"].includes(event.target.type)) return;
    event.preventDefault(); // or the browser would undo the latest typing, in a field that is far from the focus
    if (view.checkVisibility() && !$("dialog[open], main[inert]")) undo();
  });
}
