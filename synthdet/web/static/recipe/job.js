// Generating the dataset. Asking how that is going also shows whether the server is still there.
import { get, post, setup } from "../shared/api.js";
import { distrust } from "../shared/connection.js";
import { $, counted, recall, remember, showMessage } from "../shared/dom.js";
import { currentRecipe, draft, markKept, setFolder } from "./draft.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2000;
let isRunning = false;
let timer;
let ordered = null; // the recipe of the job that this tab started

export async function startJobs() {
  $("#out").value = draft.out;
  $("#out").oninput = ({ target }) => {
    if (!$("#overwrite").hidden) $("#job").hidden = true; // the question was about another folder
    setFolder(target.value.trim() || setup.draft.out);
  };
  $("#out").onchange = ({ target }) => (target.value = draft.out);
  $("#actions").onsubmit = (event) => {
    event.preventDefault();
    generate(false);
  };
  $("#overwrite").onclick = () => generate(true);
  $("#stop").onclick = () => act("job/stop");
  $("#dismiss").onclick = () => {
    $("#job").hidden = true;
    $("#generate").focus();
  };
  await poll(true);
}

function generate(overwrite) {
  ordered = currentRecipe();
  act("job", { ...draft, overwrite });
}

async function act(address, body) {
  try {
    show(await post(address, body));
  } catch ({ message }) {
    show({ state: "failed", message });
  }
  schedulePoll();
}

/** A finished job is shown once, so that it can be closed. */
async function poll(isFirst = false) {
  const wasRunning = isRunning;
  distrust();
  const status = await get("job").catch(() => null);
  const isFollowed = wasRunning && isRunning; // or the answer is older than what is shown
  if (status?.state === "idle" && isFollowed) show({ state: "interrupted" });
  else if (status && (isFollowed || isFirst)) show(status);
  schedulePoll();
}

function schedulePoll() {
  clearTimeout(timer);
  timer = setTimeout(poll, isRunning ? BUSY_POLL_MS : IDLE_POLL_MS);
}

function show({ state, out, made = 0, total = 0, message, hasReport, mayOverwrite }) {
  const progress = `${made.toLocaleString("en")} of ${counted(total, "image")}`;
  const titles = {
    generating: `Generating: ${progress}`,
    reporting: "Writing the report…",
    done: "The dataset is ready",
    stopped: `Stopped at ${progress}`,
    interrupted: "The dataset was stopped with the studio",
    failed: mayOverwrite ? "That folder holds another dataset" : "The dataset was not made",
  };
  const hadFocus = document.activeElement.matches("#job *, #generate, #out");
  isRunning = state === "generating" || state === "reporting";
  $("#job").hidden = state === "idle" || (mayOverwrite && out !== draft.out); // as after a reload
  $("#job").dataset.state = state;
  $("#job h3").textContent = titles[state] ?? "";
  if (state === "stopped" || state === "interrupted") message = "Generate again with the same recipe to finish.";
  showMessage($("#job .message"), isRunning ? null : message);
  $("#job progress").hidden = $("#stop").hidden = !isRunning;
  $("#job progress").value = total ? made / total : 0;
  $("#overwrite").hidden = !mayOverwrite;
  if (made && ordered) markKept(ordered);
  if (hasReport) remember("report", out);
  else if (made && out === recall("report")) remember("report", null); // it is of the images that were there before
  showReportLinks(hasReport);
  $("#dismiss").hidden = isRunning;
  $("#actions").inert = isRunning;
  if (hadFocus) $("#job :is(#stop, #report, #dismiss):not([hidden])").focus(); // its button may have gone
}

/** That of the last dataset stays beside Generate, whatever is closed or changed. */
function showReportLinks(isFresh) {
  const out = recall("report");
  $("#report").href = $("#last-report").href = `report?${new URLSearchParams({ out })}`;
  $("#report").hidden = !isFresh;
  $("#last-report").hidden = !out;
  $("#last-report").title = `Of the dataset in ${out}`;
}
