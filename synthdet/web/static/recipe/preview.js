// The Recipe view. After each edit it asks for the recipe's description, and then for its images one by one.
import { get, post } from "../shared/api.js";
import { $, counted, element, onUndoKey, showMessage } from "../shared/dom.js";
import { latestOnly } from "../shared/latest.js";
import { canUndo, changeRecipe, draft, edits, undoEdit } from "./draft.js";
import { buildForm, focusField, showSettings, showValues } from "./form.js";
import { markStale, setTileCount, showInTile, startLargeView } from "./pictures.js";
import { showRealImages, startFitting } from "./real.js";

const PLACEHOLDERS = 12;
const SEEDS = 100_000; // few digits, for a short command

export function startPreview() {
  buildForm();
  showSettings();
  startLargeView();
  startFitting();
  setTileCount($("#generated"), PLACEHOLDERS);
  $("#shuffle").onclick = () => {
    const seed = String(1 + Math.floor(Math.random() * SEEDS));
    changeRecipe({ settings: { ...draft.settings, seed } });
  };
  $("#reset").onclick = () => changeRecipe({ settings: {} });
  $("#undo-edit").onclick = undoEdit;
  onUndoKey($("#recipe-view"), undoEdit);
  edits.addEventListener("change", showToolbar);
  edits.addEventListener("change", refreshPreview);
  showToolbar();
}

function showToolbar() {
  const hadFocus = $("#reset:focus, #undo-edit:focus");
  $("#reset").hidden = !Object.keys(draft.settings).length;
  $("#undo-edit").disabled = !canUndo();
  if (hadFocus?.matches("[hidden], :disabled")) $(canUndo() ? "#undo-edit" : "#shuffle").focus();
}

export const refreshPreview = latestOnly(async (isOutdated) => {
  const grid = $("#generated");
  grid.ariaBusy = "true";
  markStale(grid);
  try {
    const preview = await post("previews", draft);
    showRecipe(preview, isOutdated());
    setTileCount(grid, preview.shown);
    const width = Math.ceil(grid.firstChild.clientWidth * devicePixelRatio);
    const decoding = [];
    for (const [index, tile] of [...grid.children].entries()) {
      const address = `previews/${preview.number}/${index}`;
      decoding.push(showInTile(tile, { ...(await get(`${address}?width=${width}`)), address }));
      if (isOutdated()) return; // during a drag, the first image follows and the others wait
    }
    await Promise.all(decoding);
  } catch (error) {
    if (error.status === undefined) throw error;
    if (!isOutdated()) showError(error);
  }
  if (!isOutdated()) grid.ariaBusy = "false";
});

function showRecipe(preview, isOutdated) {
  const { total, classes, size, notices } = preview;
  if (!isOutdated) showValues(preview);
  setValid(true);
  showMessage($("#recipe-error"), null);
  showCommand(preview.command);
  $("#reopen-command").textContent = preview.reopenCommand;
  showMessage($("#summary"), `${counted(total, "image")} · ${counted(classes, "class")} · ${size.join("×")}`);
  $("#starter-note").hidden = !preview.usesStarterSet;
  $("#notices").hidden = !notices.length;
  $("#notices summary").textContent = counted(notices.length, "note");
  $("#notices ul").replaceChildren(...notices.map((notice) => element("li", {}, notice)));
  showRealImages(preview.real);
}

function showError({ message, byKey }) {
  const [firstKey] = Object.keys(byKey);
  showSettings(byKey);
  setValid(false);
  for (const stale of ["#summary", "#starter-note", "#notices"]) $(stale).hidden = true;
  showMessage($("#recipe-error"), message);
  $("#show-field").hidden = !firstKey;
  $("#show-field").onclick = () => focusField(firstKey);
}

/** Each flag is kept on one line, or it would break between its hyphens. */
function showCommand(command) {
  const parts = command.split(/(--[\w-]+)/).map((part, index) => (index % 2 ? element("span", {}, part) : part));
  $("#command").replaceChildren(...parts);
}

function setValid(isValid) {
  $("#loading").hidden = true;
  $("#recipe-view").classList.toggle("invalid", !isValid);
  for (const button of document.querySelectorAll(".needs-recipe")) button.disabled = !isValid;
}
