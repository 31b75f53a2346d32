"""Self-training: one training run, which pauses to label the real images and paste on them again.

In the first round they have no labels. The pasted objects outnumber the real ones, so the model still learns to detect
those, while it learns that the scenery is background. That makes its pseudo-labels precise enough for the later rounds.
"""

import math
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from synthdet.core.annotations import Annotation, Box
from synthdet.core.arrays import Pixels
from synthdet.core.decode import picture_size, read_rgb
from synthdet.core.errors import counted, notice
from synthdet.core.scratch import ScratchFolder
from synthdet.detector.prediction import rounded
from synthdet.detector.scoring.matching import confidence_of
from synthdet.detector.self_training.images import copy_pictures
from synthdet.detector.self_training.pasting import paste_on, write_backgrounds
from synthdet.detector.self_training.pseudo_labels import PseudoLabels, pseudo_labels
from synthdet.detector.trainer import DEFAULT_CONFIDENCE, Trainer, TrainingJob, TrainingResult
from synthdet.formats.createml import write_createml
from synthdet.recipe import Recipe

ROUND_ENDS = 3 / 8, 5 / 8, 3 / 4  # as shares of the epochs; the last round ends with the run
PASTED_SHARE = 0.5  # of each epoch
MODEL_LABELLED = "model-labelled"
HEADROOM = 1.25  # a real image's long side over the canvas's, for cropping and for the largest of the test-time scales


@dataclass(frozen=True)
class SelfTraining:
    files: list[Path]
    """The pictures and videos."""
    recipe: Recipe
    """What to paste on them."""
    epoch_images: int
    """How many of the dataset's images an epoch would have without them."""


def self_train(trainer: Trainer, job: TrainingJob, plan: SelfTraining) -> TrainingResult:
    """Run the rounds that are left. A round needs only the latest checkpoint, so a stopped one just starts again."""
    epochs = job.schedule.epochs
    pauses = sorted({math.ceil(epochs * share) for share in ROUND_ENDS} - {epochs})
    with ScratchFolder() as scratch:
        rounds = _Rounds(trainer, job, plan, scratch)
        for number, pause in enumerate(pauses):
            if trainer.progress(job).epochs < pause:
                trainer.train_until(rounds.job_for(number), pause)
        result = trainer.train(rounds.job_for(len(pauses)))
        rounds.save_labels(result.weights)
    return result


class _Rounds:
    def __init__(self, trainer: Trainer, job: TrainingJob, plan: SelfTraining, scratch: Path) -> None:
        self._trainer, self._job, self._plan, self._scratch = trainer, job, plan, scratch
        self._folder = scratch / MODEL_LABELLED
        self._pictures = copy_pictures(plan.files, self._folder)

    def job_for(self, number: int) -> TrainingJob:
        """The job with that round's pasted images, which take the place of as many of the dataset's."""
        work = self._scratch / "round"
        shutil.rmtree(work, ignore_errors=True)
        model = self._trainer.progress(self._job).checkpoint if number else None
        annotations = write_backgrounds(self._labelled_by(model), work / "backgrounds")
        images = counted(len(annotations), "unlabelled image")
        found = counted(sum(len(each.objects) for each in annotations), "object")
        notice(f"Pasting on {images}" + (f", in which the model now finds {found}." if model else "."))

        count = math.ceil(self._plan.epoch_images * PASTED_SHARE)
        pasted = paste_on(work / "backgrounds", annotations, self._plan.recipe, count, number, work / "pasted")
        schedule = replace(self._job.schedule, image_limit=max(1, self._plan.epoch_images - count), subset=number)
        return replace(self._job, schedule=schedule, pasted=pasted)

    def save_labels(self, weights: Path) -> None:
        """Leave the images in the run as a CreateML dataset. One that is there may hold corrections, and stays."""
        target = self._job.run / MODEL_LABELLED
        if target.exists():
            return
        annotations = []
        for file, (pixels, labels) in zip(self._pictures, self._labelled_by(weights), strict=True):
            size = picture_size(file)
            scale = np.tile(np.divide(size, pixels.shape[1::-1]), 2)
            # For a person who corrects them, a wrong box is quicker to delete than a missing one is to draw.
            likely = [each for each in labels.confident + labels.doubtful if confidence_of(each) >= DEFAULT_CONFIDENCE]
            objects = [rounded(each._replace(box=Box(*(each.box * scale).tolist()))) for each in likely]
            annotations.append(Annotation(file.name, *size, tuple(objects)))
        with (self._folder / "annotations.json").open("w", newline="\n") as stream:
            write_createml(annotations, stream)
        partial = target.with_name(f".{MODEL_LABELLED}")  # the move may be a copy, which Ctrl-C could cut short
        shutil.rmtree(partial, ignore_errors=True)
        shutil.move(self._folder, partial)
        partial.rename(target)

    def _labelled_by(self, model: Path | None) -> Iterator[tuple[Pixels, PseudoLabels]]:
        imgsz, device = self._job.schedule.imgsz, self._job.settings.device
        side = round(HEADROOM * max(imgsz, *self._plan.recipe.size))
        for file in tqdm(self._pictures, "Labelling", unit="image", delay=2, leave=False, disable=None):
            picture = read_rgb(file, side)
            picture.thumbnail((side, side))
            pixels = np.asarray(picture)
            yield pixels, pseudo_labels(self._trainer, model, pixels, imgsz, device) if model else PseudoLabels([], [])
