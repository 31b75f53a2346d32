// The photos that wait their turn in the editor. Each is uploaded when its turn comes.
import { setup } from "../shared/api.js";
import { $, counted, recall, remember, showMessage } from "../shared/dom.js";
import { onFiles } from "./dropping.js";
import { hasUnsavedCutout, hideEditor, openPhoto, showReading, startEditor } from "./editor.js";
import { fetchedBack, uploaded } from "./uploads.js";

const waiting = [];
let problems = [];
let isReading = false;

export const hasUnsavedPhotos = () => waiting.length > 0 || isReading || hasUnsavedCutout();

export function startPhotos() {
  $("#close-photo").onclick = () => (hasUnsavedCutout() ? $("#discard-dialog").showModal() : leavePhoto());
  $("#keep-editing").onclick = () => $("#discard-dialog").close();
  $("#discard").onclick = () => {
    $("#discard-dialog").close();
    leavePhoto();
  };
  startEditor(leavePhoto);
  showQueue();
  onFiles((files) => {
    showProblems([]);
    waiting.push(...files);
    if ($("#editor").hidden && !isReading) openNext();
    else showQueue();
  });
  const earlier = recall("editor");
  if (earlier) reopen(earlier.photo);
}

export function showPhotoSetup() {
  $("#sprites-folder").textContent = setup.spritesFolder;
  $("#needs-extra").hidden = !setup.installCommand;
  $("#needs-extra .command").textContent = setup.installCommand;
  $("#editor").classList.toggle("no-model", Boolean(setup.installCommand));
}

function leavePhoto() {
  remember("editor", null);
  openNext();
}

async function reopen(description) {
  const named = ({ message }) => Promise.reject(new Error(`${description.name}: ${message}`));
  if (!(await opens(description.name, fetchedBack(description).catch(named)))) openNext();
}

async function openNext() {
  let isOpen = false;
  while (waiting.length && !isOpen) {
    const file = waiting.shift();
    showQueue();
    isOpen = await opens(file.name, photoOf(file));
  }
  if (!isOpen) hideEditor();
  $(isOpen ? "#photo" : "#choose").focus();
}

/** A photo that cannot be used is named, and does not stop the rest. */
async function opens(name, coming) {
  showReading(name);
  isReading = $("#close-photo").disabled = true;
  try {
    openPhoto(await coming);
    return true;
  } catch ({ message }) {
    showProblems([...problems, message]);
    return false;
  } finally {
    isReading = $("#close-photo").disabled = false;
  }
}

async function photoOf(file) {
  if (file.size > setup.maxUploadBytes) {
    throw new Error(`${file.name}: over the limit of ${setup.maxUploadBytes / 1e6} MB. Save a smaller copy.`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: cannot be read. If it is a folder, drop the photos that are in it.`);
  });
  const photo = await uploaded(file.name, new Blob([bytes]));
  if (setup.installCommand && !photo.readySprites) {
    throw new Error(`${file.name}: cutting an object out of a photo needs the extract extra.`);
  }
  return photo;
}

function showQueue() {
  $("#photos-left").textContent = waiting.length ? `${counted(waiting.length, "more photo")} waiting` : "";
  $("#close-photo").textContent = waiting.length ? "Next photo" : "Close photo";
}

function showProblems(latest) {
  problems = latest;
  showMessage($("#upload-error"), problems.join("\n"));
}
