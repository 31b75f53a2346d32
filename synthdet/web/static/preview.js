// The Recipe view. After each edit it asks for the recipe's description, and then for its images one by one.
import { get, post } from "./api.js";
import { $, counted, element, showMessage } from "./dom.js";
import { changeDraft, draft, edits, setKey } from "./draft.js";
import { buildForm, focusField, showSettings, showValues } from "./form.js";
import { latestOnly } from "./latest.js";
import { markStale, setTileCount, showInTile, startLargeView } from "./pictures.js";

const PLACEHOLDERS = 12;
const SEEDS = 100_000; // few digits, for a short command
let editedKey = null;

export function startPreview(setup) {
  buildForm(setup);
  showSettings();
  startLargeView();
  setTileCount($("#generated"), PLACEHOLDERS);
  if (setup.real) showRealColumn(setup);
  $("#shuffle").onclick = () => setKey("seed", String(1 + Math.floor(Math.random() * SEEDS)));
  $("#reset").onclick = () => changeDraft({ settings: {} });
  edits.addEventListener("change", ({ detail }) => {
    editedKey = detail;
    refreshPreview();
  });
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
    if (error.status && !isOutdated()) showError(error);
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

/** A message that names no key is about the key that was just edited, unless it is about a file. */
function showError({ message, byKey, isUsage }) {
  const isAboutEdit = isUsage && editedKey in draft.settings && !Object.keys(byKey).length;
  const errors = isAboutEdit ? { [editedKey]: message } : byKey;
  const [firstKey] = Object.keys(errors);
  showSettings(errors);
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
  $("#reset").hidden = !Object.keys(draft.settings).length;
  for (const button of document.querySelectorAll(".needs-recipe")) button.disabled = !isValid;
}

function showRealColumn({ real, fittedKeys }) {
  $("#generated-heading").hidden = $("#real-column").hidden = false;
  $("#real-column small").textContent = counted(real.count, "image");
  $("#fit").hidden = !real.hasLabels;
  const isFitted = () => draft.settings.like === real.folder;
  const showFit = () => {
    $("#fit").textContent = isFitted() ? "✓ Fitted to these" : "Fit to these";
  };
  $("#fit").onclick = () => setKey("like", isFitted() ? "" : real.folder, fittedKeys);
  edits.addEventListener("change", showFit);
  showFit();
}

let shownReal = "";

/** Their colours follow the generated classes, and so may change. */
function showRealImages(images) {
  if (shownReal === JSON.stringify(images)) return;
  shownReal = JSON.stringify(images);
  setTileCount($("#real"), images.length);
  images.forEach((image, index) => showInTile($("#real").children[index], image));
}
