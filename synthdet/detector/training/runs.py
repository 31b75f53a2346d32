"""The record that lets `--resume` carry on with a run. It lies in the run's folder until the run has finished."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from synthdet.core.errors import SynthdetError, UsageError
from synthdet.core.system.files import replacing
from synthdet.detector.trainer import UNFINISHED
from synthdet.detector.training.setup import TrainOptions

UNRECORDED_EPOCHS = 50  # synthdet 0.1 recorded the number only if it was given
PATH_OPTIONS = ("real", "mix", "unlabelled", "classes")


@dataclass(frozen=True)
class UnfinishedRun:
    folder: Path
    fingerprint: str
    """That of the dataset, when the run began."""
    options: TrainOptions
    epochs: int
    streamed_images: int | None
    """The length of an epoch, if the run trains on a stream."""

    def save(self) -> None:
        """Paths are made absolute, as the run may be resumed from another folder."""
        paths = {key: Path(str(path)).resolve() for key in PATH_OPTIONS if (path := self.options.get(key))}
        options = {**self.options, **paths, "fresh_images": self.streamed_images}
        with replacing(self.folder / UNFINISHED, self.folder) as stream:
            json.dump({"dataset": self.fingerprint, "epochs": self.epochs, "options": options}, stream, default=str)

    def finish(self) -> None:
        (self.folder / UNFINISHED).unlink()

    def options_with(self, given: TrainOptions) -> TrainOptions:
        """The options that the run began with, under any that are given now."""
        if given.get("epochs") not in (None, self.epochs):
            raise UsageError(
                "--resume keeps the run's own --epochs. For more, finish it, then give its weights with --model."
            )
        model, given_model = Path(str(self.options.get("model"))).name, given.get("model")
        if given_model and Path(given_model).name != model:
            raise UsageError(f"--resume keeps the run's own --model, {model}. Leave out one of the two.")
        changes = {key: value for key, value in given.items() if value and key != "epochs"}
        return cast(TrainOptions, {**self.options, **changes})


def unfinished_runs(root: Path) -> set[str]:
    return {file.parent.name for file in root.glob(f"runs/*/{UNFINISHED}")}


def latest_unfinished_run(root: Path) -> UnfinishedRun:
    files = list(root.glob(f"runs/*/{UNFINISHED}"))
    if not files:
        raise SynthdetError(
            f"{root / 'runs'} holds no unfinished run. To train finished weights further, give them with --model."
        )
    file = max(files, key=lambda file: file.stat().st_mtime)
    try:
        record = json.loads(file.read_bytes())
        options, fingerprint = record["options"], record["dataset"]
    except (ValueError, KeyError, TypeError):
        raise SynthdetError(f"{file} is damaged. Delete it, and start a new run without --resume.") from None
    streamed_images = options.pop("fresh_images", None)
    epochs = record.get("epochs") or options.get("epochs") or UNRECORDED_EPOCHS
    return UnfinishedRun(file.parent, fingerprint, options, epochs, streamed_images)
