"""Learning vector quantisation: reads scanned lines, which it cuts into characters by projection profiles.

synthdet generate --config glyphs --per-class 10 --out glyphs
synthdet to-crops glyphs --size 20x20 --margin 0.1 --grey
python lvq.py glyphs/crops scan.png
"""

import argparse

import cv2
import numpy as np
from features import SIDE, features, read_crops

PROTOTYPES, EPOCHS, RATE = 12, 6, 0.05


class LVQ:
    def __init__(self, vectors, labels):
        """LVQ1: the nearest prototype moves towards a sample of its own class, and away from any other."""
        rng, labels = np.random.default_rng(0), np.array(labels)
        first = np.concatenate(
            [rng.permutation(np.flatnonzero(labels == each))[:PROTOTYPES] for each in np.unique(labels)]
        )
        self.prototypes, self.labels = vectors[first], labels[first]
        order = np.concatenate([rng.permutation(len(labels)) for _ in range(EPOCHS)])
        for sample, rate in zip(order, np.linspace(RATE, 0, len(order)), strict=True):
            nearest = self.nearest(vectors[sample])
            sign = 1 if self.labels[nearest] == labels[sample] else -1
            self.prototypes[nearest] += sign * rate * (vectors[sample] - self.prototypes[nearest])

    def nearest(self, vector):
        return ((self.prototypes - vector) ** 2).sum(axis=1).argmin()

    def read(self, grey):
        """One string for each line of dark writing on light paper."""
        ink = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
        lines = []
        for top, bottom in _runs(ink.any(axis=1)):
            crops = []
            for left, right in _runs(ink[top:bottom].any(axis=0)):
                rows = top + np.flatnonzero(ink[top:bottom, left:right].any(axis=1))
                if rows[-1] - rows[0] > 0.4 * (bottom - top):  # or it is a dash or a speck
                    crops.append(fitted(grey[rows[0] : rows[-1] + 1, left:right], int(np.median(grey))))
            lines.append("".join(self.labels[self.nearest(features(crop))] for crop in crops))
        return lines


def _runs(profile):
    return np.flatnonzero(np.diff(profile, prepend=False, append=False)).reshape(-1, 2)


def fitted(character, paper):
    """As to-crops fits it: centred in a square, with a margin of a tenth."""
    side = round(1.2 * max(character.shape))
    padding = [((side - length) // 2, (side - length + 1) // 2) for length in character.shape]
    return cv2.resize(np.pad(character, padding, constant_values=paper), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("crops")
    parser.add_argument("scans", nargs="+")
    arguments = parser.parse_args()
    model = LVQ(*read_crops(arguments.crops, "train"))
    for scan in arguments.scans:
        print(scan, *model.read(cv2.imdecode(np.fromfile(scan, np.uint8), cv2.IMREAD_GRAYSCALE)), sep="\t")
