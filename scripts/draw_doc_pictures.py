"""Draw the generated images that the README and the how-to pages show, from the starter set."""

from pathlib import Path

import synthdet
from synthdet.core.imaging.drawing import contact_sheet, marked, save_signed

DOCS = Path(__file__).parents[1] / "docs"
# Each tile is a preset and an image's index.
SHEETS = {
    "preview.jpg": (400, [("plain", 0), ("photo", 1), ("screen", 4)]),
    "preview-photo.jpg": (320, [("photo", index) for index in range(2, 6)]),
    "preview-screen.jpg": (320, [("screen", index) for index in range(6, 10)]),
}


def tile(preset, index, side):
    sample = synthdet.Generator(config=preset, objects="4:6", object_size="0.14:0.3")[index]
    return marked(sample.bgr, sample.marks(), side)


if __name__ == "__main__":
    for name, (side, images) in SHEETS.items():
        save_signed(contact_sheet([tile(preset, index, side) for preset, index in images]), DOCS / name)
