"""`report`: one self-contained HTML file about a dataset."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import jinja2

from synthdet.core.annotations import Annotation
from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, collected_notices
from synthdet.core.imaging.decode import read_rgb
from synthdet.core.imaging.drawing import css_colour
from synthdet.core.system.files import SIGNATURE, StrPath, check_replaceable, replacing
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.store import Store
from synthdet.formats.opening import ReadOptions, open_dataset
from synthdet.generator import Generator
from synthdet.recipe import recipe_text
from synthdet.run.provenance import fingerprints_of
from synthdet.show.charts import histograms, position_map
from synthdet.show.findings import Finding, dataset_findings, real_findings
from synthdet.show.sprite_findings import flaw_titles, sprite_findings
from synthdet.show.stats import POSITION_CELLS, DatasetStats
from synthdet.show.thumbnails import box_in_square, data_url, sprite_picture, webp
from synthdet.sources.catalog import Catalog
from synthdet.sources.like import RealScenes

# Every part of the page has a limit, so that the whole stays under 10 MB.
GALLERY_BYTES, SPRITE_BYTES = 5_000_000, 1_500_000
MOST_CLASSES, MOST_SPRITES, MOST_LETTERS = 200, 240, 50_000
PICTURE_SIDE, SPRITE_SIDE = 560, 112
GALLERY_THREADS = 4  # each may hold a whole photo in memory


@dataclass(frozen=True)
class Report:
    file: Path
    findings: tuple[Finding, ...]


@checked
def report(
    folder: StrPath, out: StrPath | None = None, *, real: StrPath | None = None, **read_options: Unpack[ReadOptions]
) -> Report:
    """Write `out` (by default `folder/report.html`). The labelled images in `real` are laid over the same charts."""
    dataset = open_dataset(folder, **read_options)
    file = Path(out) if out else dataset.root / "report.html"
    check_replaceable(file)
    made, recipe, catalog = DatasetStats(dataset), dataset.recipe, _catalog(dataset)
    all_stats = [made]
    findings: list[Finding] = []
    if real:
        real = Path(real)
        real_dataset = open_dataset(real, masks=False, **read_options)
        all_stats.append(DatasetStats(real_dataset))
        findings += real_findings(made, RealScenes.of(real_dataset.annotations()), real, recipe)
    findings += dataset_findings(made)
    if catalog and recipe:
        findings += sprite_findings(catalog, recipe)
    names = list({name: None for stats in all_stats for name in stats.classes})
    numbers = {name: number for number, name in enumerate(names)}
    if len(names) > MOST_CLASSES:
        names = sorted(names, key=made.classes.__getitem__)[:MOST_CLASSES]

    gallery = _within(GALLERY_BYTES, _gallery(dataset, made))
    page = rendered(
        "report.html",
        colour_of=lambda name: css_colour(numbers[name]),
        title=dataset.root.resolve().name,
        all_stats=all_stats,
        findings=findings,
        names=names,
        numbers=numbers,
        histograms=histograms(all_stats),
        maps=[position_map(stats) for stats in all_stats],
        positions=POSITION_CELLS,
        gallery=gallery,
        shown=sorted({each.label for item in gallery for each in item["annotation"].objects}, key=numbers.__getitem__),
        sprites=_within(SPRITE_BYTES, _sprites(catalog)) if catalog else [],
        has_sprites=recipe and not recipe.is_text,
        sprite_count=len(catalog.labels) if catalog else 0,
        recipe=recipe and recipe_text(recipe)[:MOST_LETTERS],
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    with replacing(file, file.parent) as stream:
        stream.write(page)
    return Report(file, tuple(findings))


def _catalog(dataset: Dataset) -> Catalog | None:
    """The sprites, if they are still where and as they were."""
    store = Store(dataset.root)
    manifest = store.read_manifest()
    if not (manifest and dataset.recipe) or dataset.recipe.is_text:
        return None
    try:
        saved = store.read_recipe()
        unpinned = {"classes": ()}  # the order may name classes that only the backgrounds have
        with collected_notices():  # the page gives the sprites' flaws as findings
            generator = Generator(saved.sprites, dataset.recipe, distractors=saved.distractors, settings=unpinned)
    except SynthdetError:
        return None
    return generator.catalog if fingerprints_of(generator).items() <= manifest.sources.items() else None


def _gallery(dataset: Dataset, stats: DatasetStats) -> Iterator[tuple[dict[str, Any], int]]:
    def encoded(annotation: Annotation) -> str:
        return data_url(webp(read_rgb(dataset.images / annotation.image, PICTURE_SIDE), PICTURE_SIDE), "webp")

    with ThreadPoolExecutor(GALLERY_THREADS) as threads:
        pictures = threads.map(encoded, stats.gallery)
    for annotation, data in zip(stats.gallery, pictures, strict=True):
        markup = sum(700 + 12 * len(each.label[:80]) for each in annotation.objects)
        yield {"annotation": annotation, "data": data}, len(data) + markup


def _sprites(catalog: Catalog) -> Iterator[tuple[dict[str, Any], int]]:
    """If there are too many, flawed ones come first; then every class's first variant before any class's second."""
    groups = [*catalog.variants.values(), catalog.distractors]
    ranks = {sprite: rank for group in groups for rank, sprite in enumerate(group)}
    shown = set(sorted(ranks, key=lambda sprite: (not sprite.shape.flaws, ranks[sprite]))[:MOST_SPRITES])
    for sprite, label in catalog.labels.items():
        if sprite in shown:
            data = data_url(webp(sprite_picture(sprite), SPRITE_SIDE), "webp")
            box, flaws = box_in_square(sprite.shape), flaw_titles(sprite)
            item = {"file": sprite.file, "label": label, "data": data, "box": box, "flaws": flaws}
            yield item, len(data)


def _within(budget: int, items: Iterable[tuple[dict[str, Any], int]]) -> list[dict[str, Any]]:
    kept = []
    for item, cost in items:
        if cost <= budget:
            kept.append(item)
            budget -= cost
    return kept


def rendered(template: str, **values: object) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("synthdet.show", "."), autoescape=True, trim_blocks=True)
    page = pages.get_template(template).render(signature=SIGNATURE.decode(), **values)
    return page.encode(errors="replace").decode()  # a file name may be invalid text
