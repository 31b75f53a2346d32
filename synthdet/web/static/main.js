// Starting the page, and switching between its two views.
import { get, server } from "./api.js";
import { $, showMessage } from "./dom.js";
import { startDraft } from "./draft.js";
import { startJobs } from "./job.js";
import { startPhotos } from "./photos.js";
import { refreshPreview, startPreview } from "./preview.js";
import { startSaving } from "./saving.js";
import { refreshSprites, showFirstStep } from "./sprites.js";

const VIEWS = { recipe: refreshPreview, sprites: refreshSprites };

/** The view is read afresh each time, since the user may have changed the sprites, here or in another program. */
function showView() {
  const shown = location.hash === "#sprites" ? "sprites" : "recipe";
  for (const name of Object.keys(VIEWS)) {
    $(`#${name}-view`).hidden = name !== shown;
    $(`#${name}-link`).ariaCurrent = name === shown ? "page" : null;
  }
  VIEWS[shown]();
}

function showGone(isGone) {
  if ($("#gone").hidden !== isGone) return;
  $("#gone").hidden = !isGone;
  for (const view of document.querySelectorAll("main")) view.inert = isGone;
  if (isGone) for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  else showView();
}

server.addEventListener("gone", () => showGone(true));
server.addEventListener("answered", () => showGone(false));

const setup = await get("setup").catch((error) => {
  if (error.status) showMessage($("#start-error"), error.message);
  throw error;
});
$("#working-folder").textContent = setup.workingFolder;
$("#reopen-command").textContent = setup.reopenCommand;
startDraft(setup.draft);
startPreview(setup);
startSaving();
startPhotos(setup);
showFirstStep(!setup.hasSprites);
if (!location.hash) history.replaceState(null, "", setup.needsSprites ? "#sprites" : "#recipe");
addEventListener("hashchange", showView);
addEventListener("focus", showView);
showView();
startJobs(setup.draft.out);
