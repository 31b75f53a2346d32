// The recipe that is being edited: a preset, settings as `--set` spells them, and the dataset's folder.
import { recall, remember } from "../shared/dom.js";

const SAME_EDIT_MS = 1000; // a drag of a slider is one edit
const MOST_UNDOS = 100;
let earlier = []; // recipes, for Undo
let lastEdit = {};

export const draft = {};

/** It sends "change". */
export const edits = new EventTarget();

export const currentRecipe = () => ({ preset: draft.preset, settings: draft.settings });

export function startDraft(first) {
  Object.assign(draft, first);
  if (!recall("kept")) markKept(currentRecipe());
  Object.assign(draft, recall("draft"));
  earlier = recall("earlier drafts") ?? [];
}

/** `key` is that of the field that is being edited. */
export function changeRecipe(changes, key = null) {
  const before = currentRecipe();
  const goesOn = key && key === lastEdit.key && performance.now() - lastEdit.time < SAME_EDIT_MS;
  if (!isSame(before, { ...before, ...changes })) {
    if (!goesOn) earlier = [...earlier, before].slice(-MOST_UNDOS);
    lastEdit = { key, time: performance.now() };
  }
  update(changes);
}

/** With no text, the key goes back to the preset's value. So do the keys in `dropped`. */
export function setKey(key, text, dropped = []) {
  const settings = { ...draft.settings, [key]: text };
  for (const each of text ? dropped : [key]) delete settings[each];
  changeRecipe({ settings }, key);
}

export const setFolder = (out) => update({ out });

export const canUndo = () => earlier.length > 0;

export function undoEdit() {
  lastEdit = {};
  if (canUndo()) update(earlier.pop());
}

/** It is in a file, a dataset or the clipboard, so closing the tab would not lose it. */
export const markKept = (recipe) => remember("kept", recipe);

export const hasUnkeptSettings = () => !isSame(recall("kept"), currentRecipe());

function update(changes) {
  Object.assign(draft, changes);
  remember("draft", draft);
  remember("earlier drafts", earlier);
  edits.dispatchEvent(new Event("change"));
}

function isSame(one, other) {
  const spelled = ({ preset, settings }) => JSON.stringify([preset, Object.entries(settings).sort()]);
  return spelled(one) === spelled(other);
}
