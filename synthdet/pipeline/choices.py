"""What `auto` takes a folder for, and the recipe that it chooses. The user's own options go on top."""

from pathlib import Path
from typing import Any, Literal

from synthdet.core.errors import UsageError
from synthdet.core.imaging.decode import has_alpha
from synthdet.core.system.files import EXTRACT_MARK, PRESETS
from synthdet.detector.trainer import READER
from synthdet.formats.opening import is_labelled
from synthdet.recipe import RecipeSource, load_recipe
from synthdet.sources.folders import picture_files, pictures_in

Kind = Literal["sprites", "photos", "labelled", "text"]

MODEL, PRESET, COUNT = "dinov2", "photo", 2400
READER_COUNT = 100_000  # which the reader repeats; more would take gigabytes
CANVAS = "416x416"  # what dinov2 trains at
ANY_SIZE, ANY_ANGLE, UPRIGHT_SHARE = "0.06:0.7", 180, 0.5


def kind_of(place: Path | None, config: RecipeSource, options: dict[str, Any]) -> Kind:
    """Pictures are sprites if most have transparency. For a screen they need none, as icons are often square."""
    recipe = load_recipe(config, **options)
    if recipe.is_text and place:
        raise UsageError(f"A recipe for text takes no pictures. Leave out {place}, or give it with --real or --mix.")
    if recipe.is_text:
        return "text"
    if not place:
        raise UsageError("Give a folder of pictures, or for text a recipe, such as: synthdet auto --config plates")
    if is_labelled(place):
        return "labelled"
    if recipe.cutout or recipe.background.kind == "interface" or (place / EXTRACT_MARK).is_dir():
        return "sprites"
    files = list(picture_files(place)) or pictures_in(place, "auto")  # which names what is wrong
    return "sprites" if 2 * sum(map(has_alpha, files)) > len(files) else "photos"


def text_choices(config: RecipeSource, given: dict[str, Any], model: object) -> tuple[object, dict[str, Any]]:
    """The model, unless the user has given one, and the options for `generate`."""
    config = config or ("plates" if load_recipe(**given).has_lines else "glyphs")
    recipe = load_recipe(config, **given)
    model = model or (READER if recipe.is_for_reader else MODEL)
    count = READER_COUNT if model == READER else COUNT
    return model, {"config": config} | given | ({} if recipe.count or recipe.per_class else {"count": count})


def recipe_options(config: RecipeSource, given: dict[str, Any], labelled: Path | None) -> dict[str, Any]:
    """For `generate`. `labelled` holds the photos that the sprites were cut from, if they have labels."""
    config = config or PRESET
    is_preset = isinstance(config, str) and config in PRESETS
    settings = dict(given.get("settings") or {})
    taken, own = {*given, *settings}, load_recipe(config, **given)
    chosen: dict[str, Any] = {"config": config}
    if labelled and not own.backgrounds:
        chosen["backgrounds"] = labelled
    if labelled and is_preset:
        chosen["like"] = labelled
    elif config in (PRESET, "screen") and not taken & {"object_size", "like"}:
        chosen["size"] = CANVAS
        if config == PRESET:
            chosen["object_size"] = ANY_SIZE
    if config == PRESET and "rotation" not in taken:
        chosen["rotation"] = ANY_ANGLE
        settings.setdefault("pose.upright", UPRIGHT_SHARE)
    if not (own.count or own.per_class):
        chosen["count"] = COUNT
    chosen = {key: value for key, value in chosen.items() if key not in taken}
    return chosen | given | ({"settings": settings} if settings else {})
