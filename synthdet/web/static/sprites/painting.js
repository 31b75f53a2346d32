// Drawing the editor's photo with its mask and clicks, and the cut-out beside it. Places are shares of the photo.

const LEAST_SIDE = 1024; // pixels; a small photo is enlarged, so that the marks on it stay sharp
const COLOURS = { add: "#1fa463", remove: "#e0394b", line: "#fff", outline: "#38d0ff", shade: "#0c0e1280" };

export function paintPhoto(canvas, { image, mask, clicks, box, cursor }) {
  const scale = Math.max(1, LEAST_SIDE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.round(side * scale));
  Object.assign(canvas, { width, height }); // which also clears it
  canvas.style.setProperty("--aspect", width / height);
  const context = canvas.getContext("2d");
  const pixel = width / (canvas.clientWidth || width); // one of the screen's, in the canvas's

  if (mask) paintAroundMask(context, mask, pixel);
  context.globalCompositeOperation = "destination-over";
  context.drawImage(image, 0, 0, width, height);
  context.globalCompositeOperation = "source-over";

  const stroke = (path) => {
    for (const [colour, thickness] of [["#0009", 4], [COLOURS.line, 2]]) {
      Object.assign(context, { strokeStyle: colour, lineWidth: thickness * pixel });
      context.stroke(path);
    }
  };
  if (box) {
    const outline = new Path2D();
    outline.rect(...rectangle(box, canvas));
    stroke(outline);
  }
  for (const [x, y, adds] of clicks) paintClick(context, x * width, y * height, adds, pixel);
  if (cursor) stroke(cross(cursor[0] * width, cursor[1] * height, 14 * pixel, 14 * pixel));
}

/** With no mask, a picture that is cut out already is shown whole. */
export function paintCutout(canvas, { image, mask, isCutOut }) {
  const [left, top, width, height] = rectangle(mask?.box ?? [0, 0, 1, 1], image);
  Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  if (mask || isCutOut) context.drawImage(image, -left, -top);
  if (mask) {
    context.globalCompositeOperation = "destination-in";
    context.drawImage(mask.image, 0, 0, width, height);
  }
}

/** An outline, which is the mask shifted each way, and then shade. The object itself is left clear. */
function paintAroundMask(context, { image, box }, pixel) {
  const [left, top, width, height] = rectangle(box, context.canvas);
  const fill = (operation, fillStyle) => {
    Object.assign(context, { globalCompositeOperation: operation, fillStyle });
    context.fillRect(0, 0, context.canvas.width, context.canvas.height);
  };
  for (const [x, y] of [[-2, 0], [2, 0], [0, -2], [0, 2]]) {
    context.drawImage(image, left + x * pixel, top + y * pixel, width, height);
  }
  fill("source-in", COLOURS.outline);
  fill("destination-over", COLOURS.shade);
  context.globalCompositeOperation = "destination-out";
  context.drawImage(image, left, top, width, height);
}

/** A disc with a plus or a minus, so that colour is not all that tells them apart. */
function paintClick(context, x, y, adds, pixel) {
  const disc = new Path2D();
  disc.arc(x, y, 8 * pixel, 0, 2 * Math.PI);
  const fillStyle = adds ? COLOURS.add : COLOURS.remove;
  Object.assign(context, { fillStyle, strokeStyle: COLOURS.line, lineWidth: 1.8 * pixel });
  context.fill(disc);
  context.stroke(disc);
  context.stroke(cross(x, y, 4 * pixel, adds ? 4 * pixel : 0));
}

const cross = (x, y, across, down) => new Path2D(`M${x - across} ${y}h${2 * across}M${x} ${y - down}v${2 * down}`);

function rectangle([left, top, right, bottom], { width, height }) {
  return [left * width, top * height, (right - left) * width, (bottom - top) * height].map(Math.round);
}
