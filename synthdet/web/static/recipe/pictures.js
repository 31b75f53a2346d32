// Images with their bounding boxes: in a grid of tiles, and in the large view.
import { get } from "../shared/api.js";
import { $, element } from "../shared/dom.js";

const TOP_STRIP = 0.06; // of the image; a box that starts in it has its caption below
const STALE_MS = 600; // most images are replaced sooner, and dimming those would flicker
const dimTimers = new WeakMap(); // by tile
const imageOf = new WeakMap(); // by tile
let enlarged; // the tile

export function setTileCount(grid, count) {
  while (grid.children.length > count) grid.lastChild.remove();
  while (grid.children.length < count) {
    const tile = element("button", { type: "button", className: "tile", ariaLabel: "Waiting for an image" });
    tile.onclick = () => enlarge(tile);
    grid.append(tile);
  }
}

export function markStale(grid) {
  for (const tile of grid.children) {
    if (!dimTimers.has(tile)) dimTimers.set(tile, setTimeout(() => tile.classList.add("stale"), STALE_MS));
  }
}

/** The old image stays until the new one is decoded, so that nothing flickers. */
export async function showInTile(tile, image) {
  imageOf.set(tile, image);
  const made = picture(image);
  await $("img", made).decode().catch(() => {});
  if (imageOf.get(tile) !== image) return;
  tile.replaceChildren(made);
  tile.ariaLabel = `Enlarge ${image.name}`;
  tile.classList.remove("stale");
  clearTimeout(dimTimers.get(tile));
  dimTimers.delete(tile);
}

export function startLargeView() {
  const dialog = $("#large-view");
  const previous = () => enlarge(enlarged.previousSibling ?? enlarged.parentNode.lastChild);
  const next = () => enlarge(enlarged.nextSibling ?? enlarged.parentNode.firstChild);
  $("#previous").onclick = previous;
  $("#next").onclick = next;
  $("#close-large").onclick = () => dialog.close();
  dialog.onclick = ({ target }) => {
    if (target === dialog) dialog.close();
  };
  dialog.onkeydown = ({ key }) => {
    if (key === "ArrowLeft") previous();
    if (key === "ArrowRight") next();
  };
}

/** A generated image is shown as its tile has it, until it has come at full size from its `address`. */
async function enlarge(tile) {
  const image = imageOf.get(tile);
  if (!image) return;
  enlarged = tile;
  $("#large-view .name").textContent = image.name;
  const made = picture(image);
  $("#large-view .holder").replaceChildren(made);
  if (!$("#large-view").open) $("#large-view").showModal();
  if (image.address) $("img", made).src = (await get(image.address).catch(() => image)).url;
  made.ariaBusy = "false";
}

function picture({ url, width, height, objects }) {
  const boxes = objects.map(({ label, box: [left, top, right, bottom], text, colour }) => {
    const isLow = text || top < TOP_STRIP * height; // above a line of text are the captions of its characters
    const box = element("div", { className: "box" }, element("span", { className: isLow ? "low" : "" }, label));
    const look = { colour, left: left / width, top: top / height, right: right / width, bottom: bottom / height };
    for (const [name, value] of Object.entries(look)) box.style.setProperty(`--${name}`, value);
    return box;
  });
  const made = element("div", { className: "picture" }, element("img", { src: url, alt: "" }), ...boxes);
  made.style.aspectRatio = `${width} / ${height}`;
  made.style.setProperty("--aspect", width / height);
  return made;
}
