// The cut-out editor: one photo, the clicks on it, and the mask that they give.
import { post } from "./api.js";
import { $, counted, element, showMessage } from "./dom.js";
import { latestOnly } from "./latest.js";
import { paintCutout, paintPhoto } from "./painting.js";
import { onPointing } from "./pointing.js";
import { fileName, refreshSprites } from "./sprites.js";
import { remember } from "./storage.js";
import { toast } from "./toast.js";

const NOTHING = { box: null, clicks: [] }; // a click is [x, y, whether it adds]
const SLOW_MS = 500; // a wait is announced only after this, or every click would flash a message

let photo = null; // the server's description, with its `image`
let steps = [NOTHING]; // the last is the present
let mask = null;
let pointer = {};
let frameRequest;
let isModelLoaded = false;

export function startEditor(onSaved, canCut) {
  $("#editor").classList.toggle("no-model", !canCut);
  onPointing($("#photo"), {
    onClick(point, isRemoving) {
      const adds = !isRemoving && $("#cutting").elements.tool.value === "add";
      if (canCut && (adds || hasSelection())) addStep({ clicks: [...steps.at(-1).clicks, [...point, adds]] });
    },
    onBox: (box) => canCut && addStep({ box, clicks: [] }),
    onMove(latest) {
      if (canCut) pointer = latest;
      paint();
    },
  });
  const undo = () => steps.length > 1 && setSteps(steps.slice(0, -1));
  $("#undo-click").onclick = undo;
  $("#photo").addEventListener("keydown", (event) => event.key === "z" && (event.ctrlKey || event.metaKey) && undo());
  $("#clear-clicks").onclick = () => addStep(NOTHING);
  $("#cutting").onsubmit = async (event) => {
    event.preventDefault();
    if (await save()) onSaved();
  };
  addEventListener("resize", paint);
}

/** `description` is the server's answer to an upload. */
export async function openPhoto(description, earlierSteps = [NOTHING]) {
  photo = { ...description, image: await loaded(`photos/${description.id}`), isEncoded: false };
  $("#photo-name").textContent = photo.name;
  $("#editor").hidden = $("#photo").hidden = false;
  $("#cutting").inert = false;
  mask = null;
  setSteps(earlierSteps);
}

/** The editor, while a photo is on its way. */
export function showReading(name) {
  photo = mask = null;
  $("#photo-name").textContent = name;
  $("#editor").hidden = false;
  $("#photo").hidden = $("#cutting").inert = true;
  $("#cutout canvas").width = 0;
  showMessage($("#editor-error"), null);
  showMessage($("#waiting"), "Reading the photo…");
}

export function closePhoto() {
  photo = null;
  $("#editor").hidden = true;
  remember("editor", null);
}

const addStep = (changes) => photo && setSteps([...steps, { ...steps.at(-1), ...changes }]);

function setSteps(latest) {
  steps = latest;
  const { id, name, readySprites } = photo;
  remember("editor", { photo: { id, name, readySprites }, steps });
  if (!hasSelection()) $("#cutting").elements.tool.value = "add";
  $("#undo-click").disabled = steps.length === 1;
  $("#clear-clicks").disabled = !hasSelection();
  $("#save-sprite").disabled = true;
  showMessage($("#editor-error"), null);
  paint();
  refreshMask();
}

export const hasSelection = () => Boolean(steps.at(-1).box || steps.at(-1).clicks.length);

const refreshMask = latestOnly(async (isOutdated) => {
  const asked = photo;
  if (!asked) return;
  $("#photo").ariaBusy = "true";
  showMessage($("#waiting"), null);
  showHint();
  const timer = setTimeout(() => showMessage($("#waiting"), waitingText(asked)), SLOW_MS);
  try {
    // A picture that is cut out already needs no model, unless it is clicked.
    if (!asked.isEncoded && (hasSelection() || !asked.readySprites)) {
      await post(`photos/${asked.id}/encoding`);
      asked.isEncoded = isModelLoaded = true;
    }
    if (asked !== photo) return;
    const answer = hasSelection() ? await post(`photos/${asked.id}/mask`, steps.at(-1)) : {};
    const image = answer.url && (await loaded(answer.url));
    if (asked !== photo) return;
    mask = image ? { ...answer, image } : null;
    paint();
    showHint();
    $("#save-sprite").disabled = isOutdated() || !(mask || isCutOut());
  } catch ({ message }) {
    if (asked === photo) showMessage($("#editor-error"), message);
  } finally {
    clearTimeout(timer);
    if (asked === photo) showMessage($("#waiting"), null);
    if (!isOutdated()) $("#photo").ariaBusy = "false";
  }
});

const isCutOut = () => photo.readySprites > 0 && !hasSelection();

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
  const { box, clicks } = steps.at(-1);
  paintPhoto($("#photo"), { image: photo.image, mask, clicks, box: pointer.box ?? box, cursor: pointer.cursor });
  paintCutout($("#cutout canvas"), { image: photo.image, mask, isCutOut: isCutOut() });
}

/** The photo stays open, since it may show more objects. Returns whether it has no more to give. */
async function save() {
  const [asked, wasCutOut, label] = [photo, isCutOut(), $("#class-name").value.trim()];
  $("#save-sprite").disabled = true;
  try {
    const { files } = await post(`photos/${asked.id}/sprites`, { ...steps.at(-1), label });
    toast(`Saved ${files.length === 1 ? fileName(files[0]) : counted(files.length, "sprite")} in ${label}.`);
    refreshSprites();
    if (asked !== photo) return false;
    setSteps([NOTHING]);
    $("#photo").focus({ preventScroll: true });
    return wasCutOut;
  } catch ({ message }) {
    showMessage($("#editor-error"), message);
    $("#save-sprite").disabled = false;
    return false;
  }
}

async function loaded(src) {
  const image = element("img", { src });
  await image.decode();
  return image;
}
