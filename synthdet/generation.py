"""`generate`: from a recipe to a finished dataset folder."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Unpack

from tqdm import tqdm

from synthdet.annotations import Annotation
from synthdet.compose.generator import Generator
from synthdet.errors import SynthdetError, UsageError, a_few, notice
from synthdet.files import BLOCK, StrPath, check_room, digest, replacing, sole_writer
from synthdet.formats.createml import write_createml
from synthdet.formats.dataset import generated_fingerprint
from synthdet.formats.exporting import name_stale_exports
from synthdet.recipe import Recipe, RecipeOptions, RecipeSource, load_recipe
from synthdet.run.cluster import cluster_workers
from synthdet.run.engine import Workers, encoded, local_workers
from synthdet.run.manifest import Manifest, Totals
from synthdet.run.resuming import begin, refuse_strangers, save_recipe, to_make
from synthdet.run.store import Store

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
    refuse_strangers(store, wanted)

    with sole_writer(store.private):
        manifest = old = store.read_manifest()
        missing, is_replaced = to_make(store, old, wanted, overwrite)
        _check_room(store, generator, sum(map(len, missing)), is_replaced)
        if missing or not (manifest and manifest.listing and store.listing.exists()):
            remote = cluster and cluster_workers(cluster, recipe, wanted, store)
            with remote or local_workers(generator, store, missing, workers) as team:
                manifest = _finish(store, begin(store, old, wanted, recipe, is_replaced, missing), missing, team)
        save_recipe(store, recipe)  # the sources may have moved

    name_stale_exports(store.root, generated_fingerprint(manifest))
    if old and old.listing and old != manifest:
        notice("The dataset has changed, so any report, or export made elsewhere with --out, is out of date.")
    if not (totals := manifest.totals):
        deque(_tallied(store.annotations(), totals := _no_totals()), 0)
    if absent := [name for name in generator.classes if not totals["labels"].get(name)]:
        cause = "the strings hold them" if recipe.is_text else "they stand out from the background"
        notice(f"No image shows {a_few(absent)}. Make more images, or check that {cause}.")
    counts = sum(totals["labels"].values()), totals["shrunk"], totals["left_out"]
    return Generated(store.root, recipe, generator.classes, wanted.count, sum(map(len, missing)), *counts)


def _check_room(store: Store, generator: Generator, images: int, is_replaced: bool) -> None:
    if images > IMAGES_WORTH_CHECKING:
        # Labels are written twice: in a shard, and in annotations.json.
        sizes = [
            len(encoded(sample, generator.recipe)) + BLOCK / 2 + 2 * len(sample.annotation.to_json())
            for sample in generator.samples(range(8))
        ]
        check_room(store.root, images * mean(sizes) - is_replaced * store.image_bytes(), 0 if is_replaced else images)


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


def _no_totals() -> Totals:
    return Totals(labels={}, shrunk=0, left_out=0)


def _tallied(annotations: Iterable[Annotation], totals: Totals) -> Iterator[Annotation]:
    for annotation in annotations:
        for each in annotation.objects:
            totals["labels"][each.label] = totals["labels"].get(each.label, 0) + 1
        totals["shrunk"] += annotation.shrunk
        totals["left_out"] += annotation.left_out
        yield annotation
