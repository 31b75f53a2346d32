"""The training loop.

Generating a crop costs about as much as learning from it. So the crops are held in memory, a chunk at a time, and
the network makes several passes over each chunk, with other augmentation in each.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from synthdet.core.sampling import picked
from synthdet.core.system.devices import chosen_device
from synthdet.detector.pytorch.checkpoint import Checkpoint
from synthdet.detector.pytorch.precision import mixed_precision, training_precision
from synthdet.detector.pytorch.reader.augmentation import augmented
from synthdet.detector.pytorch.reader.examples import NO_HINT, Examples, examples_of
from synthdet.detector.pytorch.reader.network import Network
from synthdet.detector.trainer import Report, Stream, TrainingJob
from synthdet.generator import Generator

PASSES = 4  # over each chunk
CHUNK_IMAGES = 20_000
GRACE_SECONDS = 90  # by which a run may fall behind its time limit, as it does while a chunk is loaded
LEARNING_RATE, WEIGHT_DECAY, WARM_UP_STEPS, MOST_GRADIENT = 3e-3, 0.05, 50, 2
HINT_WEIGHT = 4  # at first; it falls to nothing


class Training:
    """It trains `network` in place, and carries on from the file `checkpoint` if that exists."""

    def __init__(self, network: Network, job: TrainingJob, seed: int, checkpoint: Path) -> None:
        self._job, self._seed, self._description = job, seed, network.description
        self._device = chosen_device(job.settings.device)
        self._precision = training_precision(self._device)
        self._network = network.train().to(self._device, memory_format=torch.channels_last)
        self._optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        self._checkpoint = Checkpoint(checkpoint, network, self._optimiser)
        self._images = job.schedule.epochs * job.epoch_images
        self._paced_seconds = job.schedule.seconds - GRACE_SECONDS
        batch = int(job.schedule.batch or 1)
        self._mixed_batch = min(math.ceil(batch * job.mix.share), batch - 1) if job.mix else 0
        self._own_batch = batch - self._mixed_batch

    def run(self, report: Report) -> None:
        """The learning rate follows the steps, or on a slow machine the clock, so that it always ends at zero."""
        chunks = np.array_split(np.arange(self._images), math.ceil(self._images / CHUNK_IMAGES))
        passes, first = PASSES * len(chunks), self._checkpoint.restore()
        mixed, started = self._mixed_examples(), monotonic()
        for current in range(first, passes):
            if current % PASSES == 0 or current == first:
                examples = self._examples(chunks[current // PASSES].tolist())
            torch.manual_seed(hash((self._seed, current)))
            steps = math.ceil(len(chunks[0]) / self._own_batch)
            for step, batch in enumerate(self._batches(examples, mixed, steps), current * steps + 1):
                by_clock = first / passes + (monotonic() - started - GRACE_SECONDS) / self._paced_seconds
                share_of_run = max((step - 0.5) / (passes * steps), by_clock)
                if share_of_run >= 1:
                    return
                self._step(batch, step, share_of_run)
                report(share_of_run)
            self._checkpoint.save(current + 1)

    def _batches(self, own: Examples, mixed: Examples | None, count: int) -> Iterator[list[Tensor]]:
        for indices in torch.randperm(len(own.images)).tensor_split(count):
            if not len(indices):
                return
            parts = [_rows(own, indices)]
            if mixed:
                parts.append(_rows(mixed, torch.randint(len(mixed.images), (self._mixed_batch,))))
            yield [torch.cat(columns) for columns in zip(*parts, strict=True)]

    def _examples(self, turns: list[int]) -> Examples:
        """A dataset is gone through in one random order, again and again."""
        train = self._job.train
        if isinstance(train, Stream):
            assert isinstance(train.generator, Generator)
            return examples_of(self._description, train.generator, [train.index(turn, self._seed) for turn in turns])
        order = np.random.default_rng(self._seed).permutation(train.count)
        annotations = picked(train.annotations(), order.take(turns, mode="wrap").tolist())
        return examples_of(self._description, train.images, annotations)

    def _mixed_examples(self) -> Examples | None:
        mix = self._job.mix
        return examples_of(self._description, mix.dataset.images, list(mix.dataset.annotations())) if mix else None

    def _step(self, batch: list[Tensor], step: int, share_of_run: float) -> None:
        images, texts, lengths, hints = batch
        images = augmented(images.to(self._device)[:, None] / 255)
        with mixed_precision(self._device, self._precision):
            scores = self._network(images).cpu()  # Apple's GPUs have no CTC loss
        _, steps, classes = scores.shape
        all_steps = torch.full((len(scores),), steps)
        ctc = functional.ctc_loss(
            scores.transpose(0, 1), texts.long(), all_steps, lengths.long(), blank=classes - 1, zero_infinity=True
        )
        hinted = functional.nll_loss(scores.transpose(1, 2), hints.long(), ignore_index=NO_HINT, reduction="sum")
        hinted = hinted / (hints != NO_HINT).sum().clamp(min=1)

        self._optimiser.zero_grad()
        (ctc + HINT_WEIGHT * (1 - share_of_run) * hinted).backward()
        nn.utils.clip_grad_norm_(self._network.parameters(), MOST_GRADIENT)
        cosine = (1 + math.cos(math.pi * share_of_run)) / 2
        self._optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(step / WARM_UP_STEPS, 1) * cosine
        self._optimiser.step()


def _rows(examples: Examples, indices: Tensor) -> list[Tensor]:
    return [torch.from_numpy(column[indices.numpy()]) for column in examples]
