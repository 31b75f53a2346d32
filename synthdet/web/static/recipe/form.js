// The recipe's form: the preset, the fields that are up front, and the folded groups.
import { setup } from "../shared/api.js";
import { $, element } from "../shared/dom.js";
import { changeRecipe, draft, edits } from "./draft.js";
import { field } from "./field.js";

const fields = new Map();

export function buildForm() {
  const { form, presets } = setup;
  $("#preset").append(...Object.keys(presets).map((preset) => new Option(preset)));
  $("#preset").onchange = ({ target }) => changeRecipe({ preset: target.value });
  edits.addEventListener("change", showPreset);
  showPreset();
  $("#form").onsubmit = (event) => event.preventDefault();
  $("#fields").append(
    ...form.upFront.map((spec) => row(spec, false)),
    ...form.groups.map((spec) => group(spec, "details", "summary")),
  );
}

/** `preview` is the server's description of a valid recipe. Its values are those in force, with all that `like` fits. */
export function showValues(preview) {
  for (const each of fields.values()) each.show(preview);
}

/** With no such description: the settings over the preset's values, and a message for each key in `errors`. */
export function showSettings(errors = {}) {
  const state = { values: { ...setup.presets[draft.preset], ...draft.settings }, changed: Object.keys(draft.settings) };
  for (const [key, each] of fields) each.show(state, errors[key]);
}

export function focusField(key) {
  const { input } = fields.get(key);
  input.closest("details")?.setAttribute("open", "");
  input.focus();
}

function showPreset() {
  $("#preset").value = draft.preset;
  $("#plain-help").hidden = draft.preset !== "plain";
}

function row(spec, isWide) {
  if (spec.kind === "group") return group(spec, "fieldset", "legend");
  fields.set(spec.key, field(spec, isWide));
  return fields.get(spec.key).row;
}

function group({ title, description, fields: inner }, tag, titleTag) {
  const help = description && element("p", { className: "help" }, description);
  return element(tag, {}, element(titleTag, {}, title), help, ...inner.map((spec) => row(spec, true)));
}
