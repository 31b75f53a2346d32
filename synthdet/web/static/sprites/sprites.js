// Each class's sprites with their boxes, the findings about them, and those that are removed.
import { draft } from "../recipe/draft.js";
import { post } from "../shared/api.js";
import { $, element, place } from "../shared/dom.js";
import { latestOnly } from "../shared/latest.js";
import { toast } from "../shared/toast.js";
import { askToMove, askToRename, moves } from "./moving.js";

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
  } catch ({ message }) {
    $("#findings").replaceChildren(finding("The sprites cannot be listed", message, "error"));
    shown = "";
  }
  $("#reading-sprites").hidden = true;
});

moves.addEventListener("moved", refreshSprites);

function show({ classes, removed, problems, findings, notices }) {
  const focused = controls().indexOf(document.activeElement);
  showFirstStep(!classes.length);
  $("#findings").replaceChildren(
    ...problems.map((problem) => finding("This stops the recipe", problem, "error")),
    ...findings.map(({ title, text }) => finding(title, text)),
    ...notices.map((notice) => finding("Note", notice)),
  );
  $("#classes").replaceChildren(...classes.map((each) => classCard(each, removed)));
  $("#class-names").replaceChildren(...classes.filter(({ label }) => label).map(({ label }) => new Option(label)));
  $("#removed").hidden = !removed.length;
  $("#removed summary").textContent = `Removed (${removed.length})`;
  $("#removed .sprites").replaceChildren(...removed.map((sprite) => figure(sprite, true)));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1) ?? $("#choose")).focus(); // what is now in its place
}

function controls() {
  const all = document.querySelectorAll("#classes button, #removed :is(summary, button)");
  return [...all].filter((each) => each.checkVisibility());
}

function link(text, ariaLabel, onclick) {
  return element("button", { type: "button", className: "link", ariaLabel, onclick }, text);
}

function finding(title, text, className = "") {
  return element("article", { className }, element("h3", {}, title), element("p", { className: "message" }, text));
}

function classCard({ label, sprites }, removed) {
  const count = sprites.length > 1 && element("small", {}, String(sprites.length));
  const heading = element("h3", { title: label ?? "" }, element("span", {}, label ?? DISTRACTORS), count);
  const names = [...sprites, ...removed].filter((each) => each.label === label).map(({ name }) => name);
  const rename = label && link("Rename", `Rename ${label}`, () => askToRename(label, names));
  return element(
    "section",
    { className: "card" },
    element("div", { className: "title" }, heading, rename),
    element("div", { className: "sprites" }, ...sprites.map((sprite) => figure(sprite, false))),
  );
}

function figure({ name, label: ownLabel, url, box, flaws, isPixelArt }, isRemoved) {
  const [file, label] = [fileName(name), ownLabel ?? DISTRACTORS];
  const move = ownLabel && link("Move", `Move ${file} out of ${label}`, () => askToMove(label, name, file));
  const buttons = isRemoved
    ? [link("Restore", `Restore ${file} to ${label}`, () => setRemoved(name, label, false))]
    : [move, link("Remove", `Remove ${file} from ${label}`, () => setRemoved(name, label, true))];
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
    element("figcaption", {}, element("span", {}, file), ...buttons),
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
