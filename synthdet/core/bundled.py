"""Where the starter sprites and the presets are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent

STARTER_SPRITES = _ROOT / "assets"
PRESETS = {file.stem: file for file in sorted((_ROOT / "configs").glob("*.yaml"))}
