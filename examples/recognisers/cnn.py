"""A small CNN that reads a close crop of one line, trained straight from synthdet.Generator with no files.

python cnn.py --minutes 10 plate.jpg                                     # any length: a recurrent layer and CTC
python cnn.py --config ../chinese-plate.yaml --length 7 plate.jpg        # one head for each position
"""

import argparse
import math
import random
from time import monotonic

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

import synthdet

WIDTH, HEIGHT, STEPS = 128, 32, 32
FRESH, REPLAYED, MEMORY = 14, 50, 120_000  # making an image costs about as much as learning from it


def convolution(inputs, outputs, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


class Reader(nn.Module):
    def __init__(self, alphabet):
        super().__init__()
        self.alphabet = alphabet
        self.features = nn.Sequential(
            *(convolution(4, 32), convolution(32, 32), convolution(32, 64, 2), convolution(64, 64)),
            *(convolution(64, 96, (2, 1)), convolution(96, 96)),
            *(nn.Conv2d(96, 192, (4, 1), bias=False), nn.BatchNorm2d(192), nn.ReLU(True)),
        ).to(memory_format=torch.channels_last)

    def columns(self, images):
        """Batch x STEPS x 192, from left to right."""
        spread, mean = torch.std_mean(images, (2, 3), keepdim=True)
        folded = functional.pixel_unshuffle(
            (images - mean) / (spread + 2), 2
        )  # a quarter of the work, and nothing lost
        return self.features(folded.contiguous(memory_format=torch.channels_last))[:, :, 0].transpose(1, 2)

    def numbers(self, texts):
        return torch.tensor([self.alphabet.index(letter) for text in texts for letter in text], dtype=torch.long)


class FixedLength(Reader):
    """Each position has a head, which learns where along the line to look."""

    def __init__(self, alphabet, length):
        super().__init__(alphabet)
        self.context = nn.Sequential(nn.Conv1d(192, 64, 5, padding=2), nn.ReLU(), nn.Flatten())
        self.places = nn.Linear(64 * STEPS, length * STEPS)
        self.heads = nn.ModuleList(nn.Linear(192, len(alphabet)) for _ in range(length))
        self.register_buffer("spread", -((torch.linspace(4, 27, length)[:, None] - torch.arange(STEPS)) ** 2) / 8)

    def forward(self, images):
        columns = self.columns(images)
        shifts = self.places(self.context(columns.transpose(1, 2))).unflatten(1, (-1, STEPS))
        seen = (self.spread + shifts / 4).softmax(2) @ columns
        return torch.stack([head(seen[:, place]) for place, head in enumerate(self.heads)], 1)

    def loss(self, scores, texts):
        return functional.cross_entropy(scores.flatten(0, 1), self.numbers(texts))

    def decode(self, scores):
        return ["".join(self.alphabet[number] for number in row) for row in scores.argmax(2).tolist()]


class AnyLength(Reader):
    """Each column names a character or the blank, which comes last."""

    def __init__(self, alphabet):
        super().__init__(alphabet)
        self.recurrent = nn.LSTM(192, 96, batch_first=True, bidirectional=True)
        self.head = nn.Linear(192, len(alphabet) + 1)

    def forward(self, images):
        columns = self.columns(images)
        return self.head(columns + self.recurrent(columns)[0])

    def loss(self, scores, texts):
        logs, lengths = scores.log_softmax(2).transpose(0, 1), [len(text) for text in texts]
        blank, steps = len(self.alphabet), [STEPS] * len(texts)
        return functional.ctc_loss(logs, self.numbers(texts), steps, lengths, blank, zero_infinity=True)

    def decode(self, scores):
        rows = (row.unique_consecutive().tolist() for row in scores.argmax(2))
        return ["".join(self.alphabet[number] for number in row if number < len(self.alphabet)) for row in rows]


def shrunk(bgr):
    return cv2.resize(cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def lesson(sample, alphabet):
    """The image, its text, and what each column should say: the character centred on it, or the blank."""
    carrier, *letters = sample.annotation.objects
    columns = np.full(STEPS, len(alphabet))
    for letter in letters:
        middle = letter.box.centre[0] / sample.annotation.width * STEPS
        columns[max(round(middle) - 1, 0) : round(middle) + 1] = -100  # too near to call; torch passes over these
        columns[int(middle)] = alphabet.index(letter.label)
    return shrunk(sample.bgr), carrier.text, columns


def batch_of(images):
    return torch.from_numpy(np.array(images)).float()[:, None]


def wobbled(images):
    """Slanted, and bent by up to a pixel or so: a replayed image is then new, and so is its typeface."""
    count = len(images)
    affine = torch.eye(2, 3) + (2 * torch.rand(count, 2, 3) - 1) * torch.tensor([[0.02, 0.04, 0.01], [0.1, 0.08, 0.06]])
    bends = (
        torch.randn(count, 2, 5, 20)
        * torch.rand(count, 1, 1, 1)
        * torch.tensor([1.3 / WIDTH, 1.7 / HEIGHT])[:, None, None]
    )
    bends = functional.interpolate(bends, (HEIGHT, WIDTH), mode="bilinear").permute(0, 2, 3, 1)
    grid = functional.affine_grid(affine, images.shape, align_corners=False) + bends
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def weathered(images):
    """With another tone curve, and blotches of dirt and light."""
    count = len(images)
    toned = 255 * (images / 255) ** (0.4 * torch.randn(count, 1, 1, 1)).exp()
    blotches = torch.randn(count, 1, 8, 24) * torch.rand(count, 1, 1, 1) ** 2
    return toned + 0.35 * toned.std((2, 3), keepdim=True) * functional.interpolate(
        blotches, (HEIGHT, WIDTH), mode="bilinear"
    )


def train(generator, minutes, length=None):
    torch.manual_seed(0)
    alphabet = [name for name in generator.classes if len(name) == 1]
    reader = FixedLength(alphabet, length) if length else AnyLength(alphabet)
    optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.05, fused=True)
    memory, rng, started, step = [], random.Random(0), monotonic(), 0
    while (progress := (monotonic() - started) / (60 * minutes)) < 1:
        samples = generator.samples(range(step * FRESH, (step + 1) * FRESH))
        fresh = [lesson(each, alphabet) for each in samples if each.annotation.objects]
        if length and any(len(text) != length for _, text, _ in fresh):
            raise SystemExit(f"The recipe gives lines that do not have {length} characters.")
        memory[(step * FRESH) % MEMORY : (step * FRESH) % MEMORY + len(fresh)] = fresh
        images, texts, columns = zip(*fresh, *rng.choices(memory, k=REPLAYED), strict=True)
        step += 1
        optimiser.param_groups[0]["lr"] = 0.003 * min(step / 50, 1) * (1 + math.cos(math.pi * progress)) / 2
        scores = reader(weathered(wobbled(batch_of(images))))
        loss = reader.loss(scores, texts)
        if not length:  # CTC takes long to find where the characters are, and the boxes tell it
            hint = functional.cross_entropy(scores.transpose(1, 2), torch.from_numpy(np.array(columns)))
            loss = loss + 4 * (1 - progress) * hint
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(reader.parameters(), 2)
        optimiser.step()
        if step % 200 == 1:
            print(f"{progress:4.0%} step {step} loss {loss.item():.3f}", flush=True)
    return reader.eval().requires_grad_(False)


def read(reader, pictures):
    """`pictures` are BGR arrays."""
    return reader.decode(reader(batch_of([shrunk(picture) for picture in pictures])))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pictures", nargs="*", help="crops to read after training")
    parser.add_argument("--config", default="plates", help="a recipe of close crops")
    parser.add_argument("--length", type=int, help="of every line; without it, any length is read")
    parser.add_argument("--minutes", type=float, default=10)
    arguments = parser.parse_args()
    generator = synthdet.Generator(recipe=arguments.config)
    reader = train(generator, arguments.minutes, arguments.length)
    unseen = [each for each in generator.samples(range(10**9, 10**9 + 200)) if each.annotation.objects]
    readings = zip(read(reader, [each.bgr for each in unseen]), unseen, strict=True)
    print(
        f"{np.mean([text == each.annotation.objects[0].text for text, each in readings]):.0%} of new lines read exactly"
    )
    for file in arguments.pictures:
        print(file, *read(reader, [cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_COLOR)]), sep="\t")
