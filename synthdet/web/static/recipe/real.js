// The column of real images, and fitting the recipe to them.
import { setup } from "../shared/api.js";
import { $, counted, recall, remember } from "../shared/dom.js";
import { changeRecipe, draft, edits } from "./draft.js";
import { setTileCount, showInTile } from "./pictures.js";

let shown = "";

const isFitted = () => draft.settings.like === setup.real?.folder;

export function startFitting() {
  $("#fit").onclick = () => changeRecipe({ settings: isFitted() ? unfitted() : fitted() });
  edits.addEventListener("change", showFit);
}

export function showRealColumn() {
  const { real } = setup;
  $("#generated-heading").hidden = $("#real-column").hidden = !real;
  if (!real) return;
  $("#real-column small").textContent = counted(real.count, "image");
  $("#fit").hidden = !real.hasLabels;
  showFit();
}

/** Their colours follow the generated classes, and so may change. */
export function showRealImages(images) {
  if (shown === JSON.stringify(images)) return;
  shown = JSON.stringify(images);
  setTileCount($("#real"), images.length);
  images.forEach((image, index) => showInTile($("#real").children[index], image));
}

function showFit() {
  $("#fit").textContent = isFitted() ? "✓ Fitted to these" : "Fit to these";
}

/** Values that were set by hand would overrule the fit, so they are put aside until it is taken back. */
function fitted() {
  const entries = Object.entries(draft.settings);
  const givesWay = ([key]) => key === "like" || setup.fittedKeys.includes(key);
  remember("before fit", Object.fromEntries(entries.filter(givesWay)));
  return { ...Object.fromEntries(entries.filter((entry) => !givesWay(entry))), like: setup.real.folder };
}

function unfitted() {
  const { like, ...others } = draft.settings;
  return { ...recall("before fit"), ...others };
}
