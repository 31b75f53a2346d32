"""The training loop.

Encoding an image with DINOv2 costs many times as much as training on its features. So the images are encoded in
chunks that fit in a cache of fixed size, and the heads make several passes over each chunk.
"""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from pickle import UnpicklingError
from typing import NamedTuple

import torch
from torch import Tensor, nn

from synthdet.core.errors import SynthdetError
from synthdet.detector.pytorch.backbone import CHANNELS
from synthdet.detector.pytorch.description import PATCH
from synthdet.detector.pytorch.devices import chosen_device, training_precision
from synthdet.detector.pytorch.heads import crops_of
from synthdet.detector.pytorch.losses import Truth, boxes_to_refine, dense_loss, refiner_loss
from synthdet.detector.pytorch.mosaics import Mosaic, Mosaics
from synthdet.detector.pytorch.network import Network, proposed_cells
from synthdet.detector.trainer import Report, TrainingJob

CACHE_BYTES = 2_100_000_000  # which holds a default run in one chunk
PASSES = 6  # over each chunk
ENCODING_COST = 8  # in passes; for the progress bar

LEARNING_RATE, WEIGHT_DECAY, WARM_UP_SHARE, MOST_GRADIENT = 2.5e-3, 0.05, 0.05, 5
FEATURE_DROPOUT = 0.15
CONTRAST_JITTER, COLOUR_JITTER, BRIGHTNESS_JITTER = 0.25, 0.08, 0.07  # deviations, for the refiner's crops


class Encoded(NamedTuple):
    rgb: Tensor
    """H x W x 3, uint8."""
    features: Tensor
    truth: Truth


class Training:
    """It trains the heads of `network` in place, and carries on from the file `checkpoint` if that exists."""

    def __init__(self, network: Network, job: TrainingJob, seed: int, checkpoint: Path) -> None:
        self._network, self._seed, self._checkpoint = network, seed, checkpoint
        self._device = chosen_device(job.settings.device)
        self._precision = training_precision(self._device)
        self._backbone = network.backbone.tuned_for(self._device, self._precision)
        self._heads = nn.ModuleList([network.head, network.refiner]).train()
        self._heads.to(self._device, memory_format=torch.channels_last)
        self._optimiser = torch.optim.AdamW(self._heads.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        self._mosaics, self._batch = Mosaics(job, seed), int(job.schedule.batch or 1)
        self._side = job.schedule.imgsz
        self._chunks = _chunks(len(self._mosaics), self._side)

    def run(self, report: Report) -> None:
        passes, done = PASSES * len(self._chunks), self._restore()
        work = (ENCODING_COST + PASSES) * len(self._mosaics)
        # Two blocks, which go back to the system afterwards as thousands of small ones would not.
        room, side = max(map(len, self._chunks)), self._side
        pixel_store = torch.empty(room, side, side, 3, dtype=torch.uint8)
        feature_store = torch.empty(room, side // PATCH, side // PATCH, CHANNELS, dtype=torch.bfloat16)
        for number, chunk in list(enumerate(self._chunks))[done // PASSES :]:
            passes_done = max(done - number * PASSES, 0)
            work_done = (ENCODING_COST + PASSES) * chunk.start + passes_done * len(chunk)
            cache = []
            for mosaic, rgb, features in zip(self._mosaics.part(chunk), pixel_store, feature_store, strict=False):
                cache.append(self._encode(mosaic, rgb, features))
                work_done += ENCODING_COST
                report(work_done / work)
            for current in range(number * PASSES + passes_done, (number + 1) * PASSES):
                torch.manual_seed(hash((self._seed, current)))
                for share, batch in self._batches(cache):
                    self._step(batch, _learning_rate((current + share) / passes))
                    work_done += len(batch)
                    report(work_done / work)
                self._save(current + 1)

    def _encode(self, mosaic: Mosaic, rgb: Tensor, features: Tensor) -> Encoded:
        """Fill `rgb` and `features`."""
        pixels, *truth = map(torch.from_numpy, mosaic)
        rgb.copy_(pixels)
        features.copy_(self._backbone(self._as_images(rgb[None]) / 255)[0])
        return Encoded(rgb, features, Truth(*truth))

    def _batches(self, cache: Sequence[Encoded]) -> Iterator[tuple[float, list[Encoded]]]:
        """In random order, each with the share of the pass that is done halfway through it."""
        batches = torch.randperm(len(cache)).tensor_split(math.ceil(len(cache) / self._batch))
        for number, indices in enumerate(batches):
            yield (number + 0.5) / len(batches), [cache[index] for index in indices.tolist()]

    def _step(self, batch: Sequence[Encoded], learning_rate: float) -> None:
        self._optimiser.zero_grad()
        self._loss(batch).backward()
        for part in self._heads:
            nn.utils.clip_grad_norm_(part.parameters(), MOST_GRADIENT, foreach=self._device.type != "mps")
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.step()

    def _loss(self, batch: Sequence[Encoded]) -> Tensor:
        features = torch.stack([each.features for each in batch]).to(self._device, self._precision)
        features *= nn.functional.dropout(torch.ones_like(features[:, :1, :1]), FEATURE_DROPOUT)
        truths = [Truth(*(tensor.to(self._device) for tensor in each.truth)) for each in batch]
        with self._mixed_precision():
            dense = self._network.head(features)
        with torch.no_grad():
            cells = proposed_cells(dense)[..., None]
            proposals, scores = dense.boxes.take_along_dim(cells, 1), dense.logits.take_along_dim(cells, 1).amax(2)
            boxes = torch.stack(list(map(boxes_to_refine, proposals, scores.sigmoid(), truths)))
            crops = crops_of(self._as_images(torch.stack([each.rgb for each in batch])), boxes) / 255
        with self._mixed_precision():
            logits, offsets = self._network.refiner(_jittered(crops), dense.features, boxes)
        return dense_loss(dense, truths) + refiner_loss(logits, offsets, boxes, truths)

    def _as_images(self, rgb: Tensor) -> Tensor:
        return rgb.to(self._device).float().permute(0, 3, 1, 2)

    def _mixed_precision(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, enabled=self._precision == torch.bfloat16)

    def _save(self, passes: int) -> None:
        partial = self._checkpoint.with_suffix(".partial")
        state = {"passes": passes, "heads": self._heads.state_dict(), "optimiser": self._optimiser.state_dict()}
        with partial.open("wb") as stream:
            torch.save(state, stream)
        partial.replace(self._checkpoint)

    def _restore(self) -> int:
        """Return the number of passes that are done."""
        if not self._checkpoint.exists():
            return 0
        try:
            state = torch.load(self._checkpoint, self._device, weights_only=True)
            self._heads.load_state_dict(state["heads"])
            self._optimiser.load_state_dict(state["optimiser"])
        except (RuntimeError, UnpicklingError, EOFError, KeyError):
            raise SynthdetError(f"{self._checkpoint} is damaged. Delete it, and the run will begin again.") from None
        return int(state["passes"])


def _chunks(images: int, side: int) -> list[range]:
    """As few as fit in the cache, and of equal length."""
    bytes_each = 3 * side**2 + torch.bfloat16.itemsize * CHANNELS * (side // PATCH) ** 2
    count = min(images, math.ceil(images * bytes_each / CACHE_BYTES))
    return [range(number * images // count, (number + 1) * images // count) for number in range(count)]


def _learning_rate(share: float) -> float:
    """It rises at first, and then falls in a straight line to zero at the end of the run."""
    return LEARNING_RATE * min(share / WARM_UP_SHARE, (1 - share) / (1 - WARM_UP_SHARE))


def _jittered(crops: Tensor) -> Tensor:
    colour, level = torch.empty_like(crops[:, :, :1, :1]), torch.empty_like(crops[:, :1, :1, :1])
    gain = 1 + CONTRAST_JITTER * torch.randn_like(level) + COLOUR_JITTER * torch.randn_like(colour)
    return (crops - 0.5) * gain + 0.5 + BRIGHTNESS_JITTER * torch.randn_like(level)
