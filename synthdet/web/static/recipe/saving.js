// Taking the recipe away: as a command, or as a file.
import { post, setup } from "../shared/api.js";
import { $, recall, remember, showMessage } from "../shared/dom.js";
import { toast } from "../shared/toast.js";
import { currentRecipe, draft, markKept } from "./draft.js";

const EXISTS = 409;

export function startSaving() {
  $("#copy").onclick = async () => {
    await navigator.clipboard.writeText($("#command").textContent);
    markKept(currentRecipe());
    toast("Copied the command.");
  };
  $("#save-recipe").onclick = () => {
    showProblem(null);
    $("#recipe-name").value = recall("recipe name") ?? setup.recipeName;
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
  const [recipe, name] = [currentRecipe(), $("#recipe-name").value.trim()];
  try {
    const { command } = await post("recipe-file", { ...draft, name, replace });
    markKept(recipe);
    remember("recipe name", name);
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
