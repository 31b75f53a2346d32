"""Which real pictures went into a generated dataset, so that a detector is never scored on them.

A YOLO export keeps this in its metadata, since it can be trained on without its dataset.
"""

from contextlib import suppress
from pathlib import Path
from typing import NotRequired, TypedDict

from synthdet.core.errors import SynthdetError
from synthdet.dataset.export_folder import read_metadata
from synthdet.dataset.store import Store


class Origin(TypedDict):
    sprites: str | None
    backgrounds: str | None
    """Both are folders, as they were when it was generated."""
    digests: str
    """Those of the background files, joined. They hold when a file has been moved."""
    sprite_digests: NotRequired[str]
    """The same for the sprites. An export of synthdet 0.5 or earlier has none."""


def origin_of(root: Path) -> Origin | None:
    """Of a generated dataset, or of a YOLO export of one."""
    store = Store(root)
    manifest = store.read_manifest()
    if not manifest:
        metadata = read_metadata(root)
        origin: Origin | None = metadata.options.get("origin") if metadata else None
        return origin
    digests = " ".join(digest for name, digest in manifest.sources.items() if name.endswith("(background)"))
    sprites = " ".join(digest for name, digest in manifest.sources.items() if " (sprite of " in name)
    origin = Origin(sprites=None, backgrounds=None, digests=digests, sprite_digests=sprites)
    with suppress(SynthdetError):  # the user may have deleted the recipe, or be editing it
        recipe = store.read_recipe()
        origin["sprites"] = str(recipe.sprites) if recipe.sprites else None
        origin["backgrounds"] = str(recipe.backgrounds) if recipe.backgrounds else None
    return origin
