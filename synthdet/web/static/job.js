// Generating the dataset. Asking how that is going also shows whether the server is still there.
import { get, post } from "./api.js";
import { $, counted, showMessage } from "./dom.js";
import { changeDraft, draft } from "./draft.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2000;
let isRunning = false;
let timer;

export async function startJobs(defaultOut) {
  $("#out").value = draft.out;
  $("#out").oninput = ({ target }) => {
    if (!$("#overwrite").hidden) $("#job").hidden = true; // the question was about another folder
    changeDraft({ out: target.value.trim() || defaultOut });
  };
  $("#out").onchange = ({ target }) => (target.value = draft.out);
  $("#actions").onsubmit = (event) => {
    event.preventDefault();
    act("job", draft);
  };
  $("#overwrite").onclick = () => act("job", { ...draft, overwrite: true });
  $("#stop").onclick = () => act("job/stop");
  $("#dismiss").onclick = () => ($("#job").hidden = true);
  await poll(true);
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
  const status = await get("job").catch(() => null);
  if (status && (isRunning || isFirst)) show(status);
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
    failed: mayOverwrite ? "That folder holds another dataset" : "The dataset was not made",
  };
  const hadFocus = document.activeElement.matches("#job *, #generate, #out");
  isRunning = state === "generating" || state === "reporting";
  $("#job").hidden = state === "idle" || (mayOverwrite && out !== draft.out); // as after a reload
  $("#job").dataset.state = state;
  $("#job h3").textContent = titles[state] ?? "";
  if (state === "stopped") message = "Generate again with the same recipe to finish.";
  showMessage($("#job .message"), isRunning ? null : message);
  $("#job progress").hidden = $("#stop").hidden = !isRunning;
  $("#job progress").value = total ? made / total : 0;
  $("#overwrite").hidden = !mayOverwrite;
  $("#report").hidden = !hasReport;
  $("#dismiss").hidden = isRunning;
  $("#actions").inert = isRunning;
  if (hadFocus) $("#job :is(#stop, #report, #dismiss):not([hidden])").focus(); // its button may have gone
}
