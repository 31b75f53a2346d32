"""Train each recogniser on the fonts in fonts.txt less three families, and read clean lines set in those three.

The test lines are drawn by Pillow, with none of synthdet's code. O and 0 are kept apart.
"""

import argparse
import random
import re
import shutil
import string
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein
from read_text import plate_fonts

import synthdet

sys.path.append(str(Path(__file__).parents[1] / "examples/recognisers"))
import cnn
from features import features, read_crops
from lvq import LVQ, fitted
from maxent import MaxEnt

UNSEEN = "OSP-DIN|RG2014|OCRB"
CHARACTERS, PATTERN, LINES = string.digits + string.ascii_uppercase, "[A-Z]{2}-[0-9]{3,5}", 400
# Print, not weathered plates: the `plates` preset without its clutter, and with a gentler camera.
TIDY = dict.fromkeys(("text.emblems", "text.bands", "text.small_print", "text.pictures", "camera.low_resolution"), 0)
TIDY |= {"text.width": "0.6:1.3", "appearance": "off", "camera.defocus.strength": 0.6, "camera.motion": 0}


def printed(text, font, tracking=5):
    """Black on white, spaced so that no two characters touch, with a margin of a fifth of the height."""
    face, sheet, x = ImageFont.truetype(font, 48), Image.new("L", (60 * len(text) + 60, 120)), 30
    for letter in text:
        ImageDraw.Draw(sheet).text((x, 30), letter, 255, face)
        x += face.getlength(letter) + tracking
    ink = np.asarray(sheet.crop(sheet.getbbox()))
    return 255 - np.pad(ink, len(ink) // 5 * (len(text) > 1))


def write_lines(folder, fonts, digits=(3, 5)):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rng, truth = random.Random(0), {}
    for number in range(LINES):
        letters, figures = rng.choices(string.ascii_uppercase, k=2), rng.choices(string.digits, k=rng.randint(*digits))
        cv2.imwrite(
            file := folder / f"images/{number}.png", printed([*letters, "-", *figures], fonts[number % len(fonts)])
        )
        truth[file] = "".join(letters + figures)
    (folder / "truth.tsv").write_text("".join(f"{file.name}\t{text}\n" for file, text in truth.items()))
    return truth


def show(name, truth, read):
    faults = [Levenshtein.distance(text, read(file)) for file, text in truth.items()]
    right = 1 - sum(faults) / sum(map(len, truth.values()))
    print(f"{name}: {faults.count(0) / len(faults):.1%} of lines exact, {right:.1%} of characters right", flush=True)


def classic(work, seen, unseen, minutes):
    synthdet.generate(
        out=work / "glyphs", config="glyphs", fonts=seen, count=600, size="480x480", object_size="0.06:0.14"
    )
    training = read_crops(synthdet.to_crops(work / "glyphs", size=20, margin=0.1, grey=True).folder, "train")
    vectors = np.array([features(fitted(printed(letter, font), 255)) for font in unseen for letter in CHARACTERS])
    print("maxent:", MaxEnt().fit(*training).score(vectors, list(CHARACTERS) * len(unseen)), flush=True)
    model, rng, pages = LVQ(*training), random.Random(0), {}
    for number, font in enumerate(unseen):  # every character equally often, as for maxent
        cv2.imwrite(file := work / f"{number}.png", printed(text := "".join(rng.sample(CHARACTERS, 36)), font))
        pages[file] = text
    for name, truth in (("lvq, the alphabet", pages), ("lvq", write_lines(work / "lines", unseen))):
        show(name, truth, lambda file: "".join(model.read(cv2.imread(file, cv2.IMREAD_GRAYSCALE))))


def ctc(work, seen, unseen, minutes):
    reader = cnn.train(synthdet.Generator(config="plates", fonts=seen, pattern=PATTERN, settings=TIDY), minutes)
    show("cnn with ctc", write_lines(work / "lines", unseen), lambda file: cnn.read(reader, [cv2.imread(file)])[0])


def heads(work, seen, unseen, minutes):
    recipe = synthdet.load_recipe("plates", fonts=seen, pattern="[A-Z]{2}-[0-9]{4}", settings=TIDY)
    reader, truth = cnn.train(synthdet.Generator(config=recipe), minutes, 6), write_lines(work / "six", unseen, (4, 4))
    show("cnn with heads", truth, lambda file: cnn.read(reader, [cv2.imread(file)])[0])


def detector(work, seen, unseen, minutes):
    short_run = {"nbs": 32, "warmup_epochs": 0.5, "optimizer": "AdamW", "lr0": 0.003, "warmup_bias_lr": 0, "cls": 2}
    recipe = {"config": "plates", "fonts": seen, "pattern": PATTERN, "settings": TIDY, "count": 4000}
    arguments = short_run | {"scale": 0.15, "translate": 0.03, "plots": False}
    weights = synthdet.train_stream(
        out=work / "detector", model="yolo11n.yaml", epochs=10, batch=32, arguments=arguments, **recipe
    ).weights
    write_lines(work / "lines", unseen)
    print("detector:", synthdet.evaluate(weights, work / "lines", work / "evaluation").scores, flush=True)


def tesseract(work, seen, unseen, minutes):
    def read(file):
        command = ["tesseract", file, "-", "--psm", "7", "-c", f"tessedit_char_whitelist={CHARACTERS}-"]
        return re.sub(r"\W", "", subprocess.run(command, capture_output=True, text=True, check=True).stdout)

    if shutil.which("tesseract"):
        show("tesseract", write_lines(work / "lines", unseen), read)


def main():
    readers = {each.__name__: each for each in (classic, ctc, heads, detector, tesseract)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the datasets and weights")
    parser.add_argument("--readers", nargs="+", choices=readers, default=readers)
    parser.add_argument("--minutes", type=float, default=4, help="for each CNN")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    fonts = [file for members in plate_fonts().values() for file in members]
    unseen = [file for file in fonts if re.match(UNSEEN, file.name)]
    for name in arguments.readers:
        readers[name](arguments.work, [file for file in fonts if file not in unseen], unseen, arguments.minutes)


if __name__ == "__main__":
    main()
