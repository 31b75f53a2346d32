"""Where font files are."""

import os
from pathlib import Path

from synthdet.core.system.files import walk

SUFFIXES = (".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2")
FONT_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("%WINDIR%/Fonts", "%LOCALAPPDATA%/Microsoft/Windows/Fonts"),
)


def installed_fonts() -> list[Path]:
    return [file for folder in FONT_FOLDERS for file in fonts_in(Path(os.path.expandvars(folder)).expanduser())]


def fonts_in(folder: Path) -> list[Path]:
    return [file for file in walk(folder) if file.suffix.lower() in SUFFIXES] if folder.is_dir() else []
