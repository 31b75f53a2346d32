"""Decoding, comparing and drawing on pictures, and names for the arrays that pass between modules."""

from typing import Any

from numpy.typing import NDArray

Pixels = NDArray[Any]
"""uint8, height x width (x channels). Colour is in OpenCV's order, BGR or BGRA, unless a name says otherwise."""

Floats = NDArray[Any]
