"""What to keep, make again or refuse, in whatever state an earlier run left the folder."""

from collections.abc import Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from synthdet.core.annotations import is_generated_name
from synthdet.core.errors import SynthdetError, a_few, bullets
from synthdet.core.system.files import digest, replacing
from synthdet.core.system.shell import quoted
from synthdet.dataset.manifest import Manifest, settings_of
from synthdet.dataset.store import Store, ranges_between
from synthdet.formats.opening import is_labelled
from synthdet.formats.read.createml import read_entries
from synthdet.recipe import Recipe, recipe_text
from synthdet.run.provenance import source_name
from synthdet.sources.backgrounds import Backgrounds


class Work(NamedTuple):
    ranges: list[range]
    replaces: bool = False
    """Whether the images that are there must go first."""

    @property
    def images(self) -> int:
        return sum(map(len, self.ranges))


def refuse_foreign_files(store: Store, wanted: Manifest) -> None:
    """Files that are in the way and are not ours stay, even with --overwrite."""
    if store.root.exists() and not store.root.is_dir():
        raise SynthdetError(f"{store.root} is a file. Give --out a folder.")
    old = store.read_manifest()
    foreign = [] if old else [str(file) for file in (store.recipe_file, store.listing) if file.exists()]
    ours = old.count if old and old.recipe["format"] == wanted.recipe["format"] else 0
    if store.images.exists():
        foreign += [*store.images_among(wanted, range(ours, wanted.count)), *store.corrections]
    if foreign:
        raise SynthdetError(f"synthdet did not write {a_few(foreign)}. Move that, or choose another --out.")
    if not old and store.root.is_dir() and is_labelled(store.root):
        raise SynthdetError(
            f"{store.root} holds labelled images, and the generated ones would be read in their place. "
            "Choose another folder with --out."
        )
    if old and old.annotations_digest and store.listing.exists() and store.is_edited(old):
        _refuse_added_entries(store, old)


def _refuse_added_entries(store: Store, old: Manifest) -> None:
    """Edited boxes go with the images that --overwrite replaces, but the labels of the user's own photos must not."""
    names = [name for name, _ in read_entries(store.listing) or ()]
    added = [name for name in names if not (is_generated_name(name) and int(name[:8]) < old.count)]
    if added:
        raise SynthdetError(
            f"{store.listing} has been edited to label your own images, which this run would undo: {a_few(added)}. "
            f"Choose another --out, or move that file and those images out of {store.images}."
        )


class DifferentDatasetError(SynthdetError):
    """The folder holds a dataset from another recipe, or from other sources."""


def to_make(store: Store, old: Manifest | None, wanted: Manifest, recipe: Recipe, overwrite: bool) -> Work:
    """This changes nothing."""
    saved = _saved_recipe(store, overwrite)
    if not old:
        return Work(store.missing(wanted))
    if overwrite and old.annotations_digest:
        return Work(ranges_between(0, wanted.count), replaces=True)
    missing = store.missing(replace(old, count=max(old.count, wanted.count)))
    conflicts = old.conflicts(wanted, is_whole=not (missing or overwrite))
    if store.is_edited(old):
        conflicts.append("annotations.json has been edited")
    if conflicts and overwrite:
        return Work(ranges_between(0, wanted.count), replaces=True)
    if conflicts:
        _refuse_held_out_backgrounds(store, old.sources.keys() - wanted.sources.keys(), recipe)
        differences = bullets(f"{store.root} holds a different dataset:", conflicts)
        raise DifferentDatasetError(f"{differences}\nAdd --overwrite to replace it, or choose another --out.")
    if not overwrite and saved and not _is_recipe_of(saved, wanted):
        raise SynthdetError(
            f"{store.recipe_file} has been edited, and this run would undo that. "
            f"To use it, add --config {quoted(store.recipe_file)} --overwrite; to drop the edits, delete it."
        )
    return Work(missing)


def _is_recipe_of(saved: Recipe, wanted: Manifest) -> bool:
    return settings_of(saved) == wanted.recipe and list(saved.classes) == wanted.classes[: len(saved.classes)]


def _refuse_held_out_backgrounds(store: Store, removed: Set[str], recipe: Recipe) -> None:
    if not (recipe.backgrounds and removed):
        return
    held_out = Backgrounds(recipe.backgrounds).division.held_out
    used = [file.name for file in held_out if source_name(file, "background") in removed]
    if used:
        raise DifferentDatasetError(
            f"{store.root} was pasted on photos of {recipe.backgrounds} that have since been put in valid or test: "
            f"{a_few(used)}. Add --overwrite to make it again without them, or choose another --out."
        )


def digests_before_fixing(store: Store, old: Manifest | None, work: Work) -> dict[Path, str | None]:
    """Of each finished image that will be made again. A shard shows that one of its images has changed, not which."""
    if not old or work.replaces:
        return {}
    done = store.shards()
    files = (Path(file) for indices in work.ranges if indices in done for file in store.image_files(old, indices))
    return {file: digest(file) if file.exists() else None for file in files}


def begin(store: Store, old: Manifest | None, wanted: Manifest, recipe: Recipe, work: Work) -> Manifest:
    """Make the folder an unfinished run of `wanted`. Stopped at any line, it is an unfinished run of something."""
    if old:
        store.write_manifest(replace(old, annotations_digest=None, totals=None))
        store.listing.unlink(missing_ok=True)
        store.clear(old, [*store.shards(), range(old.count)] if work.replaces else work.ranges)
    if old and not work.ranges:
        wanted = replace(wanted, versions=old.versions)
    if _saved_recipe(store, overwrite=True) != recipe:  # it goes first, or after a kill it would pass for an edit
        store.recipe_file.unlink(missing_ok=True)
    store.write_manifest(wanted)
    save_recipe(store, recipe)
    return wanted


def save_recipe(store: Store, recipe: Recipe) -> None:
    if _saved_recipe(store, overwrite=True) != recipe:
        with replacing(store.recipe_file, store.private) as stream:
            stream.write(recipe_text(recipe))


def _saved_recipe(store: Store, overwrite: bool) -> Recipe | None:
    try:
        return store.read_recipe()
    except SynthdetError:
        if store.recipe_file.exists() and not overwrite:  # a half-made edit is the user's work too
            raise
        return None
