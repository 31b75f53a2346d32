"""A dataset folder on disk. A range of images is done when its shard is renamed into place."""

import json
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from synthdet.core.annotations import Annotation, image_name
from synthdet.core.errors import SynthdetError, collected_notices
from synthdet.core.imaging.decode import SUFFIXES
from synthdet.core.system.files import DATASET_MARK, digest, is_junk, replacing
from synthdet.dataset.manifest import FORMAT, Manifest
from synthdet.recipe import Recipe, load_recipe

SHARD_IMAGES = 64
_SHARD = re.compile(r"\d+-\d+-\d+\.jsonl")


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.private = root / DATASET_MARK
        self.images = root / "createml"
        self.listing = self.images / "annotations.json"
        self.recipe_file = root / "recipe.yaml"
        self._manifest = self.private / "manifest.json"
        self._shards = self.private / "shards"

    def is_dataset(self) -> bool:
        return self._manifest.exists()

    def read_manifest(self) -> Manifest | None:
        if not self.is_dataset():
            return None
        try:
            fields = json.loads(self._manifest.read_bytes())
            if fields["format"] > FORMAT:
                raise SynthdetError(f"{self.root} was written by a later synthdet. Upgrade synthdet to open it.")
            return Manifest.from_stored(fields)
        except (ValueError, TypeError, KeyError):
            raise SynthdetError(f"{self._manifest} is damaged. Generate into another folder with --out.") from None

    def read_recipe(self) -> Recipe:
        """As the user may have edited it. Its notices are for whoever gives it to --config."""
        with collected_notices():
            return load_recipe(self.recipe_file)

    def write_manifest(self, manifest: Manifest) -> None:
        with replacing(self._manifest, self.private) as stream:
            json.dump(manifest.as_stored(), stream, indent=1)
        self._shards.mkdir(exist_ok=True)
        self.images.mkdir(exist_ok=True)

    def is_edited(self, manifest: Manifest) -> bool:
        """Whether someone changed the labels after the run."""
        if not manifest.annotations_digest:
            return False
        if self.corrections:
            return True
        return self.listing.exists() and digest(self.listing) != manifest.annotations_digest

    @cached_property
    def added_label_files(self) -> list[str]:
        """The label files that someone has saved among the images, in any format."""
        if not self.images.exists():
            return []
        with os.scandir(self.images) as entries:
            names = (entry.name for entry in entries if entry.name.lower().endswith((".json", ".txt", ".xml")))
            return sorted(
                str(self.images / name) for name in names if name != self.listing.name and self._is_label_file(name)
            )

    @property
    def corrections(self) -> list[str]:
        """Those of them that belong to a generated image, as labelImg saves them."""
        return [file for file in self.added_label_files if Path(file).stem.isdigit()]

    def _is_label_file(self, name: str) -> bool:
        """As against the user's notes."""
        file = self.images / name
        if is_junk(name):
            return False
        return file.suffix == ".json" or any(file.with_suffix(suffix).exists() for suffix in SUFFIXES)

    def write_shard(self, indices: range, annotations: Iterable[Annotation], image_bytes: int) -> None:
        """Its name holds the images' size, which shows without reading it whether one was lost, cut or changed."""
        name = f"{indices.start:09d}-{indices.stop:09d}-{image_bytes}.jsonl"
        writer = secrets.token_hex(4)  # a cluster may make one range twice at once
        with replacing(self._shards / name, self._shards, writer) as stream:
            stream.writelines(f"{annotation.to_json()}\n" for annotation in annotations)

    def read_shard(self, name: str, masks: bool = True) -> list[Annotation]:
        lines, indices = (self._shards / name).read_bytes().splitlines(), _described(name)[0]
        try:
            return [Annotation.from_json(line, masks) for line, _ in zip(lines, indices, strict=True)]
        except (ValueError, TypeError, KeyError):
            raise SynthdetError(f"{self._shards / name} is damaged. Delete it, and generate again.") from None

    def shards(self) -> dict[range, str]:
        """Each range that is done, in order, with its shard's name."""
        names = sorted(os.listdir(self._shards)) if self._shards.exists() else []  # noqa: PTH208 - Paths are large
        return {_described(name)[0]: name for name in names if _SHARD.fullmatch(name)}

    def annotations(self, masks: bool = True) -> Iterator[Annotation]:
        for name in self.shards().values():
            yield from self.read_shard(name, masks)

    def image_bytes(self) -> int:
        return sum(_described(name)[1] for name in self.shards().values())

    def image_files(self, manifest: Manifest, indices: range) -> Iterator[str]:
        """Plain strings, as there may be millions."""
        folder, suffix = f"{self.images}{os.sep}", manifest.recipe["format"]
        return (folder + image_name(index, suffix) for index in indices)

    def images_among(self, manifest: Manifest, indices: range) -> list[str]:
        """The files that have the names of these images."""
        if not indices:
            return []
        name = re.compile(rf"\d{{8}}\.{manifest.recipe['format']}", re.IGNORECASE)
        with os.scandir(self.images) as entries:
            return [entry.path for entry in entries if name.fullmatch(entry.name) and int(entry.name[:8]) in indices]

    def missing(self, manifest: Manifest) -> list[range]:
        """The ranges that have no shard, or whose images are not as they were written."""
        gaps, start = [], 0
        for done, name in self.shards().items():
            gaps += ranges_between(start, done.start)
            try:
                is_whole = sum(map(os.path.getsize, self.image_files(manifest, done))) == _described(name)[1]
            except FileNotFoundError:
                is_whole = False
            if not is_whole:
                gaps.append(done)
            start = done.stop
        return gaps + ranges_between(start, manifest.count)

    def clear(self, manifest: Manifest, ranges: Iterable[range]) -> None:
        """Take these ranges back. Images are unlinked, not overwritten, since exports may hold hard links to them."""
        done = self.shards()
        for indices in ranges:
            if indices in done:
                (self._shards / done.pop(indices)).unlink()
            for file in self.image_files(manifest, indices):
                with suppress(FileNotFoundError):
                    os.unlink(file)  # noqa: PTH108

    def place_for_sprites(self, manifest: Manifest) -> Path:
        """For those that came from memory. It is named for the sources, so that no other run's are replaced."""
        return self.private / f"sprites-{zlib.crc32(json.dumps(manifest.sources).encode()):08x}"

    def keep_sprites(self, folder: Path, place: Path) -> None:
        if not place.exists():
            partial = self.private / "sprites.partial"
            shutil.rmtree(partial, ignore_errors=True)
            shutil.copytree(folder, partial).rename(place)

    def sweep(self) -> None:
        """Remove what killed workers and runs left behind. Without its permit, a cluster's worker stops writing."""
        for leftover in [*self.private.glob("*.permit"), *self._shards.glob("*.partial")]:
            leftover.unlink(missing_ok=True)


def ranges_between(start: int, stop: int) -> list[range]:
    return [range(at, min(at + SHARD_IMAGES, stop)) for at in range(start, stop, SHARD_IMAGES)]


def _described(shard: str) -> tuple[range, int]:
    """Its images, and their size in bytes."""
    start, stop, size = map(int, shard.removesuffix(".jsonl").split("-"))
    return range(start, stop), size
