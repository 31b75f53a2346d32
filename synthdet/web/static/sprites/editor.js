// The cut-out editor: one photo, the clicks on it, and the mask that they give.
import { setup } from "../shared/api.js";
import { $, counted, element, onUndoKey, recall, remember, showMessage } from "../shared/dom.js";
import { latestOnly } from "../shared/latest.js";
import { toast } from "../shared/toast.js";
import { moves } from "./moving.js";
import { paintCutout, paintPhoto } from "./painting.js";
import { onPointing } from "./pointing.js";
import { Selection } from "./selection.js";
import { fileName, refreshSprites } from "./sprites.js";
import { postAbout } from "./uploads.js";

const SLOW_MS = 500; // a wait is announced only after this, or every click would flash a message

let photo = null; // as uploads.js gives it
let selection = new Selection();
let mask = null;
let pointer = {};
let frameRequest;
let isModelLoaded = false;

export function startEditor(onUsedUp) {
  const canCut = () => !setup.installCommand;
  onPointing($("#photo"), {
    onClick: (point, isRemoving) => canCut() && click(point, isRemoving),
    onBox: (box) => canCut() && edit(() => selection.startWith(box)),
    onMove(latest) {
      if (canCut()) pointer = latest;
      paint();
    },
  });
  const undo = () => edit(() => selection.undo());
  $("#undo-click").onclick = undo;
  onUndoKey($("#editor"), undo);
  $("#clear-clicks").onclick = () => edit(() => selection.startWith(null));
  $("#retry").onclick = () => edit(() => $("#photo").focus());
  $("#cutting").onsubmit = async (event) => {
    event.preventDefault();
    if (await save()) onUsedUp();
  };
  startClassField();
  addEventListener("resize", paint);
}

/** The clicks that this tab has for the photo come back. */
export function openPhoto(opened) {
  const earlier = recall("editor");
  photo = opened;
  mask = null;
  selection = new Selection(earlier?.photo.id === photo.id ? earlier.steps : undefined);
  $("#photo-name").textContent = photo.name;
  $("#editor").hidden = $("#photo").hidden = false;
  $("#cutting").inert = false;
  showSelection();
}

/** The editor, while a photo is on its way. */
export function showReading(name) {
  photo = mask = null;
  $("#photo-name").textContent = name;
  $("#editor").hidden = false;
  $("#photo").hidden = $("#cutting").inert = true;
  $("#cutout canvas").width = 0;
  showError(null);
  showMessage($("#waiting"), "Reading the photo…");
}

export function hideEditor() {
  photo = null;
  $("#editor").hidden = true;
}

export const hasUnsavedCutout = () => Boolean(photo) && (!selection.isEmpty || (isCutOut() && !photo.hasGiven));

const isCutOut = () => photo.readySprites > 0 && selection.isEmpty;

function startClassField() {
  const field = $("#class-name");
  const setClass = (label) => remember("class", (field.value = label));
  field.value = recall("class") ?? "";
  field.oninput = () => remember("class", field.value);
  moves.addEventListener("moved", ({ detail }) => detail?.from === field.value.trim() && setClass(detail.to));
}

function click(point, isRemoving) {
  const adds = !isRemoving && $("#cutting").elements.tool.value === "add";
  if (selection.present.clicks.length < setup.mostClicks) edit(() => selection.click(point, adds));
  else showError(`A sprite may have ${setup.mostClicks} clicks. Undo some, or drag a box to start again.`);
}

function edit(change) {
  if (!photo) return;
  change();
  showSelection();
}

function showSelection() {
  const { id, name, readySprites, hasGiven } = photo;
  remember("editor", { photo: { id, name, readySprites, hasGiven }, steps: selection.steps });
  if (selection.isEmpty) $("#cutting").elements.tool.value = "add";
  showButtons();
  showError(null);
  paint();
  refreshMask();
}

function showButtons() {
  const hadFocus = $("#cutting button:focus");
  $("#undo-click").disabled = !selection.canUndo;
  $("#clear-clicks").disabled = selection.isEmpty;
  $("#close-photo").disabled = Boolean(selection.saving);
  $("#save-sprite").disabled = true; // until its mask is there
  $("#save-sprite").textContent = selection.saving ? "Saving…" : "Save sprite";
  $("#save-sprite").classList.toggle("waiting", Boolean(selection.saving));
  if (hadFocus?.disabled) $("#photo").focus();
}

function showError(message, mayRetry = false) {
  showMessage($("#editor-error"), message);
  $("#retry").hidden = !mayRetry;
  if (message) $("#save-sprite").scrollIntoView({ block: "nearest" }); // the message is just above it
}

const refreshMask = latestOnly(async (isOutdated) => {
  const asked = photo;
  if (!asked) return;
  $("#photo").ariaBusy = "true";
  showMessage($("#waiting"), null);
  showHint();
  const timer = setTimeout(() => showMessage($("#waiting"), waitingText(asked)), SLOW_MS);
  try {
    // A picture that is cut out already needs no model, unless it is clicked.
    if (!asked.isEncoded && !isCutOut()) {
      await postAbout(asked, "encoding");
      asked.isEncoded = isModelLoaded = true;
    }
    if (asked !== photo) return;
    const answer = selection.isEmpty ? {} : await postAbout(asked, "mask", selection.present);
    const image = answer.url && (await loaded(answer.url));
    if (asked !== photo) return;
    mask = image ? { ...answer, image } : null;
    paint();
    showHint();
    $("#save-sprite").disabled = isOutdated() || Boolean(selection.saving) || !(mask || isCutOut());
  } catch ({ message }) {
    if (asked === photo) showError(message, true);
  } finally {
    clearTimeout(timer);
    if (asked === photo) showMessage($("#waiting"), null);
    if (!isOutdated()) $("#photo").ariaBusy = "false";
  }
});

function waitingText({ isEncoded }) {
  if (isEncoded) return "Finding the outline…";
  return `${isModelLoaded ? "Encoding" : "Loading the model, and encoding"} the photo. You can click already.`;
}

function showHint() {
  let hint = "Click the object, or drag a box around it.";
  if (isCutOut()) hint = `This is cut out already, and gives ${counted(photo.readySprites, "sprite")}.`;
  else if (mask?.isCut) hint = "The frame cuts this off. A whole object makes a better sprite.";
  else if (mask) hint = "Click any part that is missing, and remove any that is too much.";
  $("#hint").textContent = hint;
}

/** Once a frame, however often it is asked for. */
function paint() {
  cancelAnimationFrame(frameRequest);
  frameRequest = requestAnimationFrame(paintNow);
}

function paintNow() {
  if (!photo) return;
  const { box, clicks } = selection.present;
  paintPhoto($("#photo"), { image: photo.image, mask, clicks, box: pointer.box ?? box, cursor: pointer.cursor });
  paintCutout($("#cutout canvas"), { image: photo.image, mask, isCutOut: isCutOut() });
}

/** The photo stays open, since it may show more objects. Returns whether it has no more to give. */
async function save() {
  const [wasCutOut, label] = [isCutOut(), $("#class-name").value.trim()];
  selection.saving = selection.present;
  showButtons();
  $("#photo").focus();
  try {
    toast(savedText(await postAbout(photo, "sprites", { ...selection.saving, label }), label));
  } catch ({ message }) {
    edit(() => selection.endSaving(false));
    showError(message);
    $("#class-name").focus();
    return false;
  }
  photo.hasGiven = true;
  edit(() => selection.endSaving(true));
  refreshSprites();
  return wasCutOut && selection.isEmpty;
}

function savedText({ files, already }, label) {
  const named = (names) => (names.length === 1 ? fileName(names[0]) : counted(names.length, "sprite"));
  if (!files.length) return `Not saved again: ${label} has this already, as ${named(already)}.`;
  return `Saved ${named(files)} in ${label}.${already.length ? ` It had ${named(already)} already.` : ""}`;
}

async function loaded(src) {
  const image = element("img", { src });
  await image.decode();
  return image;
}
