"""Self-training: one training run, which pauses to label the real images and paste on them again.

In the first round they have no labels. The pasted objects outnumber the real ones, so the model still learns to detect
those, while it learns that the scenery is background. That makes its pseudo-labels precise enough for the later rounds.
"""

import math
import shutil
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from synthdet.core.annotations import Annotation, Box
from synthdet.core.arrays import Pixels
from synthdet.core.decode import picture_size, read_bgr
from synthdet.core.errors import counted, notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.inference.detector import Detector
from synthdet.detector.leaks import free_for_self_training
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.scoring.scores import USUAL_THRESHOLD
from synthdet.detector.self_training.images import MODEL_LABELLED, copy_pictures
from synthdet.detector.self_training.model_labels import write_model_labelled
from synthdet.detector.self_training.pasting import paste_on, recipe_for_pasting, write_backgrounds
from synthdet.detector.self_training.pseudo_labels import (
    Fused,
    PseudoLabels,
    detect_at_scales,
    pseudo_labels,
    threshold_from,
)
from synthdet.detector.trainer import PausingTrainer, Report, Trainer, TrainingJob
from synthdet.detector.training_data import TrainingData
from synthdet.sources.held_out import Division

PAUSES = 3 / 8, 5 / 8, 3 / 4  # as shares of the epochs
PASTED_SHARE = 0.5  # of each epoch
# Fewer real images than this get a smaller share, or the model would learn those few scenes by heart.
IMAGES_FOR_FULL_SHARE, FEWEST_PASTED = 80, 64
CALIBRATION_IMAGES = 64  # of the valid split, on which the confidence threshold is chosen
HEADROOM = 1.25  # a real image's long side over the canvas's, for cropping and for the largest test-time scale


class SelfTraining:
    """It checks and copies the images when it is made, and keeps all its files in `scratch`."""

    def __init__(
        self, trainer: Trainer, job: TrainingJob, data: TrainingData, unlabelled: Division, scratch: Path
    ) -> None:
        assert isinstance(trainer, PausingTrainer)
        self._trainer, self._job, self._scratch = trainer, job, scratch
        self._recipe = recipe_for_pasting(data.dataset)
        copies = copy_pictures(unlabelled.usable, scratch / "pictures")
        self._pictures = free_for_self_training(copies, unlabelled.held_out, data, job.mix.dataset if job.mix else None)

    def train(self, report: Report) -> Path:
        """Run the rounds that are left. A round needs only the latest checkpoint, so a stopped one starts afresh."""
        epochs = self._job.schedule.epochs
        pauses = sorted({math.ceil(epochs * share) for share in PAUSES} - {epochs})
        for number, pause in enumerate(pauses):
            if self._trainer.progress(self._job).epochs < pause:
                self._trainer.train_until(self._job_for(number), report, pause)
        weights = self._trainer.train(self._job_for(len(pauses)), report)
        if not (target := self._job.run / MODEL_LABELLED).exists():  # one that is there may hold corrections
            annotations = map(self._annotation, self._pictures, self._detect_in_pictures(weights))
            write_model_labelled(self._pictures[0].parent, annotations, target)
        return weights

    def _job_for(self, number: int) -> TrainingJob:
        """The job with that round's pasted images, which take the place of as many of the dataset's."""
        epoch_images = self._job.epoch_images
        full = math.ceil(epoch_images * PASTED_SHARE)
        count = min(full, max(FEWEST_PASTED, full * len(self._pictures) // IMAGES_FOR_FULL_SHARE))
        schedule = replace(self._job.schedule, image_limit=max(1, epoch_images - count), round_number=number)
        return replace(self._job, schedule=schedule, pasted=self._pasted(number, count))

    def _pasted(self, number: int, count: int) -> Dataset:
        work = self._scratch / "round"
        shutil.rmtree(work, ignore_errors=True)
        model = self._trainer.progress(self._job).checkpoint if number else None
        labels = [PseudoLabels()] * len(self._pictures)
        if model:
            labels = pseudo_labels(self._detect_in_pictures(model), self._threshold(model))
        annotations = write_backgrounds(map(self._read, self._pictures), labels, work / "backgrounds")
        images = counted(len(annotations), "unlabelled image")
        found = counted(sum(len(each.objects) for each in annotations), "object")
        notice(f"Pasting on {images}, with pseudo-labels for {found}." if model else f"Pasting on {images}.")
        return paste_on(work / "backgrounds", annotations, self._recipe, count, number, work / "pasted")

    def _annotation(self, file: Path, found: list[Fused]) -> Annotation:
        """With the boxes at the picture's full size."""
        size = picture_size(file)
        scale = np.tile(np.divide(size, self._working_size(file)), 2)
        objects = [
            each._replace(box=Box(*np.multiply(each.box, scale).tolist()))
            for each, _ in found
            if confidence_of(each) >= USUAL_THRESHOLD
        ]
        return Annotation(file.name, *size, tuple(objects))

    def _detect_in_pictures(self, model: Path) -> list[list[Fused]]:
        pictures = tqdm(self._pictures, "Labelling", unit="image", delay=2, leave=False, disable=None)
        return self._detect(model, map(self._read, pictures))

    def _threshold(self, model: Path) -> float:
        valid = self._job.valid
        sample = list(islice(valid.annotations(), CALIBRATION_IMAGES))
        detections = self._detect(model, (read_bgr(valid.images / each.image) for each in sample))
        return threshold_from(zip((each.objects for each in sample), detections, strict=True))

    def _detect(self, model: Path, images: Iterable[Pixels]) -> list[list[Fused]]:
        return list(detect_at_scales(Detector(model, device=self._job.settings.device), images))

    def _read(self, file: Path) -> Pixels:
        size = self._working_size(file)
        return cv2.resize(read_bgr(file, max(size)), size, interpolation=cv2.INTER_AREA)

    def _working_size(self, file: Path) -> list[int]:
        """No larger than training needs."""
        size = picture_size(file)
        scale = min(1, HEADROOM * max(self._job.schedule.imgsz, *self._recipe.size) / max(size))
        return [max(1, round(length * scale)) for length in size]
