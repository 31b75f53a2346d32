"""Keeping the images that a detector is scored on out of its training.

An image is recognised under any name. Where its twin is at hand, so is a resized or recompressed copy.
"""

from dataclasses import replace
from pathlib import Path

from synthdet.core.errors import SynthdetError, a_few, counted, notice
from synthdet.core.imaging.duplicates import find_copies
from synthdet.core.system.files import DATASET_MARK, EXTRACT_MARK, digest
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.real import Real, image_files
from synthdet.detector.data.splits import RealSources, TrainingData
from synthdet.extraction.store.record import Record
from synthdet.sources.sprites.class_names import extracted_home

SET_ASIDE = "Running `synthdet extract` again sets aside the sprites of held-out photos."
MODEL_LABELLED = "model-labelled"  # the folder of the run that they end up in
MIXED = f"{DATASET_MARK}/mixed"  # in a run's folder: the digests of the images of --mix


class LeakError(SynthdetError):
    """An image to be scored on is also trained on."""


def check_not_among(real: Real, files: list[Path], flag: str) -> None:
    """`files` are the pictures or videos that `flag` brings to training."""
    _refuse(find_copies(image_files(real), files), flag, "Keep each image in one of the two.")


def check_not_trained_on(real: Real, data: TrainingData) -> None:
    """Not among the training images, nor among the photos that those were made from."""
    dataset, scored = data.dataset, image_files(real)
    if real.images.resolve().is_relative_to(dataset.images.resolve()):
        raise SynthdetError(f"--real {real.root} is among the training images. Move it out of {dataset.root}.")
    # A generated dataset may be vast, so only exact copies of its images are looked for.
    find = _exact_copies if data.sources else find_copies
    _refuse(find(scored, image_files(data.train)), f"the train split of {dataset.root}", "Score on other images.")
    if data.sources:
        _check_not_in_sources(scored, data.sources, dataset.root)


def record_mix(mix: Dataset, run: Path) -> None:
    (run / MIXED).write_text("\n".join(map(digest, image_files(mix))))


def notice_if_trained_on(real: Real, model: Path) -> None:
    """For weights that still lie in DATASET/runs/RUN/weights. Scoring on training images may be meant."""
    folders = model.resolve().parents
    if len(folders) <= 3 or folders[2].name != "runs":
        return
    run, root, scored = folders[1], folders[3], image_files(real)
    try:
        sources = RealSources.of(root)
        if sources:
            _check_not_in_sources(scored, sources, root)
        self_trained = [file for file in run.glob(f"{MODEL_LABELLED}/*") if file.suffix in (".jpg", ".png")]
        check_not_among(real, self_trained, "the run's --unlabelled")
        if (run / MIXED).is_file():
            mixed = set((run / MIXED).read_text().split())
            copies = {file: file for file in scored if digest(file) in mixed}
            _refuse(copies, "the run's --mix", "Score on other images.")
    except LeakError as error:
        notice(str(error))


def _check_not_in_sources(scored: list[Path], sources: RealSources, root: Path) -> None:
    origin = sources.origin
    digests = {file: digest(file) for file in scored}
    fix = "Score on other images, or take these out and generate the dataset again."
    pasted_on = {file: file for file in scored if digests[file] in origin["digests"]}
    _refuse(pasted_on or find_copies(scored, _backgrounds(sources)), f"the backgrounds of {root}", fix)
    if origin["sprites"]:
        record = Record(extracted_home(Path(origin["sprites"])) / EXTRACT_MARK)
        cut_from = record.photos_of(origin.get("sprite_digests"))
        copies = {file: file for file in scored if digests[file] in cut_from}
        _refuse(copies, f"the photos that {origin['sprites']} was cut from", f"{fix} {SET_ASIDE}")


def without_held_out(mix: Dataset, data: TrainingData) -> Dataset:
    """`mix` less the images that the dataset validates or tests on, or has as the backgrounds of such images."""
    copies = find_copies(image_files(mix), _held_out_by(data))
    if not copies:
        return mix
    kept = [each for each in mix.annotations() if mix.images / each.image not in copies]
    if not kept:
        raise SynthdetError(f"--mix {mix.root}: {data.dataset.root} holds out all of its images. Leave out --mix.")
    notice(f"--mix leaves out {counted(len(copies), 'image')} that {data.dataset.root} validates or tests on.")
    return replace(mix, annotations=lambda: kept, count=len(kept))


def free_for_self_training(
    pictures: list[Path], held_out: list[Path], data: TrainingData, mix: Dataset | None
) -> list[Path]:
    """`pictures` less copies of the `held_out`, of what the dataset holds out, and of what `mix` has or holds out."""
    taken = held_out + _held_out_by(data)
    if mix:
        taken += [*image_files(mix), *mix.held_out]
    copies = find_copies(pictures, taken)
    if len(copies) == len(pictures):
        raise SynthdetError("--unlabelled: all of its images are held out, or are in --mix already. Leave it out.")
    if copies:
        notice(f"--unlabelled leaves out {counted(len(copies), 'image')} that are held out, or are in --mix already.")
    return [file for file in pictures if file not in copies]


def _held_out_by(data: TrainingData) -> list[Path]:
    """The real images that the dataset validates or tests on, or has as the backgrounds of such images."""
    if data.dataset.is_generated:
        return _held_out_backgrounds(data)
    return image_files(data.valid) + image_files(data.test)


def _refuse(copies: dict[Path, Path], where: str, fix: str) -> None:
    if copies:
        names = [str(file) if file == twin else f"{file} (as {twin})" for file, twin in copies.items()]
        raise LeakError(f"In both --real and {where}: {a_few(names)}. A score on training images means nothing. {fix}")


def _backgrounds(sources: RealSources) -> list[Path]:
    """With those that have been held out since the dataset was generated."""
    if not sources.backgrounds:
        return []
    division = sources.backgrounds.division
    return division.usable + [file for file in division.held_out if digest(file) in sources.origin["digests"]]


def _held_out_backgrounds(data: TrainingData) -> list[Path]:
    if not (data.sources and data.sources.backgrounds):
        return []
    groups = {each.group for part in (data.valid, data.test) for each in part.annotations()}
    return [file for file, group in data.sources.backgrounds.groups.items() if group in groups]


def _exact_copies(scored: list[Path], trained: list[Path]) -> dict[Path, Path]:
    sizes = {file.stat().st_size for file in scored}
    suspects = {digest(file): file for file in trained if file.stat().st_size in sizes}
    digests = {file: digest(file) for file in scored}
    return {file: suspects[content] for file, content in digests.items() if content in suspects}
