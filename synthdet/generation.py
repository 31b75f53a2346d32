"""`generate`: from sprites to a dataset folder, whatever state an earlier run left it in."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Unpack

from tqdm import tqdm

from synthdet.annotations import Annotation
from synthdet.compose.generator import Generator
from synthdet.errors import SynthdetError, UsageError, a_few, bullets, notice
from synthdet.files import BLOCK, StrPath, check_room, digest, replacing, sole_writer
from synthdet.formats.createml import write_createml
from synthdet.formats.dataset import generated_fingerprint
from synthdet.formats.exporting import name_stale_exports
from synthdet.recipe import Recipe, RecipeOptions, RecipeSource, load_recipe, recipe_text
from synthdet.run.cluster import cluster_workers
from synthdet.run.engine import Workers, encoded, local_workers
from synthdet.run.manifest import Manifest, Totals, settings_of
from synthdet.run.store import Store, ranges_between

DEFAULT_PER_CLASS = 20
IMAGES_WORTH_CHECKING = 256  # for room on the disk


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
    cluster: str | None = None,
    **options: Unpack[RecipeOptions],
) -> Generated:
    """Write a CreateML dataset in `out`, or finish or extend the one that is there.

    `cluster` is the address of a Dask scheduler, whose workers then make the images.
    """
    if cluster and workers:
        raise UsageError("--workers is for this machine. With --cluster, start as many Dask workers as you want.")
    if workers is not None and workers < 1:
        raise UsageError("--workers must be at least 1.")
    recipe = load_recipe(config, sprites, **options)
    if not (recipe.count or recipe.per_class):
        recipe = load_recipe(recipe, per_class=DEFAULT_PER_CLASS)
    generator = Generator(recipe=recipe, check_photos=True)
    wanted = Manifest.of(generator, recipe.count or generator.planner.dealer.count_for(recipe.per_class or 0))
    store = Store(Path(out))
    if store.root.resolve() in (recipe.sprites, recipe.backgrounds, recipe.distractors, recipe.templates):
        raise SynthdetError(f"{store.root} holds the source pictures. Give --out a folder of its own.")
    _refuse_strangers(store, wanted)

    with sole_writer(store.private), ExitStack() as running:
        old = store.read_manifest()
        missing, is_replaced = _to_make(store, old, wanted, overwrite)
        _check_room(store, generator, sum(map(len, missing)), is_replaced)
        if old and old.listing and not missing and store.listing.exists():
            manifest = old
            _save_recipe(store, recipe)
        else:
            team = running.enter_context(
                cluster_workers(cluster, recipe, wanted, store)
                if cluster
                else local_workers(generator, store, missing, workers)
            )
            manifest = _begin(store, old, wanted, recipe, is_replaced, missing)
            manifest = _finish(store, manifest, missing, team)

    name_stale_exports(store.root, generated_fingerprint(manifest))
    if old and old.listing and old != manifest:
        notice("The dataset has changed, so any report, or export made elsewhere with --out, is out of date.")
    if not (totals := manifest.totals):
        deque(_tallied(store.annotations(), totals := _no_totals()), 0)
    if absent := [name for name in generator.classes if not totals["labels"].get(name)]:
        cause = (
            "check that the pattern or words hold them" if recipe.is_text else "check the contrast with the background"
        )
        notice(f"No image shows {a_few(absent)}. Make more images, or {cause}.")
    counts = sum(totals["labels"].values()), totals["shrunk"], totals["left_out"]
    return Generated(store.root, recipe, generator.classes, wanted.count, sum(map(len, missing)), *counts)


def _refuse_strangers(store: Store, wanted: Manifest) -> None:
    """Files that are in the way and are not ours stay, even with --overwrite."""
    if store.root.exists() and not store.root.is_dir():
        raise SynthdetError(f"{store.root} is a file. Give --out a folder.")
    old = store.read_manifest()
    strangers = [] if old else [str(file) for file in (store.recipe_file, store.listing) if file.exists()]
    ours = old.count if old and old.recipe["format"] == wanted.recipe["format"] else 0
    if store.images.exists():
        strangers += [*store.images_among(wanted, range(ours, wanted.count)), *store.corrections]
    if strangers:
        raise SynthdetError(f"synthdet did not write {a_few(strangers)}. Move that, or choose another --out.")


def _to_make(store: Store, old: Manifest | None, wanted: Manifest, overwrite: bool) -> tuple[list[range], bool]:
    """The ranges to make, and whether the images that are there must go first. This changes nothing."""
    saved = _saved_recipe(store, overwrite)
    if not old:
        return store.missing(wanted), False
    if overwrite and old.listing:
        return ranges_between(0, wanted.count), True
    missing = store.missing(replace(old, count=max(old.count, wanted.count)))
    conflicts = old.conflicts(wanted, is_whole=not missing)
    conflicts += ["annotations.json has been edited"] * store.is_edited(old)
    if conflicts and overwrite:
        return ranges_between(0, wanted.count), True
    if conflicts:
        differences = bullets(f"{store.root} holds a different dataset:", conflicts)
        raise SynthdetError(f"{differences}\nAdd --overwrite to replace it, or choose another --out.")
    if not overwrite and saved and settings_of(saved) != wanted.recipe:
        raise SynthdetError(
            f"{store.recipe_file} has been edited, and this run would undo that. "
            f"To use it, add --config {store.recipe_file} --overwrite; to drop the edits, delete it."
        )
    return missing, False


def _check_room(store: Store, generator: Generator, images: int, is_replaced: bool) -> None:
    if images > IMAGES_WORTH_CHECKING:
        # Labels are written twice: in a shard, and in annotations.json.
        sizes = [
            len(encoded(sample, generator.recipe)) + BLOCK / 2 + 2 * len(sample.annotation.to_json())
            for sample in generator.samples(range(8))
        ]
        check_room(store.root, images * mean(sizes) - is_replaced * store.image_bytes(), 0 if is_replaced else images)


def _begin(
    store: Store, old: Manifest | None, wanted: Manifest, recipe: Recipe, is_replaced: bool, missing: list[range]
) -> Manifest:
    """Make the folder an unfinished run of `wanted`. Stopped at any line, it is an unfinished run of something."""
    if old:
        store.write_manifest(replace(old, listing=None, totals=None))
        store.listing.unlink(missing_ok=True)
        store.clear(old, [*store.shards(), range(old.count)] if is_replaced else missing)
    if old and not (is_replaced or missing):
        wanted = replace(wanted, versions=old.versions)
    if _saved_recipe(store, overwrite=True) != recipe:  # it goes first, or after a kill it would pass for an edit
        store.recipe_file.unlink(missing_ok=True)
    store.write_manifest(wanted)
    _save_recipe(store, recipe)
    return wanted


def _finish(store: Store, manifest: Manifest, missing: list[range], team: Workers) -> Manifest:
    """Make the missing ranges, and write annotations.json while they come in."""
    done, made, totals = store.shards(), team.make(missing), _no_totals()

    def annotations() -> Iterator[Annotation]:
        for indices in sorted([*done, *missing], key=lambda indices: indices.start):
            yield from store.read_shard(done.get(indices) or next(made))

    with replacing(store.listing, store.private) as stream:
        progress = tqdm(annotations(), total=manifest.count, unit="image", disable=None)
        write_createml(_tallied(progress, totals), stream)
    store.sweep()
    manifest = replace(manifest, listing=digest(store.listing), totals=totals)
    store.write_manifest(manifest)
    return manifest


def _save_recipe(store: Store, recipe: Recipe) -> None:
    if _saved_recipe(store, overwrite=True) != recipe:
        with replacing(store.recipe_file, store.private) as stream:
            stream.write(recipe_text(recipe))


def _saved_recipe(store: Store, overwrite: bool) -> Recipe | None:
    try:
        return load_recipe(store.recipe_file)
    except SynthdetError:
        if store.recipe_file.exists() and not overwrite:  # a half-made edit is the user's work too
            raise
        return None


def _no_totals() -> Totals:
    return Totals(labels={}, shrunk=0, left_out=0)


def _tallied(annotations: Iterable[Annotation], totals: Totals) -> Iterator[Annotation]:
    for annotation in annotations:
        for each in annotation.objects:
            totals["labels"][each.label] = totals["labels"].get(each.label, 0) + 1
        totals["shrunk"] += annotation.shrunk
        totals["left_out"] += annotation.left_out
        yield annotation
