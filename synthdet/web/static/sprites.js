// Each class's sprites with their boxes, the findings about them, and those that are removed.
import { post } from "./api.js";
import { $, element, place } from "./dom.js";
import { draft } from "./draft.js";
import { latestOnly } from "./latest.js";
import { toast } from "./toast.js";

const DISTRACTORS = "(distractors)";
let shown = "";

/** Without its folder, whose name may be an encoding of the class. */
export const fileName = (name) => name.split("/").at(-1);

export function showFirstStep(isEmpty) {
  $("#sprites-view").classList.toggle("empty", isEmpty);
  $("#drop-title").textContent = isEmpty ? "Start with a photo" : "Add sprites";
}

export const refreshSprites = latestOnly(async () => {
  try {
    const list = await post("sprites", draft);
    if (shown !== JSON.stringify(list)) show(list); // or the keyboard's focus would be lost for nothing
    shown = JSON.stringify(list);
  } catch ({ status, message }) {
    if (status) $("#findings").replaceChildren(finding("The sprites cannot be listed", message, "error"));
    shown = "";
  }
  $("#reading-sprites").hidden = true;
});

function show({ classes, removed, problems, findings, notices }) {
  const focused = document.activeElement.dataset.sprite;
  showFirstStep(!classes.length);
  $("#findings").replaceChildren(
    ...problems.map((problem) => finding("This stops the recipe", problem, "error")),
    ...findings.map(({ title, text }) => finding(title, text)),
    ...notices.map((notice) => finding("Note", notice)),
  );
  $("#classes").replaceChildren(...classes.map(classCard));
  $("#class-names").replaceChildren(...classes.filter(({ label }) => label).map(({ label }) => new Option(label)));
  $("#removed").hidden = !removed.length;
  $("#removed summary").textContent = `Removed (${removed.length})`;
  $("#removed .sprites").replaceChildren(...removed.map((sprite) => figure(sprite, true)));
  if (focused) {
    const button = $(`[data-sprite="${CSS.escape(focused)}"]`);
    (button?.checkVisibility() ? button : $("#removed summary")).focus({ preventScroll: true });
  }
}

function finding(title, text, className = "") {
  return element("article", { className }, element("h3", {}, title), element("p", { className: "message" }, text));
}

function classCard({ label, sprites }) {
  const count = sprites.length > 1 && element("small", {}, String(sprites.length));
  return element(
    "section",
    { className: "card" },
    element("h3", { title: label ?? "" }, element("span", {}, label ?? DISTRACTORS), count),
    element("div", { className: "sprites" }, ...sprites.map((sprite) => figure(sprite, false))),
  );
}

function figure({ name, label, url, box, flaws, isPixelArt }, isRemoved) {
  label ??= DISTRACTORS;
  const action = isRemoved ? "Restore" : "Remove";
  const ariaLabel = `${action} ${fileName(name)} ${isRemoved ? "to" : "from"} ${label}`;
  const button = element("button", { type: "button", className: "link", ariaLabel }, action);
  button.dataset.sprite = name;
  button.onclick = () => setRemoved(name, label, !isRemoved);
  const made = element("figure", { className: "sprite", title: name });
  if (isRemoved) made.append(element("h3", { title: label }, label));
  if (url) {
    const image = element("img", { loading: "lazy", src: url, alt: "", className: isPixelArt ? "pixel-art" : "" });
    made.append(element("div", {}, image, place(element("i"), box)));
  } else {
    made.append(element("div", {}, "Cannot be read"));
  }
  made.classList.toggle("unreadable", !url);
  made.classList.toggle("flawed", flaws.length > 0);
  made.append(
    element("figcaption", {}, element("span", {}, fileName(name)), button),
    ...flaws.map((flaw) => element("p", { className: "flaw" }, flaw)),
  );
  return made;
}

async function setRemoved(name, label, removed) {
  try {
    await post("removed", { name, removed });
    if (removed) toast(`Removed ${fileName(name)} from ${label}. Its file stays.`, () => setRemoved(name, label, false));
    else toast(`Restored ${fileName(name)} to ${label}.`);
  } catch ({ message }) {
    toast(message);
  }
  refreshSprites();
}
