"""The user's own labelled images: opening them for --real and --mix, and fitting their labels to a model."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

from synthdet.core.annotations import Annotation, Box, Object
from synthdet.core.errors import SynthdetError, UsageError, a_few, notice
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.truth import TRUTH, Transcripts, read_truth
from synthdet.detector.scoring.reading import is_character, transcript_of
from synthdet.detector.scoring.text import without_separators
from synthdet.formats.opening import ReadOptions, is_labelled, labelled_images, open_dataset
from synthdet.sources.held_out import training_part

SAMPLED_CROPS = 200
LEAST_WIDTH_OF_TEXT = 0.5

Real = Dataset | Transcripts
"""What `--real` gives: images with bounding boxes, or with their text."""


def open_real(folder: Path, read_options: ReadOptions, is_reader: bool) -> Real:
    if _has_truth(folder, is_reader):
        return read_truth(folder)
    dataset = open_dataset(folder, masks=False, **read_options)
    if any(each.confidence is not None for annotation in dataset.annotations() for each in annotation.objects):
        notice(f"The labels in {folder} have confidences, so a model made them. Score on them only once corrected.")
    return dataset


def open_mix(folder: Path, read_options: ReadOptions, is_reader: bool = False) -> Dataset:
    """The images of `folder` that may be trained on, which are all but those of its valid and test splits."""
    if _has_truth(folder, is_reader):
        if not is_reader:
            raise UsageError(f"--mix: {folder / TRUTH} gives text and no boxes, which only --model reader learns from.")
        dataset = read_truth(folder).as_dataset()
    else:
        dataset = labelled_images(folder, read_options, masks=False) or open_dataset(folder)  # which names the formats
    training = training_part(folder, "--mix", dataset)
    if not any(annotation.objects for annotation in training.annotations()):
        raise SynthdetError(f"--mix: the training images in {folder} have no box. Give it with --real instead.")
    return training


def _has_truth(folder: Path, is_reader: bool) -> bool:
    if (folder / TRUTH).is_file():
        return True
    if is_reader and not is_labelled(folder):
        raise SynthdetError(
            f"{folder} has no {TRUTH}. Put the crops in images/ there, and in {TRUTH} a file name, a tab and the text "
            "for each."
        )
    return False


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


def scorable_by(real: Real, classes: Sequence[str], owner: object, is_reader: bool) -> Real:
    """What a model with these classes can be scored on. `owner` is the model, or the dataset that it is trained on."""
    if is_reader and isinstance(real, Dataset):
        check_close_crops(real)
        return Transcripts.of(real, real.annotations())
    if isinstance(real, Transcripts):
        check_reads_text(classes, owner)
        return real
    return with_classes(real, classes)


def check_close_crops(dataset: Dataset) -> None:
    """Each image has one line at most, and most are filled by theirs."""
    sample = list(islice(dataset.annotations(), SAMPLED_CROPS))
    has_several = any(sum(bool(each.text) for each in annotation.objects) > 1 for annotation in sample)
    if has_several or median(map(_width_of_text, sample)) < LEAST_WIDTH_OF_TEXT:
        raise SynthdetError(
            f"The reader takes close crops of one plate or code each, and {dataset.root} does not hold such. "
            "Generate them with --config plates. To find text in a scene, train a detector."
        )


def _width_of_text(annotation: Annotation) -> float:
    """With its carrier, as a share of the image's."""
    if not transcript_of(annotation.objects):
        return 0
    lefts, _, rights, _ = zip(*(each.box for each in annotation.objects), strict=True)
    return float((max(rights) - min(lefts)) / annotation.width)


def with_transcripts(crops: Dataset, classes: Sequence[str]) -> Dataset:
    """For a reader with these classes to train on: each crop with its text, less the separators."""
    check_close_crops(crops)
    annotations = []
    for annotation in crops.annotations():
        text = without_separators(transcript_of(annotation.objects), classes)
        if unknown := sorted(set(text).difference(classes)):
            raise SynthdetError(
                f"--mix: {crops.images / annotation.image} says `{text}`, and the dataset has no {a_few(unknown)}. "
                "Correct the text, or add that to the pattern. Letter case counts."
            )
        line = Object(crops.classes[0], Box(0, 0, annotation.width, annotation.height), text=text)
        annotations.append(replace(annotation, objects=(line,) if text else ()))
    return replace(crops, annotations=lambda: annotations)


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
