"""Settings that another setting overrules. If the user chose one, they are told so, as it would do nothing."""

from collections.abc import Iterator
from typing import NamedTuple

from synthdet.core.errors import UsageError
from synthdet.recipe.model import NEAR_UPRIGHT, LayoutConfig, Recipe, TextConfig

_PANEL_KEYS = "ground", "separators", "emblems", "bolts", "bands", "small_print", "pictures"


class Rule(NamedTuple):
    keys: tuple[str, ...]
    applies: object
    """Taken as true or false."""
    cause: str
    fix: str


def refuse_ignored(recipe: Recipe, has_distractors: bool, has_labelled_photos: bool) -> None:
    lines = {
        key: f"{key} would be ignored, because {rule.cause}. {rule.fix}, or leave {key} out."
        for key, rule in ignored_keys(recipe, has_distractors, has_labelled_photos).items()
        if key in recipe.choices.changed
    }
    if lines:
        raise UsageError.of_keys(lines)


def ignored_keys(recipe: Recipe, has_distractors: bool, has_labelled_photos: bool = False) -> dict[str, Rule]:
    """Each dotted key that has no effect in this recipe, with the rule that says so."""
    rules = [
        *_background_rules(recipe, has_labelled_photos),
        *_object_rules(recipe, has_distractors),
        *_text_rules(recipe, has_distractors),
        *_effect_rules(recipe),
    ]
    return {key: rule for rule in rules if rule.applies for key in rule.keys}


def _background_rules(recipe: Recipe, has_labelled_photos: bool) -> Iterator[Rule]:
    settings = recipe.background
    only_photos = recipe.backgrounds and settings.photos == 1
    every_image, lower = "background.photos is 1, so every image uses a photo", "Lower background.photos"
    yield Rule(("background.colour",), only_photos, every_image, lower)
    yield Rule(("background.kind",), only_photos and settings.kind == "paper", every_image, lower)
    yield Rule(
        (
            *(f"background.{key}" for key in ("kind", "calm", "shapes", "text")),
            "negatives.decoys",
            "negatives.lookalikes",
        ),
        only_photos and has_labelled_photos,
        f"{every_image}, and no clutter is drawn on labelled photos",
        lower,
    )
    kind = f"background.kind is {settings.kind}"
    yield Rule(("background.colour",), settings.kind != "colour", kind, "Set background.kind=colour")
    yield Rule(("background.calm",), settings.kind != "texture", kind, "Set background.kind=texture")
    yield Rule(
        ("background.photos", "background.whole", "background.count_objects"),
        not recipe.backgrounds,
        "`backgrounds` is not set",
        "Add --backgrounds",
    )
    yield Rule(("backgrounds", "background.whole"), settings.photos == 0, "background.photos is 0", "Raise that")
    yield Rule(("quality",), recipe.format == "png", "format is png", "Set format=jpg")


def _object_rules(recipe: Recipe, has_distractors: bool) -> Iterator[Rule]:
    layout, negatives = recipe.layout, recipe.negatives
    layout_keys = [f"layout.{key}" for key in LayoutConfig.model_fields if key not in ("close", "min_visible")]
    yield Rule(
        ("objects", "object_size", "class_sizes", "class_weights", *layout_keys),
        layout.close == 1,
        "layout.close is 1, so every image is a close crop of one object",
        "Set layout.close=0",
    )
    yield Rule(
        ("class_weights",),
        recipe.object_counts[1] == 1,
        "`objects` is 1, and the classes take turns at being an image's first object",
        "Raise --objects",
    )
    yield Rule(
        ("layout.min_visible",),
        not (layout.overlap or layout.crop or layout.close or negatives.covers_objects),
        "layout.overlap and layout.crop are off",
        "Turn one on",
    )
    ranges = [recipe.rotation, *recipe.class_rotations.values()]
    can_be_upright = any(least <= 0 <= most for least, most in ranges)
    yield Rule(("pose.upright",), not can_be_upright, "`rotation` leaves out 0 degrees", "Widen --rotation")
    turns_further = max(abs(angle) for angles in ranges for angle in angles) > NEAR_UPRIGHT
    is_held = recipe.pose.upright == 1 and can_be_upright and turns_further
    yield Rule(("rotation", "class_rotations"), is_held, "pose.upright is 1", "Lower that")
    yield Rule(("negatives.distractors",), not has_distractors, "`distractors` is not set", "Add --distractors")
    yield Rule(("distractors",), negatives.distractors == (0, 0), "negatives.distractors is 0", "Raise that")


def _text_rules(recipe: Recipe, has_distractors: bool) -> Iterator[Rule]:
    if not recipe.is_text:
        keys = tuple(f"text.{key}" for key in TextConfig.model_fields)
        yield Rule(keys, True, "the classes are sprites, not characters", "Add --chars or --pattern")
        return
    text, panel_keys = recipe.text, tuple(f"text.{key}" for key in _PANEL_KEYS)
    has_panels = recipe.has_lines if text.panels is None else text.panels > 0
    yield Rule(panel_keys, not has_panels, "text.panels is 0", "Raise that")
    yield Rule((*panel_keys, "text.panels"), recipe.templates, "`templates` is set", "Leave out --templates")
    yield Rule(("text.length",), recipe.pattern or recipe.words, "`pattern` or `words` gives the strings", "Drop that")
    yield Rule(("text.plate_formats",), recipe.words, "`words` gives the strings", "Use --pattern")
    yield Rule(("text.label",), not recipe.has_lines, "text.length is 1, so carriers have no class", "Raise that")
    yield Rule(
        ("class_sizes", "class_rotations"),
        recipe.has_lines,
        "the characters of a line share its size and rotation",
        "Use --object-size and --rotation",
    )
    yield Rule(
        ("background.text",),
        not recipe.has_lines or text.panels not in (None, 1),
        "stray words would be characters without labels",
        "Write lines, with text.panels at 1",
    )
    of_text, use_sprites = "the classes are characters, which nothing may cover or deform", "Use sprites"
    yield Rule(("negatives.occluders", "negatives.badges", "negatives.lines"), True, of_text, use_sprites)
    yield Rule(("negatives.lookalikes",), True, "the classes are characters", use_sprites)
    yield Rule(("layout.overlap", "appearance.markings.chance"), not has_distractors, of_text, use_sprites)
    yield Rule(("cutout",), not (has_distractors or recipe.templates), "the classes are characters", use_sprites)


def _effect_rules(recipe: Recipe) -> Iterator[Rule]:
    for group, effects in (("appearance", recipe.appearance), ("camera", recipe.camera)):
        for name, effect in effects:
            yield Rule((f"{group}.{name}.strength",), not effect.chance, f"{group}.{name}.chance is 0", "Raise that")
