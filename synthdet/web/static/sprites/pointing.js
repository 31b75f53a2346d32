// Clicks and boxes on the photo, by pointer or by keyboard. A point is [x, y], as shares of the photo's sides.

const LEAST_DRAG = 8; // pixels; a shorter drag is a click
const STEP = 0.02; // of the photo, for an arrow key; with Shift, a tenth of that
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const clamped = (share) => Math.min(Math.max(share, 0), 0.9999);

function boxBetween([x1, y1], [x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** `onMove` gets the keyboard's cursor and the box that is being drawn, if there are any. */
export function onPointing(canvas, { onClick, onBox, onMove }) {
  let corner = null; // where the box that is being drawn started
  let cursor = [0.5, 0.5];

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [clamped((clientX - left) / width), clamped((clientY - top) / height)];
  }

  function isDrag(point) {
    const [left, top, right, bottom] = boxBetween(corner, point);
    return Math.max((right - left) * canvas.clientWidth, (bottom - top) * canvas.clientHeight) >= LEAST_DRAG;
  }

  /** A drag along a thin object is a box too, of some thickness. */
  function boxTo(point) {
    const [left, top, right, bottom] = boxBetween(corner, point);
    const lacking = (side, pixels) => Math.max(0, LEAST_DRAG / pixels - side) / 2;
    const [x, y] = [lacking(right - left, canvas.clientWidth), lacking(bottom - top, canvas.clientHeight)];
    return [left - x, top - y, right + x, bottom + y].map(clamped);
  }

  function cancel() {
    corner = null;
    onMove({});
  }

  canvas.oncontextmenu = (event) => event.preventDefault();
  canvas.onpointercancel = canvas.onblur = cancel;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    corner = pointOf(event);
  };
  canvas.onpointermove = (event) => {
    if (corner && event.buttons && isDrag(pointOf(event))) onMove({ box: boxTo(pointOf(event)) });
  };
  canvas.onpointerup = (event) => {
    if (!corner) return;
    if (isDrag(pointOf(event))) onBox(boxTo(pointOf(event)));
    else onClick(corner, event.shiftKey || event.button === 2);
    cancel();
  };

  const showCursor = () => onMove({ cursor, box: corner && boxBetween(corner, cursor) });
  canvas.onfocus = () => canvas.matches(":focus-visible") && showCursor();
  canvas.onkeydown = (event) => {
    const { key, shiftKey } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) {
      cursor = cursor.map((share, axis) => clamped(share + ARROWS[key][axis] * (shiftKey ? STEP / 10 : STEP)));
    } else if (key === "Enter" || key === " ") {
      onClick(cursor, shiftKey);
    } else if (key.toLowerCase() === "b") {
      if (corner && isDrag(cursor)) onBox(boxTo(cursor));
      corner = corner ? null : cursor;
    } else if (key === "Escape") {
      corner = null;
    } else {
      return;
    }
    event.preventDefault();
    showCursor();
  };
}
