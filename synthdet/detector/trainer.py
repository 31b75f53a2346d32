"""The boundary between synthdet and the library that trains and runs models. Only synthdet's own types cross it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from synthdet.compose.generator import Generator
from synthdet.core.annotations import Object
from synthdet.core.arrays import Pixels
from synthdet.dataset.dataset import Dataset
from synthdet.detector.scoring.scores import Scores
from synthdet.formats.yolo import Task

ExportFormat = Literal["coreml", "onnx"]
Detections = tuple[Object, ...]
"""Those of one image, each with its confidence."""
DEFAULT_CONFIDENCE = 0.25


@dataclass(frozen=True)
class ModelInfo:
    task: str
    """One of synthdet's tasks, or another that the library knows, such as classify."""
    classes: tuple[str, ...]
    is_mobilenet: bool = False
    fixed_imgsz: int | None = None
    """The only image size that it takes, if it is an exported model."""


@dataclass(frozen=True)
class Settings:
    """What the user chose for a training run. None leaves the choice open."""

    model: str | None = None
    epochs: int | None = None
    imgsz: int | None = None
    batch: float | None = None
    device: str | None = None
    name: str = "train"
    """The name of the run's folder."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    """Any other arguments, in the library's own terms."""


@dataclass(frozen=True)
class Schedule:
    """How long a run is, and how large its images are."""

    epochs: int
    imgsz: int
    batch: float | None = None
    image_limit: int | None = None
    """Train on at most this many of the dataset's images, or of a stream's in each epoch."""
    round_number: int = 0
    """Under such a limit, each round of self-training takes other images of the dataset."""


@dataclass(frozen=True)
class Stream:
    """Training images that are generated as they are needed, and are new in every epoch."""

    generator: Generator
    epoch_images: int


@dataclass(frozen=True)
class Mix:
    """Real images to train on beside the export's."""

    dataset: Dataset
    share: float
    """Their share of each epoch. If they are too few for that, they are repeated."""


@dataclass(frozen=True)
class TrainingJob:
    run: Path
    """The folder to train in. If it holds a checkpoint, training carries on from there."""
    settings: Settings
    schedule: Schedule
    export: Path
    """A YOLO export. With a stream, all of it is for validation."""
    classes: tuple[str, ...]
    mirror: bool = False
    """Whether augmentation may flip the images."""
    close_crop: tuple[int, int] | None = None
    """The canvas, if every image is a close crop. Real crops are then stretched to it, as their proportions vary."""
    mix: Mix | None = None
    pasted: Dataset | None = None
    """Images of sprites on real backgrounds, which every epoch shows once."""
    stream: Stream | None = None
    not_for_validation: frozenset[str] = frozenset()
    """The file names of those images of the export that show what the stream trains on."""


@dataclass(frozen=True)
class Progress:
    epochs: int
    """How many are finished."""
    checkpoint: Path | None


@dataclass(frozen=True)
class TrainingResult:
    weights: Path
    validation: Scores


@dataclass(frozen=True)
class Inference:
    """How to run a trained model. None means the size that it was trained at, and the best device there is."""

    imgsz: int | None = None
    device: str | None = None
    confidence: float = DEFAULT_CONFIDENCE
    multi_label: bool = False
    """Whether a box is given once for each class that reaches the confidence, and not only for the likeliest."""


@dataclass(frozen=True)
class Validation:
    scores: Scores
    detections: list[Detections]
    """For each image of the dataset, those that reach the confidence."""


class Trainer(Protocol):
    def prepare(self, settings: Settings, task: Task) -> Settings:
        """Check the settings, fetch the model if it is a named one, and return them complete."""

    def describe(self, model: str | Path) -> ModelInfo: ...

    def train(self, job: TrainingJob) -> TrainingResult: ...

    def train_until(self, job: TrainingJob, epochs: int) -> None:
        """Pause once so many epochs are finished. The run may then carry on with other images."""

    def progress(self, job: TrainingJob) -> Progress: ...

    def validate(self, model: Path, dataset: Dataset, inference: Inference) -> Validation:
        """Score the model's bounding boxes. The dataset has the model's classes, in the model's order."""

    def predict(self, model: Path, images: Iterable[Pixels], inference: Inference) -> Iterator[Detections]:
        """For each BGR image in turn. It reads a batch or two ahead."""

    def export(self, model: Path, format: ExportFormat, target: Path, imgsz: int | None) -> None: ...


_open_trainer: ContextVar[Trainer] = ContextVar("open_trainer")


@contextmanager
def open_trainer() -> Iterator[Trainer]:
    """The one place that picks the trainer. It takes seconds to start, so one that is open already is used again."""
    from synthdet.detector.ultralytics.client import ultralytics_trainer  # which imports this module

    if already_open := _open_trainer.get(None):
        yield already_open
        return
    with ultralytics_trainer() as trainer:
        token = _open_trainer.set(trainer)
        try:
            yield trainer
        finally:
            _open_trainer.reset(token)
