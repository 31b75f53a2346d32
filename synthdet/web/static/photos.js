// The photos that wait their turn in the editor. Each is uploaded when its turn comes.
import { post } from "./api.js";
import { $, counted, showMessage } from "./dom.js";
import { onFiles } from "./dropping.js";
import { closePhoto, hasSelection, openPhoto, showReading, startEditor } from "./editor.js";
import { recall } from "./storage.js";

const waiting = [];
let problems = [];
let setup;

export function startPhotos(given) {
  setup = given;
  $("#sprites-folder").textContent = setup.spritesFolder;
  $("#needs-extra").hidden = !setup.installCommand;
  $("#needs-extra .command").textContent = setup.installCommand;
  $("#close-photo").onclick = () => (hasSelection() ? $("#discard-dialog").showModal() : openNext());
  $("#keep-editing").onclick = () => $("#discard-dialog").close();
  $("#discard").onclick = () => {
    $("#discard-dialog").close();
    openNext();
  };
  // A reload keeps the open photo and its clicks, but no photo that the server has yet to read.
  addEventListener("beforeunload", (event) => {
    if (waiting.length || $("#close-photo").disabled) event.preventDefault();
  });
  startEditor(openNext, !setup.installCommand);
  showQueue();
  onFiles((files) => {
    showProblems([]);
    waiting.push(...files);
    if ($("#editor").hidden) openNext();
    else showQueue();
  });
  const earlier = recall("editor");
  if (earlier) openPhoto(earlier.photo, earlier.steps).catch(closePhoto);
}

/** A photo that cannot be used is named, and does not stop the rest. */
async function openNext() {
  $("#close-photo").disabled = true;
  let isOpen = false;
  while (waiting.length && !isOpen) {
    const file = waiting.shift();
    showQueue();
    showReading(file.name);
    try {
      await openPhoto(await uploaded(file));
      isOpen = true;
    } catch ({ message }) {
      showProblems([...problems, message]);
    }
  }
  $("#close-photo").disabled = false;
  if (!isOpen) closePhoto();
  $(isOpen ? "#photo" : "#choose").focus();
}

async function uploaded(file) {
  if (file.size > setup.maxUploadBytes) {
    throw new Error(`${file.name}: over the limit of ${setup.maxUploadBytes / 1e6} MB. Save a smaller copy.`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name}: cannot be read. If it is a folder, drop the photos that are in it.`);
  });
  const photo = await post(`photos?${new URLSearchParams({ name: file.name })}`, new Blob([bytes]));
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
