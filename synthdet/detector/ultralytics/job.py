"""A training job as the child process gets it, with its images on disk.

Ultralytics builds its trainer itself, and again in the process of each GPU, from its own arguments alone. So the job is
in a file, which the environment names.
"""

import os
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from synthdet.detector.inference.description import Description
from synthdet.detector.schedule import Schedule
from synthdet.detector.trainer import Settings, Stream

VARIABLE = "SYNTHDET_TRAINING_JOB"


@dataclass(frozen=True)
class ChildJob:
    run: Path
    settings: Settings
    schedule: Schedule
    data_yaml: Path
    stream: Stream | None
    mirror: bool
    description: Description
    progress_file: Path
    """Gets a line after each batch: the share of the run that is done."""

    def make_current(self) -> None:
        file = self.progress_file.with_name("job")
        file.write_bytes(pickle.dumps(self))
        os.environ[VARIABLE] = str(file)

    @classmethod
    def current(cls) -> Self:
        job: Self = pickle.loads(Path(os.environ[VARIABLE]).read_bytes())
        return job
