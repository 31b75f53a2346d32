"""The boundary between synthdet and whatever trains a model. Only synthdet's own types cross it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from synthdet.core.errors import UsageError
from synthdet.dataset.dataset import Dataset
from synthdet.detector.data.crops import CropGenerator
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.schedule import DataProfile, Schedule
from synthdet.formats.write.yolo import Task
from synthdet.generator import Generator
from synthdet.show.stats import TRAINING_SIDE

READER = "reader"
STREAM_START = 2**40  # far beyond the validation images, which are a stream's first
UNFINISHED = "unfinished.json"  # in a run's folder, until the run has finished
ExportFormat = Literal["coreml", "onnx"]
Report = Callable[[float], None]
"""Takes the share of the run that is done, from 0 to 1."""


@dataclass(frozen=True)
class Settings:
    """What the user chose for a training run. None leaves the choice open."""

    model: str | None = None
    task: Task = "detect"
    epochs: int | None = None
    imgsz: int | None = None
    batch: float | None = None
    device: str | None = None
    name: str = "train"
    """The name of the run's folder."""
    arguments: Mapping[str, object] = field(default_factory=dict)
    """Any other arguments, in the trainer's own terms."""
    is_reader: bool = False
    """Set by the trainer, if the model gives the text of a close crop in place of boxes."""

    def __post_init__(self) -> None:
        if Path(self.name).name != self.name or self.name in ("", ".."):
            raise UsageError(
                f"name={self.name}: give the name of one folder, which is then made in the dataset's runs/."
            )


@dataclass(frozen=True)
class Stream:
    """Training images that are generated as they are needed, and are new in every epoch."""

    generator: Generator | CropGenerator
    epoch_images: int

    def index(self, turn: int, seed: int) -> int:
        """In the generator, of the image that a run with this seed sees at this turn."""
        return STREAM_START * (1 + seed) + turn


@dataclass(frozen=True)
class Mix:
    """Real images to train on beside the dataset's."""

    dataset: Dataset
    share: float
    """Their share of each epoch. If they are too few for that, they are repeated."""


@dataclass(frozen=True)
class TrainingJob:
    run: Path
    """The folder to train in. If it holds a checkpoint, training carries on from there."""
    settings: Settings
    schedule: Schedule
    dataset: Dataset
    """The whole of it, with the classes to learn."""
    train: Dataset | Stream
    valid: Dataset
    description: Description
    """How the trained model is to be used. The trainer adds what depends on the model, and saves it in the weights."""
    is_derived: bool = False
    """Whether `train` and `valid` are not the dataset's own splits: crops of those, or with pasted images."""
    mirror: bool = False
    """Whether augmentation may flip the images."""
    mix: Mix | None = None

    @property
    def epoch_images(self) -> int:
        """How many of `train` an epoch shows."""
        images = self.train.epoch_images if isinstance(self.train, Stream) else self.train.count
        return min(images, self.schedule.image_limit or images)


@dataclass(frozen=True)
class ExportJob:
    weights: Path
    description: Description
    input_size: Size
    format: ExportFormat
    target: Path
    """In an empty folder, which the trainer may use."""


class Trainer(Protocol):
    def prepare(self, settings: Settings) -> Settings:
        """Check the settings, fetch the model if it is a named one, and return them complete."""

    def usual_imgsz(self, settings: Settings) -> int:
        return TRAINING_SIDE

    def schedule(self, settings: Settings, data: DataProfile) -> Schedule: ...

    def train(self, job: TrainingJob, report: Report) -> Path:
        """Return the weights. A job that is finished already takes no time."""

    def describe(self, weights: Path) -> Description: ...

    def set_threshold(self, weights: Path, threshold: float) -> None: ...

    def export(self, job: ExportJob) -> None: ...
