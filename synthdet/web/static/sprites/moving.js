// Renaming a class, and moving a sprite to another. Both put sprites in the class that the user names.
import { post } from "../shared/api.js";
import { $, counted, showMessage } from "../shared/dom.js";
import { toast } from "../shared/toast.js";

/** It sends "moved". For a class that was renamed, the `detail` is its name `from` before and its name `to`. */
export const moves = new EventTarget();

/** `names` are all the sprites of the class, with the removed ones. */
export function askToRename(label, names) {
  ask(`Rename ${label}`, { names, from: label, isWholeClass: true });
}

export function askToMove(label, name, shownName) {
  ask(`Move ${shownName} out of ${label}`, { names: [name], from: label, isWholeClass: false });
}

function ask(title, request) {
  const [dialog, input] = [$("#class-dialog"), $("#new-class")];
  $("#class-title").textContent = title;
  input.value = request.isWholeClass ? request.from : "";
  input.oninput = () => showEffect(request, input.value.trim());
  $("#cancel-class").onclick = () => dialog.close();
  $("form", dialog).onsubmit = async (event) => {
    event.preventDefault();
    $("#confirm-class").disabled = true;
    try {
      await move(request, input.value.trim(), () => dialog.close());
    } catch ({ message }) {
      showMessage($(".problem", dialog), message);
      $("#confirm-class").disabled = false;
      input.focus();
    }
  };
  input.oninput();
  dialog.showModal();
  input.select();
}

const isClass = (name) => [...$("#class-names").options].some(({ value }) => value === name);

function showEffect({ names, from, isWholeClass }, to) {
  const merges = isWholeClass && isClass(to) && to !== from;
  const sprites = counted(names.length, "sprite");
  showMessage($("#class-dialog .problem"), null);
  showMessage($("#merging"), merges ? `That class exists, and would get the ${sprites} of this one.` : null);
  $("#confirm-class").textContent = merges ? "Merge" : isWholeClass ? "Rename" : "Move";
  $("#confirm-class").disabled = to === from;
}

async function move(request, to, onDone) {
  const { from, isWholeClass } = request;
  const renames = isWholeClass && !isClass(to); // undoing a merge moves only some of the class
  const { names } = await post("moves", { names: request.names, label: to });
  onDone?.();
  const undo = () => move({ names, from: to, isWholeClass: renames }, from).catch(({ message }) => toast(message));
  toast(`Moved ${counted(names.length, "sprite")} from ${from} to ${to}.`, undo);
  moves.dispatchEvent(new CustomEvent("moved", { detail: isWholeClass ? { from, to } : null }));
}
