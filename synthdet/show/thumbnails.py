"""Small pictures for web pages."""

import base64
import io

import cv2
from PIL import Image

from synthdet.core.annotations import Box
from synthdet.cutouts.shape import Shape
from synthdet.sources.sprites.sprite import Sprite


def data_url(data: bytes, file_format: str) -> str:
    return f"data:image/{file_format};base64,{base64.b64encode(data).decode()}"


def webp(picture: Image.Image, side: int, quality: int = 75) -> bytes:
    """The picture is shrunk in place, to a long side of at most `side`."""
    picture.thumbnail((side, side))
    picture.save(encoded := io.BytesIO(), "WEBP", quality=quality, method=1)
    return encoded.getvalue()


def sprite_picture(sprite: Sprite) -> Image.Image:
    straight = cv2.cvtColor(sprite.pixels(), cv2.COLOR_mRGBA2RGBA)
    return Image.fromarray(cv2.cvtColor(straight, cv2.COLOR_BGRA2RGBA))


def box_in_square(shape: Shape) -> Box[float]:
    """A sprite's bounding box, as shares of the square in which its picture is centred."""
    side, (x, y) = max(shape.bounds.width, shape.bounds.height), shape.bounds.centre
    return Box(*(0.5 + (edge - middle) / side for edge, middle in zip(shape.box, (x, y, x, y), strict=True)))
