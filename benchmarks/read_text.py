"""Train a plate reader on generated images alone, and read real crops with it.

The reader is the CNN with CTC from examples/recognisers. It needs the `train` extra and the Debian packages in
fonts.txt. The last line is JSON: `readings`, and `exact` and `cer` if DIR has a truth.tsv. O and 0 count as one, and
separators are ignored.
"""

import argparse
import json
import re
import sys
import time
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
import torch

import synthdet
from synthdet.core.imaging.decode import read_rgb
from synthdet.detector.scoring.text import text_scores
from synthdet.detector.truth import TRUTH, read_truth
from synthdet.sources.folders import pictures_in

sys.path.append(str(Path(__file__).parents[1] / "examples/recognisers"))
import cnn

# Plates are set in upright, sturdy, mostly sans-serif type. Up to two files are taken for each of these patterns.
FAMILIES = (
    *("OSP-DIN", "RG2014[BC]", "RG2014[DE]", "RG2014(EM|F)", r"routed-gothic(-narrow)?\.", "osifont", "BebasNeue"),
    *("Dosis", "GemunuLibre", "NationalPark", "B612-Bold", r"OCRB\.", "Play-", "Yanone", "3270Condensed", "engadget"),
    *("LeagueMono-Condensed", "RobotoCondensed", "OpenSans-Cond", "NimbusSansNarrow", "DejaVuSansMono-Bold", "PTN"),
    *("JetBrainsMono", "Monoid", "mononoki-Bold", r"Anonymous Pro B\.", "agave-b", "LiberationMono", "Jura-Bold"),
    *("tiresias_signfont", "DejaVuSerifCondensed-Bold", "PTM"),
)
UNLIKE_PLATES = "italic|oblique|thin|light|outline|book|ultra|extrabold"
# Runs of letters and of digits, as on plates anywhere; and now and then any characters at all.
RUNS = "[A-Z]{2,3}[0-9]{3,4}", "[0-9]{3,4}[A-Z]{2,3}", "[A-Z]{1,3}[0-9]{2,3}[A-Z]{2}", "[0-9]{1,2}[A-Z]{1,3}[0-9]{3}"
PATTERN = "|".join(
    [
        *RUNS,
        "[A-Z]{3}[0-9]{4}",
        "[0-9][A-Z]{1,2}[0-9]{4,5}",
        "[0-9A-Z]{5,8}",
        "([0-9]|[A-Z]){5,8}",
        "([0-9]|[A-Z]){6,7}",
    ]
)
SHORTEST, LONGEST = 5, 8


def plate_fonts():
    files = [
        file
        for file in sorted(Path("/usr/share/fonts").rglob("*.[ot]tf"))
        if not re.search(UNLIKE_PLATES, file.name, re.I)
    ]
    families = {family: [file for file in files if re.match(family, file.name, re.I)] for family in FAMILIES}
    if absent := [family for family, members in families.items() if not members]:
        print(f"Not installed (see fonts.txt): {', '.join(absent)}", file=sys.stderr)
    return {family: list({file.stem: file for file in members}.values())[:2] for family, members in families.items()}


def views(picture):
    """Crops differ in how tight they are, so look at each in several ways."""
    height, width = picture.shape[:2]
    picture = cv2.copyMakeBorder(picture, height, height, width, width, cv2.BORDER_REPLICATE)
    for across in (-0.03, 0, 0.04):
        for down in (-0.12, -0.05, 0, 0.06, 0.14):
            x, y = round(width * (1 - across)), round(height * (1 - down))
            yield picture[y : 3 * height - y, x : 3 * width - x]


def read(reader, picture):
    """Of the readings of all the views, the one that they find likeliest together."""
    scores = reader(cnn.batch_of([cnn.shrunk(view) for view in views(picture)]))
    readings = sorted(set(reader.decode(scores)))
    readings = [text for text in readings if SHORTEST <= len(text) <= LONGEST] or readings
    best = min(readings, key=lambda text: float(reader.loss(scores, [text] * len(scores))) * max(len(text), 1))
    # Many plate typefaces draw 1 as a plain bar, which few fonts do. Among digits, past the opening letters, it is a 1.
    return re.sub(r"(?<=\d)I|(?<=...)I(?=I*\d)|^I(?=\d)", "1", best)


def comparable(text):
    return text.upper().replace("O", "0")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--real", type=Path, required=True, metavar="DIR", help="holds images/, and perhaps truth.tsv")
    parser.add_argument("--minutes", type=float, default=28, help="for making images and training")
    parser.add_argument("--save", type=Path, help="a file for the trained weights")
    arguments, started = parser.parse_args(), time.monotonic()
    images = arguments.real / "images"
    pictures = {file: np.asarray(read_rgb(file))[..., ::-1].copy() for file in pictures_in(images, "images")}
    truth = read_truth(arguments.real).texts if (arguments.real / TRUTH).exists() else None

    cv2.setNumThreads(1)
    fonts = [file for members in plate_fonts().values() for file in members]
    generator = synthdet.Generator(config="plates", fonts=fonts, pattern=PATTERN)
    reader = cnn.train(generator, max(arguments.minutes - (time.monotonic() - started) / 60, 0.01))
    if arguments.save:
        torch.save(reader.state_dict(), arguments.save)

    readings = {file: read(reader, picture) for file, picture in pictures.items()}
    result = {"readings": {file.relative_to(images).as_posix(): text for file, text in readings.items()}}
    if truth:
        truths = [comparable(text) for text in truth.values()]
        result |= asdict(text_scores(truths, [comparable(readings[file]) for file in truth], reader.alphabet))
    print(json.dumps(result))


if __name__ == "__main__":
    try:
        main()
    except synthdet.SynthdetError as error:
        sys.exit(f"Error: {error}")
