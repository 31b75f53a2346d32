"""`auto`: extract, generate, train, score and export."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, Unpack

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, counted, notice
from synthdet.core.system.extras import require
from synthdet.core.system.files import AUTO_DATASET, AUTO_MARK, StrPath, absolute, is_empty, sole_writer
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.split import has_latest_split, settled_splits
from synthdet.dataset.store import Store
from synthdet.detector.evaluation import Evaluation, evaluate
from synthdet.detector.evaluation_page import PAGE
from synthdet.detector.exporting import export
from synthdet.detector.models import is_plain_pytorch
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.training.runs import unfinished_runs
from synthdet.detector.training.streaming import RecipeAndTrainOptions, divided_options
from synthdet.detector.training.train import Trained, ready_to_train, train
from synthdet.extraction.extracting import extract
from synthdet.formats.opening import ReadOptions, holds_labels, is_labelled, open_dataset
from synthdet.formats.write.coco import to_coco
from synthdet.pipeline.choices import MODEL, kind_of, recipe_options, text_choices
from synthdet.pipeline.commands import command_for
from synthdet.pipeline.journal import Entry, Journal, key_of
from synthdet.recipe import RecipeSource
from synthdet.run.generation import generate
from synthdet.run.resuming import DifferentDatasetError
from synthdet.show.page import report

Result = TypeVar("Result")

RECIPE_SUFFIXES = ".yaml", ".yml"
ENOUGH_TO_HOLD_OUT, SHARES = 20, "75/25"  # photos; a score on fewer than five would say nothing


@dataclass(frozen=True, kw_only=True)
class Built(Trained):
    onnx: Path
    page: Path
    """The evaluation on real images, or with none, the report on the dataset."""
    photos_alone: Scores | None
    """Of the same model, trained with no generated image, if `auto` held out some of the labelled photos."""


@checked
def auto(
    pictures: StrPath | None = None,
    out: StrPath = "auto",
    *,
    config: RecipeSource = None,
    **options: Unpack[RecipeAndTrainOptions],
) -> Built:
    """From sprites, photos of one object each, or labelled photos, to a detector in the folder `out`.

    With no `pictures`, `config` is a recipe for text. It takes the options of `generate` and of `train`.
    The same call carries on after a stop or a change to the sprites.
    """
    return Builder(Path(out), notice).build(Path(pictures) if pictures else None, config, options)


class Builder:
    """`announce` gets each step's command as the step begins."""

    def __init__(self, out: Path, announce: Callable[[str], None]) -> None:
        self._out, self._announce = out, announce
        self._journal = Journal(out / AUTO_MARK)
        self._dataset = out / AUTO_DATASET

    def build(self, pictures: Path | None, config: RecipeSource, options: RecipeAndTrainOptions) -> Built:
        for_recipe, for_training = divided_options(options)
        config = for_recipe.pop("recipe", None) or config
        recipe, training = _without_none(for_recipe), _without_none(for_training)
        if pictures and pictures.suffix in RECIPE_SUFFIXES and not config and not is_labelled(pictures):
            pictures, config = None, pictures
        kind = kind_of(pictures, config, recipe)
        if kind == "text":
            training["model"], recipe = text_choices(config, recipe, training.get("model"))
        training.setdefault("model", MODEL)
        self._check_out(pictures)
        if not is_plain_pytorch(training["model"]):
            require("onnx")

        with ready_to_train(self._dataset, "detect", **training), sole_writer(self._out / AUTO_MARK):
            read_options = {key: value for key, value in training.items() if key in ReadOptions.__annotations__}
            sprites, split = pictures, None
            if pictures and kind == "labelled" and "real" not in training:
                split = self._held_out(pictures, read_options)
            if split:
                pictures, training["real"] = split, split / "valid"
                # The read options describe the labels as they came, and not their copy.
                training = {key: value for key, value in training.items() if key not in read_options}
                read_options = {}
            if pictures:
                sprites = pictures if kind == "sprites" else self._extracted(pictures, read_options)
                recipe = recipe_options(config, recipe, pictures if kind == "labelled" else None)
            self._generate(sprites, recipe)
            trained = self._trained(self._dataset, training)
            return Built(
                **vars(trained),
                onnx=self._exported(trained.weights),
                page=trained.real.folder / PAGE if isinstance(trained.real, Evaluation) else self._reported(),
                photos_alone=self._photos_alone(split, training) if split else None,
            )

    def _check_out(self, pictures: Path | None) -> None:
        out = self._out
        if out.exists() and not (out.is_dir() and ((out / AUTO_MARK).is_dir() or is_empty(out))):
            raise SynthdetError(f"{out} is not empty, and `auto` did not write it. Choose another folder with --out.")
        if pictures and absolute(out).is_relative_to(absolute(pictures)):
            raise UsageError(f"{out} is inside {pictures}. Choose a folder apart from it with --out.")

    def _held_out(self, labelled: Path, read_options: dict[str, Any]) -> Path | None:
        """A copy of the photos in their splits, if they have a valid split or are enough for one."""
        dataset = open_dataset(labelled, masks=False, **read_options) if holds_labels(labelled) else None
        splits = set(settled_splits(dataset).values()) if dataset else set()
        if not (dataset and ("valid" in splits or dataset.count >= ENOUGH_TO_HOLD_OUT)):
            notice(f"No photo is held out to score on: that takes a whole dataset of {ENOUGH_TO_HOLD_OUT} or more.")
            return None
        copy = self._out / "photos"
        metadata = read_metadata(copy)
        if metadata and metadata.fingerprint == dataset.fingerprint and has_latest_split(copy, dataset):
            return copy
        shares = {} if splits & {"valid", "test"} else {"split": SHARES}  # which would divide a split afresh
        return self._step(to_coco, labelled, out=copy, **shares, **read_options).folder

    def _extracted(self, photos: Path, read_options: dict[str, Any]) -> Path:
        made = self._step(extract, photos, out=self._out / "sprites", **read_options)
        sprites = counted(sum(map(len, made.sprites.values())), "sprite")
        notice(f"{made.contact_sheet} shows the {sprites}. If one is wrong, delete it, and run the same command again.")
        return made.folder

    def _generate(self, sprites: Path | None, options: dict[str, Any]) -> None:
        try:
            self._step(generate, sprites, **options, out=self._dataset)
        except DifferentDatasetError:
            store = Store(self._dataset)
            manifest = store.read_manifest()
            if manifest and store.is_edited(manifest):
                raise SynthdetError(
                    f"The labels in {store.root} have been edited, and generating would undo that. "
                    "Train on it with `synthdet train`, or choose another --out."
                ) from None
            notice(f"The sprites or the options have changed, so {self._dataset} is made afresh.")
            self._step(generate, sprites, **options, out=self._dataset, overwrite=True)

    def _trained(self, dataset: Path, options: dict[str, Any]) -> Trained:
        command = command_for("train", [dataset], options)
        places = [Path(options[key]) for key in ("real", "mix", "unlabelled", "model") if key in options]
        key = key_of(command, open_dataset(dataset, masks=False).fingerprint, places)
        entry = self._journal.entry(dataset, key)
        if entry and entry.trained and entry.trained.weights.is_file():
            self._announce(f"{command}  # done already")
            if entry.trained.diagnosis:
                notice(entry.trained.diagnosis)
            return entry.trained
        if not entry or entry.trained:
            entry = Entry(key=key, abandoned=unfinished_runs(dataset))
            self._journal.record(dataset, entry)
        trained = self._step(train, dataset, **options, resume=bool(unfinished_runs(dataset) - entry.abandoned))
        self._journal.record(dataset, Entry(key=key, trained=trained))
        return trained

    def _exported(self, weights: Path) -> Path:
        file = weights.with_suffix(".onnx")
        return file if file.exists() else self._step(export, weights, format="onnx")

    def _reported(self) -> Path:
        return self._step(report, self._dataset).file

    def _photos_alone(self, split: Path, training: dict[str, Any]) -> Scores | None:
        options = {key: value for key, value in training.items() if key not in ("real", "unlabelled", "mix")}
        weights = self._trained(split, options).weights
        made = self._step(evaluate, weights, real=split / "valid", out=self._out / "photos-alone")
        return made.scores if isinstance(made, Evaluation) else None

    def _step(self, function: Callable[..., Result], argument: Path | None, **options: Any) -> Result:
        self._announce(command_for(function.__name__.replace("_", "-"), [argument] if argument else [], options))
        return function(argument, **options)


def _without_none(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value is not None}
