"""The recipe's form, from its JSON schema. A new key gets a field with no change here or in the page."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from synthdet.recipe import Recipe
from synthdet.recipe.descriptions import DESCRIPTIONS
from synthdet.recipe.layers import RIVALS

Json = dict[str, Any]

# These come first and unfolded. Each has a title, and a slider if the schema cannot tell its useful range.
UP_FRONT: dict[str, Json] = {
    "size": {"title": "Canvas", "kind": "text"},
    "objects": {"title": "Objects", "min": 1},
    "object_size": {"title": "Object size", "kind": "range", "min": 0.01, "max": 1, "step": 0.01},
    "rotation": {"title": "Rotation", "kind": "number", "min": 0, "max": 180, "step": 1},
    "per_class": {"title": "Images per class"},
}
# The groups of the other top-level keys. One that is not listed goes in OTHER.
GROUPS = {
    "Your own pictures": ("backgrounds", "distractors", "like", "cutout"),
    "Classes": ("classes", "class_weights", "class_sizes", "class_rotations"),
    "Text": ("chars", "fonts", "pattern", "words", "templates"),
}
OTHER = "Dataset"
LAST = "Text"  # few recipes use it
WIDEST_SLIDER = 500  # a key that may be greater, such as a seed or a weight, gets no slider
MOST_ON_SLIDER = 40  # of a range of counts; more can be typed


def form() -> Json:
    """The fields that are up front, and the groups of the others. A group may hold groups."""
    schema = Recipe.model_json_schema()
    entries = {key: _entry(key, each, schema["$defs"]) for key, each in schema["properties"].items()}
    del entries["sprites"]  # the studio's own folder
    up_front = [entries.pop(key) | changes for key, changes in UP_FRONT.items()]
    groups = {entry["title"]: entries.pop(key) for key, entry in list(entries.items()) if entry["kind"] == "group"}
    for title, keys in [*GROUPS.items(), (OTHER, entries)]:
        group = groups.setdefault(title, {"kind": "group", "title": title, "description": "", "fields": []})
        group["fields"][:0] = [entries.pop(key) for key in list(keys)]
    return {"upFront": up_front, "groups": sorted(groups.values(), key=lambda group: group["title"] == LAST)}


@cache
def titles() -> dict[str, str]:
    """What a message calls each key's field. That of a dotted key is named with its groups."""

    def named(entries: list[Json], groups: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for entry in entries:
            path = (*groups, entry["title"])
            if entry["kind"] == "group":
                yield from named(entry["fields"], path)
            else:
                yield entry["key"], " > ".join(path) if "." in entry["key"] else entry["title"]

    return dict(named([entry for part in form().values() for entry in part], ()))


def _entry(key: str, schema: Json, definitions: Json) -> Json:
    entry = {
        "key": key,
        "title": key.rpartition(".")[2].replace("_", " ").capitalize(),
        "description": schema.get("description") or DESCRIPTIONS.get(key, ""),
        "rivals": [other for rivals in RIVALS if key in rivals for other in rivals if other != key],
    }
    schema = schema.get("anyOf", [schema])[0]  # the other choice is None
    reference = schema.get("allOf", [schema])[0].get("$ref")
    if reference:
        schema = definitions[reference.rpartition("/")[2]]
    if "properties" not in schema:
        return entry | _control(schema)
    fields = [_entry(f"{key}.{name}", each, definitions) for name, each in schema["properties"].items()]
    return entry | {"kind": "group", "fields": fields}


def _control(schema: Json) -> Json:
    if "enum" in schema:
        return {"kind": "choice", "choices": schema["enum"]}
    if schema.get("type") == "boolean":
        return {"kind": "switch"}
    ends = schema.get("prefixItems", [])
    slider = _slider(ends[0]) if len(ends) == 2 else None
    if slider:
        return slider | {"kind": "range", "max": min(slider["max"], MOST_ON_SLIDER)}
    slider = _slider(schema)
    if slider:
        return slider | {"kind": "number"}
    return {"kind": "text"}


def _slider(schema: Json) -> Json | None:
    most = schema.get("maximum")
    if most is None or most > WIDEST_SLIDER:
        return None
    step = 1 if schema["type"] == "integer" or most > 10 else 0.01
    return {"min": schema.get("minimum", schema.get("exclusiveMinimum", 0) + step), "max": most, "step": step}
