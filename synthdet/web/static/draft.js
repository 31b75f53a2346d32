// The recipe that is being edited: a preset, settings as `--set` spells them, and the dataset's folder.
import { recall, remember } from "./storage.js";

export const draft = {};

/** It sends "change", whose `detail` is the key that was edited, if there is just one. */
export const edits = new EventTarget();

export function startDraft(first) {
  Object.assign(draft, recall("draft") ?? first);
}

export function changeDraft(changes, key = null) {
  Object.assign(draft, changes);
  remember("draft", draft);
  edits.dispatchEvent(new CustomEvent("change", { detail: key }));
}

/** With no text, the key goes back to the preset's value. So do the keys in `dropped`. */
export function setKey(key, text, dropped = []) {
  const settings = { ...draft.settings, [key]: text };
  for (const each of text ? dropped : [key]) delete settings[each];
  changeDraft({ settings }, key);
}
