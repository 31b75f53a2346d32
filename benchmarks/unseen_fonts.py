"""Train the reader with three families of fonts held out, and read plates that are set in those three.

    unseen_fonts.py WORK [--rows 1 2]

It needs the fonts that docs/how-to-text.md lists. O and 0 count as one. With two rows, one reader learns both kinds of
plate, and is scored on each.
"""

import argparse
import re
from pathlib import Path

import synthdet
from synthdet.core.imaging.fonts import installed_fonts
from synthdet.text.plates import plate_fonts

UNSEEN = "OSP-DIN|RG2014|OCRB"
PATTERNS = {1: "[A-Z0-9]{5,8}", 2: r"[A-Z0-9]{2,4}\n[A-Z0-9]{3,4}"}
PLATES = 2000


def share_read(reader, fonts, pattern):
    samples = synthdet.Generator(config="plates", fonts=fonts, pattern=pattern, seed=1)[:PLATES]
    pairs = [(reader(each.pixels).text, each.annotation.objects[0].text) for each in samples if each.annotation.objects]
    return sum(text.replace("O", "0") == truth.replace("O", "0") for text, truth in pairs) / len(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="a folder for the weights")
    parser.add_argument("--rows", nargs="+", type=int, choices=PATTERNS, default=[1])
    arguments = parser.parse_args()
    fonts = plate_fonts(installed_fonts())
    unseen = [file for file in fonts if re.match(UNSEEN, file.name)]
    seen = [file for file in fonts if file not in unseen]
    pattern = "|".join(PATTERNS[rows] for rows in arguments.rows)
    trained = synthdet.train_stream(out=arguments.work, config="plates", fonts=seen, pattern=pattern, model="reader")
    reader = synthdet.Detector(trained.weights)
    for rows in arguments.rows:
        print(f"Rows: {rows}. Read exactly: {share_read(reader, unseen, PATTERNS[rows]):.1%}")


if __name__ == "__main__":
    main()
