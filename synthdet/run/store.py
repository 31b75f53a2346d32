"""A dataset folder on disk. A range of images is done when its shard is renamed into place."""

import json
import os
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
        """Whether someone changed annotations.json after the run, as a labelling tool would."""
        return bool(manifest.listing) and self.listing.exists() and digest(self.listing) != manifest.listing

    def write_shard(self, indices: range, annotations: Iterable[Annotation]) -> None:
        with replacing(self._shard(indices), self._shards) as stream:
            stream.writelines(f"{annotation.to_json()}\n" for annotation in annotations)

    def annotations(self) -> Iterator[Annotation]:
        for indices in self._done():
            lines = self._shard(indices).read_bytes().splitlines()
            try:
                shard = [Annotation.from_json(line) for line, _ in zip(lines, indices, strict=True)]
            except (ValueError, TypeError, KeyError):
                raise SynthdetError(f"{self._shard(indices)} is damaged. Delete it, and generate again.") from None
            yield from shard

    def image_files(self, manifest: Manifest, indices: range) -> Iterator[str]:
        """Those of these images that exist. Plain strings, as there may be millions."""
        paths = (f"{self.images}{os.sep}{image_name(index, manifest.recipe['format'])}" for index in indices)
        return filter(os.path.lexists, paths)

    def missing(self, manifest: Manifest) -> list[range]:
        """The ranges that have no shard, or have lost an image."""
        gaps, start = [], 0
        for done in [*self._done(), range(manifest.count, manifest.count)]:
            gaps += [range(at, min(at + SHARD_IMAGES, done.start)) for at in range(start, done.start, SHARD_IMAGES)]
            if sum(1 for _ in self.image_files(manifest, done)) < len(done):
                gaps.append(done)
            start = done.stop
        return gaps

    def clear(self, manifest: Manifest, ranges: Iterable[range]) -> None:
        """Take these ranges back. Images are unlinked, not overwritten, since exports hold hard links to them."""
        for indices in ranges:
            self._shard(indices).unlink(missing_ok=True)
            for file in self.image_files(manifest, indices):
                Path(file).unlink()

    def clear_all(self, manifest: Manifest) -> None:
        self.clear(manifest, [*self._done(), range(manifest.count)])
        for partial in self._shards.glob("*.partial"):
            partial.unlink()

    def _shard(self, indices: range) -> Path:
        return self._shards / f"{indices.start:09d}-{indices.stop:09d}.jsonl"

    def _done(self) -> list[range]:
        return [range(*map(int, file.stem.split("-"))) for file in sorted(self._shards.glob("[0-9]*-[0-9]*.jsonl"))]
