// Taking the recipe away: as a command, or as a file.
import { post } from "./api.js";
import { $, showMessage } from "./dom.js";
import { draft } from "./draft.js";
import { toast } from "./toast.js";

const EXISTS = 409;

export function startSaving() {
  $("#copy").onclick = async () => {
    await navigator.clipboard.writeText($("#command").textContent);
    toast("Copied the command.");
  };
  $("#save-recipe").onclick = () => {
    showProblem(null);
    $("#save-dialog").showModal();
  };
  $("#recipe-name").oninput = () => showProblem(null);
  $("#cancel-save").onclick = () => $("#save-dialog").close();
  $("#replace-recipe").onclick = () => save(true);
  $("#save-dialog form").onsubmit = (event) => {
    event.preventDefault();
    save(false);
  };
}

async function save(replace) {
  try {
    const { command } = await post("recipe-file", { ...draft, name: $("#recipe-name").value.trim(), replace });
    $("#save-dialog").close();
    toast(`Saved. To use it: ${command}`);
  } catch (error) {
    showProblem(error);
    $("#recipe-name").focus();
  }
}

function showProblem(error) {
  showMessage($("#save-dialog .problem"), error?.message);
  $("#replace-recipe").hidden = error?.status !== EXISTS;
  $("#confirm-save").hidden = error?.status === EXISTS;
}
