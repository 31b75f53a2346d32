"""A dataset folder on disk. A range of images is done when its shard is renamed into place."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from synthdet.annotations import Annotation
from synthdet.compose.generator import image_name
from synthdet.errors import SynthdetError
from synthdet.files import DATASET_MARK, digest, replacing
from synthdet.run.manifest import FORMAT, Manifest

SHARD_IMAGES = 64


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.private = root / DATASET_MARK
        self.images = root / "createml"
        self.listing = self.images / "annotations.json"
        self.recipe_file = root / "recipe.yaml"
        self._manifest = self.private / "manifest.json"
        self._shards = self.private / "shards"

    def read_manifest(self) -> Manifest | None:
        if not self._manifest.exists():
            return None
        try:
            fields = json.loads(self._manifest.read_bytes())
            if fields["format"] > FORMAT:
                raise SynthdetError(f"{self.root} was written by a later synthdet. Upgrade synthdet to open it.")
            return Manifest(**fields)
        except (ValueError, TypeError, KeyError):
            raise SynthdetError(f"{self._manifest} is damaged. Generate into another folder with --out.") from None

    def write_manifest(self, manifest: Manifest) -> None:
        with replacing(self._manifest, self.private) as stream:
            json.dump(asdict(manifest), stream, indent=1)
        self._shards.mkdir(exist_ok=True)
        self.images.mkdir(exist_ok=True)

    def is_edited(self, manifest: Manifest) -> bool:
        """Whether someone changed the labels after the run."""
        is_changed = self.listing.exists() and digest(self.listing) != manifest.listing
        return bool(manifest.listing and (is_changed or self.corrections()))

    def corrections(self) -> list[str]:
        """Label files that a tool such as labelImg has saved beside single images."""
        if not self.images.exists():
            return []
        with os.scandir(self.images) as entries:
            return [entry.path for entry in entries if re.fullmatch(r"\d{8}\.json", entry.name)]

    def write_shard(self, indices: range, annotations: Iterable[Annotation], image_bytes: int) -> None:
        """Its name holds the images' size, which shows without reading it whether one was lost, cut or changed."""
        shard = self._shards / f"{indices.start:09d}-{indices.stop:09d}-{image_bytes}.jsonl"
        with replacing(shard, self._shards) as stream:
            stream.writelines(f"{annotation.to_json()}\n" for annotation in annotations)

    def annotations(self) -> Iterator[Annotation]:
        for indices, file in self._done().items():
            lines = file.read_bytes().splitlines()
            try:
                shard = [Annotation.from_json(line) for line, _ in zip(lines, indices, strict=True)]
            except (ValueError, TypeError, KeyError):
                raise SynthdetError(f"{file} is damaged. Delete it, and generate again.") from None
            yield from shard

    def image_files(self, manifest: Manifest, indices: range) -> Iterator[str]:
        """Those of these images that exist. Plain strings, as there may be millions."""
        paths = (f"{self.images}{os.sep}{image_name(index, manifest.recipe['format'])}" for index in indices)
        return filter(os.path.exists, paths)

    def missing(self, manifest: Manifest) -> list[range]:
        """The ranges that have no shard, or whose images are not as they were written."""
        gaps, start = [], 0
        for done, shard in [*self._done().items(), (range(manifest.count, manifest.count), None)]:
            gaps += [range(at, min(at + SHARD_IMAGES, done.start)) for at in range(start, done.start, SHARD_IMAGES)]
            if shard and not shard.stem.endswith(f"-{sum(map(os.path.getsize, self.image_files(manifest, done)))}"):
                gaps.append(done)
            start = done.stop
        return gaps

    def clear(self, manifest: Manifest, ranges: Iterable[range]) -> None:
        """Take these ranges back. Images are unlinked, not overwritten, since exports hold hard links to them."""
        done = self._done()
        for indices in ranges:
            if indices in done:
                done.pop(indices).unlink()
            for file in self.image_files(manifest, indices):
                Path(file).unlink()

    def clear_all(self, manifest: Manifest) -> None:
        self.clear(manifest, [*self._done(), range(manifest.count)])
        for partial in self._shards.glob("*.partial"):
            partial.unlink()

    def _done(self) -> dict[range, Path]:
        names = ((re.fullmatch(r"(\d+)-(\d+)-\d+", file.stem), file) for file in sorted(self._shards.glob("*.jsonl")))
        return {range(int(name[1]), int(name[2])): file for name, file in names if name}
