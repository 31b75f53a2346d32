"""The training loop.

Encoding an image with DINOv2 costs many times as much as training on its features. So the images are encoded in
chunks that fit in a cache of fixed size, and the heads make several passes over each chunk.
"""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

from synthdet.core.system.devices import chosen_device
from synthdet.detector.pytorch.checkpoint import Checkpoint
from synthdet.detector.pytorch.dinov2.feature_cache import Batch, FeatureCache, chunks_that_fit
from synthdet.detector.pytorch.dinov2.heads import crops_of
from synthdet.detector.pytorch.dinov2.losses import boxes_to_refine, dense_loss, refiner_loss
from synthdet.detector.pytorch.dinov2.mosaics import Mosaic, Mosaics
from synthdet.detector.pytorch.dinov2.network import Network, proposed_cells
from synthdet.detector.pytorch.precision import mixed_precision, training_precision
from synthdet.detector.trainer import Report, TrainingJob

PASSES = 6  # over each chunk
ENCODING_COST = 8  # in passes; for the progress bar

LEARNING_RATE, WEIGHT_DECAY, WARM_UP_SHARE, MOST_GRADIENT = 2.5e-3, 0.05, 0.05, 5
FEATURE_DROPOUT = 0.15
CONTRAST_JITTER, COLOUR_JITTER, BRIGHTNESS_JITTER = 0.25, 0.08, 0.07  # deviations, for the refiner's crops


class Training:
    """It trains the heads of `network` in place, and carries on from the file `checkpoint` if that exists."""

    def __init__(self, network: Network, job: TrainingJob, seed: int, checkpoint: Path) -> None:
        self._network, self._seed = network, seed
        self._device = chosen_device(job.settings.device)
        self._precision = training_precision(self._device)
        self._backbone = network.backbone.tuned_for(self._device, self._precision)
        self._heads = nn.ModuleList([network.head, network.refiner]).train()
        self._heads.to(self._device, memory_format=torch.channels_last)
        self._optimiser = torch.optim.AdamW(self._heads.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        self._checkpoint = Checkpoint(checkpoint, self._heads, self._optimiser)
        self._mosaics, self._batch = Mosaics(job, seed), int(job.schedule.batch or 1)
        self._rate_share = job.schedule.learning_rate_share
        self._chunks = chunks_that_fit(len(self._mosaics), job.schedule.imgsz)
        self._cache = FeatureCache(max(map(len, self._chunks)), job.schedule.imgsz)

    def run(self, report: Report) -> None:
        passes, first = PASSES * len(self._chunks), self._checkpoint.restore()
        work = (ENCODING_COST + PASSES) * len(self._mosaics)
        for current in range(first, passes):
            chunk, repeat = self._chunks[current // PASSES], current % PASSES
            work_before = (ENCODING_COST + PASSES) * chunk.start + repeat * len(chunk)
            if repeat == 0 or current == first:
                self._cache.clear()
                for mosaic in self._mosaics.part(chunk):
                    self._cache.add(mosaic, self._encoded(mosaic))
                    report((work_before + ENCODING_COST * len(self._cache)) / work)

            torch.manual_seed(hash((self._seed, current)))
            batches = torch.randperm(len(chunk)).tensor_split(math.ceil(len(chunk) / self._batch))
            for step, indices in enumerate(batches, 1):
                share_of_run = (current + (step - 0.5) / len(batches)) / passes
                batch = self._cache.batch(indices.tolist(), self._device, self._precision)
                self._step(batch, self._rate_share * _learning_rate(share_of_run))
                report((work_before + len(chunk) * (ENCODING_COST + step / len(batches))) / work)
            self._checkpoint.save(current + 1)

    def _encoded(self, mosaic: Mosaic) -> Tensor:
        image = torch.from_numpy(mosaic.rgb).to(self._device).permute(2, 0, 1) / 255
        return self._backbone(image[None])[0]

    def _step(self, batch: Batch, learning_rate: float) -> None:
        self._optimiser.zero_grad()
        self._loss(batch).backward()
        for part in self._heads:
            nn.utils.clip_grad_norm_(part.parameters(), MOST_GRADIENT, foreach=self._device.type != "mps")
        self._optimiser.param_groups[0]["lr"] = learning_rate
        self._optimiser.step()

    def _loss(self, batch: Batch) -> Tensor:
        features, truths = batch.features, batch.truths
        features *= nn.functional.dropout(torch.ones_like(features[:, :1, :1]), FEATURE_DROPOUT)
        with mixed_precision(self._device, self._precision):
            dense = self._network.head(features)
        with torch.no_grad():
            cells = proposed_cells(dense, peaks_first=True)[..., None]  # the refiner needs to see background too
            proposals, scores = dense.boxes.take_along_dim(cells, 1), dense.logits.take_along_dim(cells, 1).amax(2)
            boxes = torch.stack(list(map(boxes_to_refine, proposals, scores.sigmoid(), truths)))
            crops = crops_of(batch.images, boxes) / 255
        with mixed_precision(self._device, self._precision):
            logits, offsets = self._network.refiner(_jittered(crops), dense.features, boxes)
        return dense_loss(dense, truths) + refiner_loss(logits, offsets, boxes, truths)


def _learning_rate(share: float) -> float:
    """It rises at first, and then falls in a straight line to zero at the end of the run."""
    return LEARNING_RATE * min(share / WARM_UP_SHARE, (1 - share) / (1 - WARM_UP_SHARE))


def _jittered(crops: Tensor) -> Tensor:
    colour, level = torch.empty_like(crops[:, :, :1, :1]), torch.empty_like(crops[:, :1, :1, :1])
    gain = 1 + CONTRAST_JITTER * torch.randn_like(level) + COLOUR_JITTER * torch.randn_like(colour)
    return (crops - 0.5) * gain + 0.5 + BRIGHTNESS_JITTER * torch.randn_like(level)
