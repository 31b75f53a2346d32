"""Any picture file as upright sRGB pixels. The content decides the format, not the extension."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from pi_heif import HeifImageFile, is_supported
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.svg import is_svg, render_svg

MAX_PIXELS = 120_000_000  # admits a phone's 108-megapixel photo, which takes about 400 MB to decode
DEFAULT_SVG_SIDE = 1024  # pixels
KEPT_HEADERS = 50_000
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
SUFFIXES = {
    *(".png", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".bmp"),
    *(".tif", ".tiff", ".avif", ".heic", ".heif", ".svg"),
}
_SUFFIX_OF_COMMON_FORMAT = {"JPEG": ".jpg", "PNG": ".png"}
_UPRIGHT, _SIDEWAYS = 1, (5, 6, 7, 8)  # values of EXIF's orientation tag

_open = Image.open  # importing Ultralytics swaps this for one that tries to install packages


class NotAPictureError(SynthdetError):
    """The file is in none of the formats, as opposed to a damaged one."""


def read_picture(file: Path, side: int | None = None) -> Image.Image:
    """The first frame, as RGB or RGBA. Given `side`, a large JPEG may come smaller, but with no side under that."""
    try:
        with _opened(file) as image:
            if side:
                image.draft(None, (side, side))
            _scale_transparent_colour(image)
            return upright(image)
    except NotAPictureError:
        if not is_svg(file):
            raise
    return _open(io.BytesIO(render_svg(file, side or DEFAULT_SVG_SIDE))).convert("RGBA")


def upright(image: Image.Image) -> Image.Image:
    """A copy as a viewer would show it, as RGB or RGBA."""
    return _to_srgb(ImageOps.exif_transpose(image))


def has_alpha(file: Path) -> bool:
    """Whether some of the picture is transparent."""
    try:
        with _opened(file) as image:
            return image.has_transparency_data and bool(np.asarray(image.convert("RGBA"))[..., 3].min() < 255)
    except SynthdetError:  # whatever reads it next names the cause
        return is_svg(file)


def is_animated(file: Path) -> bool:
    with suppress(SynthdetError), _opened(file) as image:
        return bool(getattr(image, "is_animated", False))
    return False


def read_animation(file: Path) -> list[Image.Image]:
    """Every frame of an animated GIF, WebP or PNG, as RGB or RGBA. Empty for any other picture."""
    with suppress(NotAPictureError), _opened(file) as image:
        count = getattr(image, "n_frames", 1) if image.format in ("GIF", "WEBP", "PNG") else 1
        if count > 1:
            if count * image.width * image.height > MAX_PIXELS:
                raise SynthdetError(
                    f"{file}: its frames have over {MAX_PIXELS // 10**6} megapixels in all. Shorten it."
                )
            return [_to_srgb(frame.copy()) for frame in ImageSequence.Iterator(image)]
    return []


def is_scalable(file: Path) -> bool:
    """Whether `side` may change what `read_picture` gives, as it does for a JPEG or an SVG."""
    with suppress(SynthdetError), _opened(file) as image:
        return image.format not in ("PNG", "WEBP", "GIF", "BMP")
    return True


def picture_size(file: Path) -> tuple[int, int]:
    """Width and height when upright."""
    return _header(file).size


def plain_suffix(file: Path) -> str | None:
    """The suffix of a JPEG or PNG if every reader shows it alike; None if it is rotated, transparent or unusual."""
    return _header(file).plain_suffix


def is_baseline_jpeg(file: Path) -> bool:
    """Whether it is an upright colour JPEG with no profile, which OpenCV decodes quickly to what `read_bgr` gives."""
    return _header(file).is_baseline_jpeg


def read_rgb(file: Path, side: int | None = None) -> Image.Image:
    """As `read_picture`, with white behind anything transparent."""
    return on_white(read_picture(file, side))


def read_bgr(file: Path, side: int | None = None) -> Pixels:
    """The same as an array, in OpenCV's order."""
    return cv2.cvtColor(np.asarray(read_rgb(file, side)), cv2.COLOR_RGB2BGR)


def on_white(image: Image.Image) -> Image.Image:
    """RGB, from RGB or RGBA."""
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


class _Header(NamedTuple):
    size: tuple[int, int]
    plain_suffix: str | None
    is_baseline_jpeg: bool


def _header(file: Path) -> _Header:
    """A dataset's reader asks for it, and then its writer. Parsing it takes longer than copying the file."""
    try:
        status = file.stat()
    except (OSError, ValueError):  # opening it names the cause
        return _read_header.__wrapped__(str(file), ())
    return _read_header(str(file), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(KEPT_HEADERS)
def _read_header(file: str, version: tuple[int, ...]) -> _Header:
    with _opened(file) as image:
        orientation = _orientation(image)
        is_sideways = orientation in _SIDEWAYS and image.format != "TIFF"  # Pillow gives a TIFF's size upright already
        is_plain = image.mode in ("RGB", "L") and not image.has_transparency_data and orientation == _UPRIGHT
        size = (image.height, image.width) if is_sideways else image.size
        suffix = _SUFFIX_OF_COMMON_FORMAT.get(image.format or "") if is_plain else None
        is_baseline = not (image.info.get("icc_profile") or image.info.get("progressive"))
        return _Header(size, suffix, suffix == ".jpg" and image.mode == "RGB" and is_baseline)


@contextmanager
def _opened(file: Path | str) -> Iterator[Image.Image]:
    too_large = SynthdetError(f"{file}: over the limit of {MAX_PIXELS // 10**6} megapixels. Save a smaller copy.")
    try:
        with _identified(file) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise NotAPictureError(f"{file}: not a picture that synthdet reads. Save it as PNG, or remove it.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise SynthdetError(f"{file}: cannot be read ({str(error).strip()}). Save it again, or remove it.") from None


def _identified(file: Path | str) -> Image.Image:
    """HEIF is opened apart, as registering its plugin would change the caller's Pillow."""
    try:
        return _open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if not is_supported(file):
            raise
    heif: Image.Image = HeifImageFile(file)
    return heif


def _orientation(image: Image.Image) -> int:
    tag = image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT)
    return int(tag) if tag in range(1, 9) else _UPRIGHT


def _scale_transparent_colour(image: Image.Image) -> None:
    """Pillow brings a PNG's pixels to 8 bits, but may leave its one transparent colour at the file's depth.

    Scaling a grey repeats its bits, so the lowest are the same whether or not Pillow has scaled it.
    """
    if image.format == "PNG" and "transparency" in image.info:
        colour, depth = image.info["transparency"], image.tile[0].args  # type: ignore[attr-defined]
        if depth == "L;2":
            image.info["transparency"] = (colour & 0b11) * 0b01010101
        elif depth == "L;4":
            image.info["transparency"] = (colour & 0b1111) * 0b00010001
        elif depth == "RGB;16B":
            image.info["transparency"] = tuple(channel >> 8 for channel in colour)


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode == "RGB" and not (profile or image.has_transparency_data):
        return image
    if image.mode.startswith(("I", "F")):
        image = _to_8_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    image.info.pop("transparency", None)
    image = image.convert({"CMYK": "CMYK", "L": "L", "LA": "L"}.get(image.mode, "RGB"))
    if profile:
        with suppress(ImageCms.PyCMSError):  # like a browser, ignore a profile that is damaged or does not fit
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB") or image
    image = image.convert("RGB")
    if alpha:
        image.putalpha(alpha)
    return image


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys to white."""
    deep = np.asarray(image)
    if image.mode != "F":
        white = 65535
    elif deep.max() <= 1:  # a file of floats does not record its range
        white = 1
    else:
        white = 255
    grey = Image.fromarray((deep * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(deep != image.info["transparency"]).convert("L"))
    return grey
