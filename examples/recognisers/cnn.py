"""A reader for lines of one fixed length, with a head for each position, trained straight from synthdet.Generator.

python cnn.py --config ../chinese-plate.yaml --length 7 plate.jpg

It borrows the convolutions and the augmentation of `synthdet train --model reader`, which reads any length.
"""

import argparse
import math
import random

import cv2
import numpy as np
import torch
from torch import nn

import synthdet
from synthdet.detector.inference.reader import shrunk
from synthdet.detector.pytorch.reader.augmentation import augmented
from synthdet.detector.pytorch.reader.network import FEATURES, Columns

SIZE, COLUMNS = (128, 32), 32
FRESH, REPLAYED = 14, 50  # in each batch; making an image costs more than learning from it


class FixedLength(nn.Module):
    """Each position has a head, which learns where along the line to look."""

    def __init__(self, alphabet, length):
        super().__init__()
        self.alphabet, self.columns = alphabet, Columns(SIZE, rows=1)
        self.context = nn.Sequential(nn.Conv1d(FEATURES, 64, 5, padding=2), nn.ReLU(), nn.Flatten())
        self.places = nn.Linear(64 * COLUMNS, length * COLUMNS)
        self.heads = nn.ModuleList(nn.Linear(FEATURES, len(alphabet)) for _ in range(length))
        self.register_buffer("spread", -((torch.linspace(4, 27, length)[:, None] - torch.arange(COLUMNS)) ** 2) / 8)

    def forward(self, images):
        columns = self.columns(images)
        shifts = self.places(self.context(columns.transpose(1, 2))).unflatten(1, (-1, COLUMNS))
        seen = (self.spread + shifts / 4).softmax(2) @ columns
        return torch.stack([head(seen[:, place]) for place, head in enumerate(self.heads)], 1)

    def loss(self, images, texts):
        numbers = torch.tensor([self.alphabet.index(letter) for text in texts for letter in text])
        return nn.functional.cross_entropy(self(images).flatten(0, 1), numbers)

    def read(self, pictures):
        """`pictures` are BGR arrays."""
        rows = self(batch_of(map(small_grey, pictures))).argmax(2).tolist()
        return ["".join(self.alphabet[number] for number in row) for row in rows]


def small_grey(bgr):
    return shrunk(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), SIZE)


def batch_of(images):
    return torch.from_numpy(np.array(list(images)))[:, None] / 255


def train(generator, length, steps):
    torch.manual_seed(0)
    reader = FixedLength([name for name in generator.classes if len(name) == 1], length)
    optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.05)
    memory, rng = [], random.Random(0)
    for step in range(steps):
        samples = [each for each in generator[step * FRESH : (step + 1) * FRESH] if each.annotation.objects]
        fresh = [(small_grey(each.bgr), each.annotation.objects[0].text) for each in samples]
        if any(len(text) != length for _, text in fresh):
            raise SystemExit(f"The recipe gives lines that do not have {length} characters.")
        memory += fresh
        images, texts = zip(*fresh, *rng.choices(memory, k=REPLAYED), strict=True)

        cosine = (1 + math.cos(math.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = 0.003 * min((step + 1) / 50, 1) * cosine
        loss = reader.loss(augmented(batch_of(images)), texts)
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(reader.parameters(), 2)
        optimiser.step()
        if step % 200 == 0:
            print(f"step {step} loss {loss.item():.3f}", flush=True)
    return reader.eval().requires_grad_(False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pictures", nargs="*", help="crops to read after training")
    parser.add_argument("--config", default="plates", help="a recipe of close crops")
    parser.add_argument("--length", type=int, required=True, help="of every line")
    parser.add_argument("--steps", type=int, default=2000)
    arguments = parser.parse_args()
    reader = train(synthdet.Generator(config=arguments.config), arguments.length, arguments.steps)
    for file in arguments.pictures:
        print(file, *reader.read([cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)]), sep="\t")
