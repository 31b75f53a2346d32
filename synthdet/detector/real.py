"""The user's own labelled images: opening them for --real and --mix, and matching their classes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from synthdet.core.annotations import Annotation
from synthdet.core.errors import SynthdetError, a_few, notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.scoring.reading import is_character
from synthdet.detector.truth import TRUTH, Transcripts, read_truth
from synthdet.formats.opening import ReadOptions, labelled_images, open_dataset
from synthdet.sources.held_out import training_part

Real = Dataset | Transcripts
"""What `--real` gives: images with bounding boxes, or with their text."""


def open_real(folder: Path, read_options: ReadOptions) -> Real:
    if (folder / TRUTH).is_file():
        return read_truth(folder)
    dataset = open_dataset(folder, masks=False, **read_options)
    if any(each.confidence is not None for annotation in dataset.annotations() for each in annotation.objects):
        notice(f"The labels in {folder} have confidences, so a model made them. Score on them only once corrected.")
    return dataset


def open_mix(folder: Path, read_options: ReadOptions) -> Dataset:
    """The images of `folder` that may be trained on, which are all but those of its valid and test splits."""
    dataset = labelled_images(folder, read_options, masks=False) or open_dataset(folder)  # which names the formats
    training = training_part(folder, "--mix", dataset)
    if not any(annotation.objects for annotation in training.annotations()):
        raise SynthdetError(f"--mix: the training images in {folder} have no box. Give it with --real instead.")
    return training


def check_scorable(real: Real, task: str) -> None:
    tasks = ("detect", "segment", "obb") if isinstance(real, Transcripts) else ("detect", "segment")
    if task not in tasks:
        raise SynthdetError(
            f"Real images are scored on upright bounding boxes, which {task} models do not give. Use a detect model."
        )


def check_reads_text(classes: Collection[str], owner: object) -> None:
    """`owner` is the model, or the dataset that it is to be trained on."""
    if not any(map(is_character, classes)):
        raise SynthdetError(
            f"{owner} has no characters to read text with: its classes are {a_few(classes)}. "
            "Train a model on --chars or --pattern."
        )


def scorable_by(real: Real, classes: Sequence[str], owner: object) -> Real:
    """What a model with these classes can be scored on. `owner` is the model, or the dataset that it is trained on."""
    if isinstance(real, Transcripts):
        check_reads_text(classes, owner)
        return real
    return with_classes(real, classes)


def with_classes(real: Dataset, classes: Sequence[str]) -> Dataset:
    """`real` with only the objects of these classes, which are matched by name."""
    present = {each.label for annotation in real.annotations() for each in annotation.objects}
    if not present.intersection(classes):
        raise SynthdetError(
            f"{real.root} has the classes {a_few(sorted(present), 10)}, and the detector has {a_few(classes, 10)}. "
            "They are matched by name: rename one set, or give the names with --classes FILE."
        )
    if unknown := sorted(present.difference(classes)):
        notice(f"The detector has no class named {a_few(unknown, 10)}, so those boxes in {real.root} are left out.")

    def annotations() -> Iterator[Annotation]:
        for annotation in real.annotations():
            yield replace(annotation, objects=tuple(each for each in annotation.objects if each.label not in unknown))

    return replace(real, annotations=annotations, classes=tuple(classes))


def image_files(real: Real) -> list[Path]:
    if isinstance(real, Transcripts):
        return list(real.texts)
    return [real.images / annotation.image for annotation in real.annotations()]


def check_outside(target: Path, images: Path) -> None:
    if target.resolve().is_relative_to(images.resolve()):
        raise SynthdetError(f"{target} is inside {images}, where synthdet writes nothing. Keep the two apart.")
