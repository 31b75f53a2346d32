// Taking in files: dropped anywhere on the page, or chosen in a dialog.
import { $ } from "../shared/dom.js";

export function onFiles(take) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  $("#choose").onclick = () => $("#files").click();
  $("#files").onchange = ({ target }) => {
    take([...target.files]);
    target.value = ""; // so that the same file can be chosen again
  };
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || document.body.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    location.hash = "sprites";
    take([...event.dataTransfer.files]);
  });
}
