"""One cut-out: its pixels, trimmed and premultiplied, and its shape.

Shapes are in *sprite units*: the origin is the centre of the object's box, and 1 is that box's long side.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from synthdet.core.annotations import Box
from synthdet.core.arrays import Floats, Pixels
from synthdet.core.decode import read_picture
from synthdet.core.errors import SynthdetError
from synthdet.sources.cutout import cut_out

FAINT = 64  # alpha under peak / FAINT is an editor's leftover, and is trimmed like padding
PLAIN = 16  # levels of deviation, within which a sprite counts as one colour
CUTOUT_SIDE = 1280


@dataclass(frozen=True, eq=False)
class Sprite:
    label: str | None
    """None for a distractor."""
    file: Path | None
    """None for a built-in shape."""
    bounds: Box[float]
    """What the stored pixels cover, in sprite units."""
    hull: Floats
    """N x 2 points around everything that is drawn, in sprite units."""
    resolution: float
    """Stored pixels to a sprite unit."""
    fill: float
    """The share of `bounds` that is drawn."""
    is_silhouette: bool
    """It has one colour, so its outline is all that tells its class."""
    is_opaque: bool
    """It came with no transparency at all, so it probably still has its backdrop."""
    look: str
    """Equal for equal pictures."""


def object_mask(alpha: Pixels) -> Pixels:
    """Ones where a pixel belongs to the object: from a quarter of its peak alpha."""
    return cv2.threshold(alpha, max(int(cv2.norm(alpha, cv2.NORM_INF)) - 1, 0) // 4, 1, cv2.THRESH_BINARY)[1]


def read_sprite(file: Path, label: str | None, largest: int, cutout: bool) -> tuple[Sprite, Pixels]:
    """The sprite and its premultiplied BGRA pixels, no more of them than an object `largest` pixels long needs."""
    picture = read_picture(file, min(max(3 * largest, CUTOUT_SIDE), 4096))
    is_opaque = picture.mode == "RGB" or picture.getchannel("A").getextrema() == (255, 255)
    if cutout and is_opaque:
        picture.thumbnail((max(largest, CUTOUT_SIDE),) * 2)
        pixels, is_opaque = cut_out(np.asarray(picture.convert("RGB")), file), False
    else:
        pixels = np.asarray(picture.convert("RGBA"))
    if not pixels[..., 3].any():
        raise SynthdetError(
            f"{file}: every pixel is transparent. Export it again with its layer showing, or remove it."
        )
    return shape_sprite(pixels, label, file, largest, is_opaque)


def shape_sprite(
    rgba: Pixels, label: str | None, file: Path | None, largest: int, is_opaque: bool = False
) -> tuple[Sprite, Pixels]:
    alpha = cv2.extractChannel(rgba, 3)
    drawn = (alpha > alpha.max() // FAINT).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(drawn)
    trim = np.s_[top : top + height, left : left + width]
    pixels = cv2.cvtColor(cv2.cvtColor(rgba[trim], cv2.COLOR_RGBA2BGRA), cv2.COLOR_RGBA2mRGBA)
    look = hashlib.sha256(b"%d %s" % (width, pixels.tobytes())).hexdigest()[:20]

    x, y, box_width, box_height = cv2.boundingRect(solid := object_mask(alpha[trim]))
    centre, unit = np.array([x + box_width / 2, y + box_height / 2]), max(box_width, box_height)
    bounds = Box(*((np.array([[0, 0], [width, height]]) - centre) / unit).ravel().tolist())

    # Resampling spreads a pixel by half its width, so the hull takes that in too.
    contours, _ = cv2.findContours(drawn[trim], cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    spread = cv2.convexHull(np.concatenate(contours)).reshape(-1, 1, 2) + 0.5 + [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    points = cv2.convexHull(spread.reshape(-1, 2).clip(0, [width, height]).astype(np.float32)).reshape(-1, 2)
    hull = (points - centre) / unit

    shrink = min(1.0, largest / unit)
    fill = cv2.countNonZero(drawn) / (width * height)
    is_silhouette = bool(cv2.meanStdDev(rgba[trim], mask=solid)[1][:3].max() < PLAIN)
    sprite = Sprite(label, file, bounds, hull, unit * shrink, fill, is_silhouette, is_opaque, look)
    return sprite, resized(pixels, shrink)


def prefiltered(pixels: Pixels, scale: float) -> Pixels:
    """Resized; and softened if it is mostly hairlines, which a warp would sample unevenly and break into dashes."""
    level = resized(pixels, scale)
    mask = object_mask(cv2.extractChannel(level, 3))
    is_thin = cv2.countNonZero(cv2.erode(mask, np.ones((3, 3), np.uint8))) < 0.2 * cv2.countNonZero(mask)
    return cv2.GaussianBlur(level, (3, 3), 0.6) if is_thin else level


def resized(pixels: Pixels, scale: float) -> Pixels:
    size = max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale))
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
