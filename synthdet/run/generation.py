"""`generate`: from a recipe to a finished dataset folder."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Unpack

from tqdm import tqdm

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, a_few, notice
from synthdet.core.system.files import BLOCK, StrPath, check_room, digest, replacing, sole_writer
from synthdet.core.system.scratch import is_scratch
from synthdet.dataset.manifest import Manifest, add_to, totals_of
from synthdet.dataset.store import Store
from synthdet.formats.write.createml import write_json_list
from synthdet.formats.write.exporting import name_stale_exports
from synthdet.generator import Generator
from synthdet.recipe import Recipe, RecipeOptions, RecipeSource, load_recipe
from synthdet.recipe.model import MAX_IMAGES
from synthdet.run.cluster import cluster_workers
from synthdet.run.engine import Workers, encoded, local_workers, result_of
from synthdet.run.provenance import manifest_of
from synthdet.run.resuming import Work, begin, digests_before_fixing, refuse_foreign_files, save_recipe, to_make
from synthdet.sources.sprites.in_memory import Sprites

DEFAULT_PER_CLASS = 20
FEW_IMAGES, FEW_FILES = 64, 10_000  # jobs that are too small to fill a disk with their bytes, or with their files
TRIAL_IMAGES = 8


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

    def __fspath__(self) -> str:
        return str(self.folder)


@checked
def generate(
    sprites: Sprites = None,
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
    recipe = load_recipe(config, **options)
    if not (recipe.count or recipe.per_class):
        recipe = load_recipe(recipe, per_class=DEFAULT_PER_CLASS)
    generator = Generator(sprites, recipe, check_photos=True)
    return write_dataset(generator, out, image_count(generator), overwrite=overwrite, workers=workers, cluster=cluster)


def image_count(generator: Generator) -> int:
    """How many images its recipe asks for."""
    count = generator.recipe.count or generator.count_for(generator.recipe.per_class or DEFAULT_PER_CLASS)
    if count > MAX_IMAGES:
        cause = f"that makes {count:,} images, and a dataset may have {MAX_IMAGES:,}"
        raise UsageError(f"per_class: {cause}. Lower it.", "per_class")
    return count


def write_dataset(
    generator: Generator,
    out: StrPath,
    count: int,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> Generated:
    """Write the generator's first `count` images in `out`."""
    recipe, wanted = generator.source.pinned(generator.recipe), manifest_of(generator, count)
    if not recipe.per_class or generator.count_for(recipe.per_class) != count:
        recipe = load_recipe(recipe, count=count)
    store = Store(Path(out))
    generator.check_output_folder(store.root)
    temporary_sprites = recipe.sprites if recipe.sprites and is_scratch(recipe.sprites.parent) else None
    if temporary_sprites:
        recipe = load_recipe(recipe, store.place_for_sprites(wanted))
    refuse_foreign_files(store, wanted)
    # The saved recipe lists the classes, so that a sprite that is added later takes no other's number.
    saved = recipe if recipe.is_text else recipe.model_copy(update={"classes": generator.classes})

    with sole_writer(store.private):
        store.sweep()
        old = store.read_manifest()
        work = to_make(store, old, wanted, recipe, overwrite)
        _check_room(store, generator, work)
        if temporary_sprites:
            store.keep_sprites(temporary_sprites, store.place_for_sprites(wanted))
        if old and old.annotations_digest and store.listing.exists() and not work.ranges:
            manifest = old
            save_recipe(store, saved)  # the sources may have moved
        else:
            before = digests_before_fixing(store, old, work)
            with (
                cluster_workers(cluster, recipe, wanted, store)
                if cluster
                else local_workers(generator, store, work.ranges, workers)
            ) as make:
                manifest = _finish(store, begin(store, old, wanted, saved, work), work, make)
            remade = [file.name for file, was in before.items() if digest(file) != was]
            if remade:
                notice(f"Made again in {store.images}, as they had been lost or changed: {a_few(remade, 20)}")

    name_stale_exports(store.root, manifest.fingerprint)
    if old and old.annotations_digest and old != manifest:
        notice("The dataset has changed, so any report, or export made elsewhere with --out, is out of date.")
    totals = manifest.totals or totals_of(store.annotations())
    if totals["left_out"] and not totals["labels"]:
        raise SynthdetError(
            f"No object in {store.root} has a label: each was too large for the canvas, or too faint to see. "
            "Use a larger --size, or change the fixed colours (background.colour, text.ink), and add --overwrite."
        )
    absent = [name for name in generator.classes if name not in totals["labels"]]
    if absent:
        notice(
            f"No image shows {a_few(absent)}. Make more images. If that does not help, check that a sprite stands out "
            "from the background, or that a character can occur in the strings."
        )
    counts = sum(totals["labels"].values()), totals["shrunk"], totals["left_out"]
    return Generated(store.root, recipe, generator.classes, wanted.count, work.images, *counts)


def _check_room(store: Store, generator: Generator, work: Work) -> None:
    width, height = generator.recipe.size
    fits_raw = work.images * (3 * width * height + BLOCK) < shutil.disk_usage(store.root).free
    if work.images <= FEW_IMAGES or (fits_raw and work.images <= FEW_FILES):  # spare small jobs the trial images
        return
    # Labels are written twice: in a shard, and in annotations.json.
    each = mean(
        len(encoded(sample, generator.recipe)) + BLOCK / 2 + 2 * len(sample.annotation.to_json())
        for sample in generator.samples(range(TRIAL_IMAGES))
    )
    freed_bytes, freed_files = (store.image_bytes(), sum(map(len, store.shards()))) if work.replaces else (0, 0)
    check_room(store.root, work.images * each - freed_bytes, work.images - freed_files)


def _finish(store: Store, manifest: Manifest, work: Work, make: Workers) -> Manifest:
    """Make the ranges, and write annotations.json while they come in."""
    done, made, totals = store.shards(), make(work.ranges), totals_of([])

    def entries() -> Iterator[str]:
        for indices in sorted([*done, *work.ranges], key=lambda indices: indices.start):
            result = result_of(store.read_shard(done[indices])) if indices in done else next(made)
            add_to(totals, result.totals)
            yield from result.entries

    with replacing(store.listing, store.private) as stream:
        write_json_list(tqdm(entries(), total=manifest.count, unit="image", disable=None), stream)
    store.sweep()
    manifest = replace(manifest, annotations_digest=digest(store.listing), totals=totals)
    store.write_manifest(manifest)
    return manifest
