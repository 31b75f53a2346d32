"""`generate`: from sprites to a dataset folder, whatever state an earlier run left it in."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

from tqdm import tqdm

from synthdet.annotations import Annotation
from synthdet.compose.generator import Generator
from synthdet.errors import SynthdetError, UsageError, a_few, bullets, notice
from synthdet.files import StrPath, digest, replacing, sole_writer
from synthdet.formats.createml import write_createml
from synthdet.formats.dataset import generated_fingerprint
from synthdet.formats.exporting import name_stale_exports
from synthdet.recipe import Recipe, RecipeOptions, RecipeSource, load_recipe, recipe_text
from synthdet.run.engine import make_ranges
from synthdet.run.manifest import Manifest, settings_of
from synthdet.run.store import Store

DEFAULT_PER_CLASS = 20


@dataclass(frozen=True)
class Generated:
    folder: Path
    recipe: Recipe
    classes: tuple[str, ...]
    images: int
    new_images: int
    """Made by this call; the others were there already."""
    objects: int
    shrunk: int
    left_out: int


def generate(
    sprites: StrPath | None = None,
    out: StrPath = "output",
    *,
    config: RecipeSource = None,
    overwrite: bool = False,
    workers: int | None = None,
    **options: Unpack[RecipeOptions],
) -> Generated:
    """Write a CreateML dataset in `out`, or finish or extend the one that is there."""
    if workers is not None and workers < 1:
        raise UsageError("--workers must be at least 1.")
    recipe = load_recipe(config, sprites, **options)
    if not (recipe.count or recipe.per_class):
        recipe = load_recipe(recipe, per_class=DEFAULT_PER_CLASS)
    generator = Generator(recipe=recipe, check_photos=True)
    wanted = Manifest.of(generator, recipe.count or generator.planner.dealer.count_for(recipe.per_class or 0))
    store = Store(Path(out))
    if store.root.resolve() in (recipe.sprites, recipe.backgrounds, recipe.distractors):
        raise SynthdetError(f"{store.root} holds the source pictures. Give --out a folder of its own.")
    _refuse_strangers(store, wanted)

    with sole_writer(store.private):
        old = store.read_manifest()
        manifest = _prepare(store, old, wanted, recipe, overwrite)
        missing = store.missing(manifest)
        store.clear(manifest, missing)
        new_images = sum(map(len, missing))
        with tqdm(total=wanted.count, initial=wanted.count - new_images, unit="image", disable=None) as bar:
            make_ranges(generator, store, missing, workers, bar.update)

        labels: Counter[str] = Counter()
        totals: Counter[str] = Counter()
        with replacing(store.listing, store.private) as stream:
            write_createml(_tallied(store.annotations(), labels, totals), stream)
        manifest = replace(manifest, listing=digest(store.listing))
        store.write_manifest(manifest)

    name_stale_exports(store.root, generated_fingerprint(manifest))
    if old and old.listing and old != manifest:
        notice("The dataset has changed, so any report, or export made elsewhere with --out, is out of date.")
    if absent := [name for name in generator.classes if not labels[name]]:
        notice(f"No image shows {a_few(absent)}. Make more images, or check the contrast with the background.")
    counts = labels.total(), totals["shrunk"], totals["left_out"]
    return Generated(store.root, recipe, generator.classes, wanted.count, new_images, *counts)


def _refuse_strangers(store: Store, wanted: Manifest) -> None:
    """Files that are in the way and are not ours stay, even with --overwrite."""
    if store.root.exists() and not store.root.is_dir():
        raise SynthdetError(f"{store.root} is a file. Give --out a folder.")
    old = store.read_manifest()
    strangers = [] if old else [str(file) for file in (store.recipe_file, store.listing) if file.exists()]
    ours = old.count if old and old.recipe["format"] == wanted.recipe["format"] else 0
    if store.images.exists():
        strangers += [*store.image_files(wanted, range(ours, wanted.count)), *store.corrections()]
    if strangers:
        raise SynthdetError(f"synthdet did not write {a_few(strangers)}. Move that, or choose another --out.")


def _prepare(store: Store, old: Manifest | None, wanted: Manifest, recipe: Recipe, overwrite: bool) -> Manifest:
    """Make the folder an unfinished run of `wanted`. Stopped at any line, it is an unfinished run of something."""
    saved = _saved_recipe(store, overwrite)
    if old:
        conflicts = old.conflicts(wanted, is_whole=not store.missing(old))
        conflicts += ["annotations.json has been edited"] * store.is_edited(old)
        if not (conflicts or overwrite) and saved and settings_of(saved) != wanted.recipe:
            raise SynthdetError(
                f"{store.recipe_file} has been edited, and this run would undo that. "
                f"To use it, add --config {store.recipe_file} --overwrite; to drop the edits, delete it."
            )
        if conflicts and not overwrite:
            differences = bullets(f"{store.root} holds a different dataset:", conflicts)
            raise SynthdetError(f"{differences}\nAdd --overwrite to replace it, or choose another --out.")
        store.write_manifest(replace(old, listing=None))
        store.listing.unlink(missing_ok=True)
        if conflicts or (overwrite and old.listing):
            store.clear_all(old)
        else:
            wanted = replace(wanted, versions=old.versions)
    if saved != recipe:  # the old one goes first, or after a kill it would pass for an edit
        store.recipe_file.unlink(missing_ok=True)
    store.write_manifest(wanted)
    if saved != recipe:
        with replacing(store.recipe_file, store.private) as stream:
            stream.write(recipe_text(recipe))
    return wanted


def _saved_recipe(store: Store, overwrite: bool) -> Recipe | None:
    try:
        return load_recipe(store.recipe_file)
    except SynthdetError:
        if store.recipe_file.exists() and not overwrite:  # a half-made edit is the user's work too
            raise
        return None


def _tallied(annotations: Iterator[Annotation], labels: Counter[str], totals: Counter[str]) -> Iterator[Annotation]:
    for annotation in annotations:
        labels.update(each.label for each in annotation.objects)
        totals["shrunk"] += annotation.shrunk
        totals["left_out"] += annotation.left_out
        yield annotation
