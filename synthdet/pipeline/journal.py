"""Which training runs `auto` has begun and finished in its folder, so that it carries on and repeats none."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from synthdet.core.system.files import digest, replacing, walk
from synthdet.detector.training.train import Trained


class Entry(BaseModel):
    key: str
    """It changes with anything that the run depends on."""
    abandoned: set[str] = set()
    """The runs that were unfinished before this one began."""
    trained: Trained | None = None


class Journal:
    """An entry for each dataset's latest run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def entry(self, dataset: Path, key: str) -> Entry | None:
        """None unless that run has this key."""
        try:
            entry = Entry.model_validate_json(self._file(dataset).read_bytes())
        except (FileNotFoundError, ValidationError):
            return None
        return entry if entry.key == key else None

    def record(self, dataset: Path, entry: Entry) -> None:
        with replacing(self._file(dataset), self._folder) as stream:
            stream.write(json.dumps(entry.model_dump(mode="json")))

    def _file(self, dataset: Path) -> Path:
        return self._folder / f"{dataset.name}.json"


def key_of(command: str, fingerprint: str, places: Iterable[Path]) -> str:
    """Of a command, its dataset's fingerprint, and the other files that it reads."""
    files = [file for place in places for file in (walk(place) if place.is_dir() else [place]) if file.is_file()]
    return hashlib.sha256(ascii([command, fingerprint, *map(digest, files)]).encode()).hexdigest()
