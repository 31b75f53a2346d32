"""Self-training with `dinov2` as the teacher.

The teacher learns from the dataset, and labels the real images. Sprites are pasted on those, which keep their labels,
and a model learns from the result together with the dataset: the teacher itself, and then any other.
"""

import math
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from synthdet.core.errors import collected_notices, counted, notice
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import picture_size, read_rgb
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.crops import LEAST_CROPS_AN_IMAGE
from synthdet.detector.data.leaks import free_for_self_training
from synthdet.detector.detector import Detector
from synthdet.detector.inference.description import Description
from synthdet.detector.inference.scaling import resized, scaled_size
from synthdet.detector.models import TEACHER, is_plain_pytorch, open_trainer
from synthdet.detector.trainer import Settings, Trainer, TrainingJob
from synthdet.detector.training.planning import Plan, Planner, joined
from synthdet.detector.training.progress import ProgressBar
from synthdet.detector.training.self_training.images import copy_pictures
from synthdet.detector.training.self_training.pasting import (
    paste_on,
    recipe_for_pasting,
    recipe_for_round,
    refitted,
    write_backgrounds,
)
from synthdet.detector.training.self_training.pseudo_labels import candidates_in, pseudo_labels
from synthdet.sources.held_out import Division

TEACHERS = "teachers"  # in the run's folder, until the run has finished
ROUND_SHARE = 0.5  # of the length of the teacher's first run
ROUND_RATE = 0.4  # of its learning rate
PASTED_SHARE, REFITTED_SHARE = 0.55, 0.3  # of the training images
PASTED_AN_IMAGE = 2, 12  # the fewest and the most; with more, a model would learn a few scenes by heart
HEADROOM = 1.25  # a real image's long side over a model's, for cropping


class SelfTraining:
    """It checks and copies the images when it is made."""

    def __init__(self, planner: Planner, unlabelled: Division) -> None:
        self._planner, self._scratch = planner, planner.scratch
        self._recipe = recipe_for_pasting(planner.data.dataset)
        copies = copy_pictures(unlabelled.usable, self._scratch / "pictures")
        self.pictures = free_for_self_training(copies, unlabelled.held_out, planner.data, planner.mixed)

    def final_plan(self, trainer: Trainer, own: Plan) -> Plan:
        """Train the teachers, unless a stopped run has, and plan the last step. `own` is without the real images."""
        run, settings = own.job.run, own.job.settings
        is_own_teacher = is_plain_pytorch(settings.model)
        with open_trainer(TEACHER) as teaching:
            first = own if is_own_teacher else self._plan(teaching, _for_teacher(teaching, settings), run)
            teacher = _trained(teaching, first.job, run / TEACHERS / "0")
            further = replace(first.job.settings, model=str(teacher.resolve()))
            pasted = self._pasted(teacher, first, first.job, round_number=0)
            second = _shortened(self._plan(teaching, further, run, pasted), first.job)
            if is_own_teacher:
                return second
            teacher = _trained(teaching, second.job, run / TEACHERS / "1")
        return self._plan(trainer, settings, run, self._pasted(teacher, first, own.job, round_number=1))

    def _plan(self, trainer: Trainer, settings: Settings, run: Path, pasted: Dataset | None = None) -> Plan:
        with collected_notices():  # the run's own plan gave them
            return self._planner.plan(trainer, settings, run, pasted)

    def _pasted(self, weights: Path, taught_by: Plan, student: TrainingJob, round_number: int) -> Dataset:
        """Sprites on the real images, which have the labels of the teacher in `weights`.

        More go on made-up backgrounds. Those teach the real objects' sizes with boxes that are exact.
        """
        teacher = Detector(weights, device=taught_by.job.settings.device)
        read = partial(_read, [teacher.description, student.description])
        pictures = tqdm(self.pictures, "Labelling", unit="image", delay=2, leave=False, disable=None)
        labels = pseudo_labels([candidates_in(read(file), teacher, taught_by.profile.large_share) for file in pictures])
        found = counted(sum(len(each.confident) for each in labels), "object")
        notice(f"The teacher has labelled {found} in {counted(len(labels), 'unlabelled image')}.")
        if not any(each.confident for each in labels):
            notice(
                "So all that they show is taught as background. If your objects are in them, leave out --unlabelled."
            )

        work = self._scratch / f"round-{round_number}"
        real, own_count = work / "real", self._planner.data.train.count
        write_backgrounds(map(read, self.pictures), labels, real)
        fewest, most = (each * len(self.pictures) for each in PASTED_AN_IMAGE)
        count = int(np.clip(PASTED_SHARE * own_count, fewest, most))
        if student.description.tiling:  # each then gives several crops
            count = math.ceil(count / LEAST_CROPS_AN_IMAGE)
        recipe = recipe_for_round(self._recipe, real, student.description.imgsz, round_number)
        pasted = paste_on(real, recipe, count, work / "pasted")
        if not recipe.like or student.description.tiling:  # there are no sizes to fit
            return pasted
        return joined(pasted, refitted(recipe, math.ceil(REFITTED_SHARE * own_count), work / "refitted"))


def remove_teachers(run: Path) -> None:
    shutil.rmtree(run / TEACHERS, ignore_errors=True)


def _for_teacher(trainer: Trainer, student: Settings) -> Settings:
    """The student's other settings are in its own trainer's terms."""
    seed = {key: value for key, value in student.arguments.items() if key == "seed"}
    device = student.device and student.device.split(",")[0]
    return trainer.prepare(Settings(model=TEACHER, device=device, arguments=seed))


def _trained(trainer: Trainer, job: TrainingJob, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with ProgressBar("Training the teacher") as bar:
        return trainer.train(replace(job, run=folder), bar)


def _shortened(plan: Plan, first: TrainingJob) -> Plan:
    images = math.ceil(ROUND_SHARE * first.schedule.epochs * first.epoch_images)
    job = replace(plan.job, schedule=replace(first.schedule, image_limit=None))
    epochs = math.ceil(images / job.epoch_images)
    schedule = replace(
        first.schedule, epochs=epochs, image_limit=math.ceil(images / epochs), learning_rate_share=ROUND_RATE
    )
    return plan._replace(job=replace(job, schedule=schedule))


def _read(models: list[Description], file: Path) -> Pixels:
    """In RGB, and no larger than the models need."""
    size = picture_size(file)
    if not any(model.scale for model in models):
        size = scaled_size(size, min(max(size), HEADROOM * max(model.imgsz for model in models)))
    return resized(np.asarray(read_rgb(file, min(size))), size)
