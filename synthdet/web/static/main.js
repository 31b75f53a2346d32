// Starting the page, switching between its two views, and carrying on after a restart.
import { hasUnkeptSettings, startDraft } from "./recipe/draft.js";
import { startJobs } from "./recipe/job.js";
import { refreshPreview, startPreview } from "./recipe/preview.js";
import { showRealColumn } from "./recipe/real.js";
import { startSaving } from "./recipe/saving.js";
import { loadSetup, setup } from "./shared/api.js";
import { server } from "./shared/connection.js";
import { $, showMessage } from "./shared/dom.js";
import { hasUnsavedPhotos, showPhotoSetup, startPhotos } from "./sprites/photos.js";
import { refreshSprites, showFirstStep } from "./sprites/sprites.js";

const VIEWS = { recipe: refreshPreview, sprites: refreshSprites };
let focusedBefore = null;

/** The view is read afresh each time, since the user may have changed the sprites, here or in another program. */
function showView() {
  const shown = location.hash === "#sprites" ? "sprites" : "recipe";
  for (const name of Object.keys(VIEWS)) {
    $(`#${name}-view`).hidden = name !== shown;
    $(`#${name}-link`).ariaCurrent = name === shown ? "page" : null;
  }
  VIEWS[shown]();
}

function showSetup() {
  $("#working-folder").textContent = setup.workingFolder;
  showRealColumn();
  showPhotoSetup();
  showView();
}

/** A tab in the background may miss a whole restart. If the setup fails, the view says why. */
const catchUp = () => loadSetup().then(showSetup, showView);

function showGone(isGone) {
  if (isGone) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    focusedBefore = document.activeElement;
  }
  $("#gone").hidden = !isGone;
  for (const view of document.querySelectorAll("main")) view.inert = isGone;
  if (!isGone) focusedBefore.focus();
}

server.addEventListener("gone", () => showGone(true));
server.addEventListener("back", () => showGone(false));

await loadSetup().catch((error) => {
  showMessage($("#start-error"), error.message);
  throw error;
});
$("#reopen-command").textContent = setup.reopenCommand;
startDraft(setup.draft);
startPreview();
startSaving();
startPhotos();
showFirstStep(!setup.hasSprites);
if (!location.hash) history.replaceState(null, "", setup.needsSprites ? "#sprites" : "#recipe");
addEventListener("hashchange", showView);
addEventListener("focus", catchUp);
server.addEventListener("back", catchUp);
addEventListener("beforeunload", (event) => {
  if (hasUnsavedPhotos() || hasUnkeptSettings()) event.preventDefault();
});
showSetup();
startJobs();
