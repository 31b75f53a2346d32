"""SVG drawings as PNG."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import resvg_py
from PIL import ImageFont

from synthdet.core.errors import SynthdetError
from synthdet.core.imaging.fonts import installed_fonts
from synthdet.core.system.scratch import ScratchFolder

_NAMESPACE = "http://www.w3.org/2000/svg"
_CSS_DPI = 96
_INTERNAL_LINK = re.compile(r"\s*(#[^/\\]*$|data:[^,]*,)")
_NAMES_A_SERIF = re.compile(r"font(-family)?\s*[:=][^;>]*((?<!sans-)serif|times|georgia)", re.IGNORECASE)

# What may stand in for a font that is not installed, best first.
_SANS_SERIF = "Arial", "Helvetica", "Liberation Sans", "DejaVu Sans", "Noto Sans"
_SERIF = "Times New Roman", "Times", "Liberation Serif", "DejaVu Serif", "Noto Serif"
_MONOSPACE = "Courier New", "Courier", "Liberation Mono", "DejaVu Sans Mono", "Noto Sans Mono"


def is_svg(file: Path) -> bool:
    with file.open("rb") as stream:
        try:
            _, root = next(ElementTree.iterparse(stream, ["start"]))
        except (ElementTree.ParseError, ValueError, LookupError):
            return False
    return bool(root.tag in ("svg", f"{{{_NAMESPACE}}}svg"))


def render_svg(file: Path, side: int) -> bytes:
    """Drawn to fit a square of `side` pixels. A drawing that points at another file is refused, never followed."""
    try:
        root = ElementTree.parse(file).getroot()
        _refuse_external_links(file, root)
        if root.tag == "svg":  # as copied out of a web page
            root.set("xmlns", _NAMESPACE)
        markup = ElementTree.tostring(root, encoding="unicode")
        if "var(--" in markup:
            raise SynthdetError(f"{file}: its CSS variables would be drawn black. Write the colours out, or use PNG.")
        if root.find(".//{*}text") is not None:
            return _render_with_fonts(markup, side)
        return resvg_py.svg_to_bytes(markup, width=side, height=side, dpi=_CSS_DPI, skip_system_fonts=True)
    except (ElementTree.ParseError, ValueError, RecursionError) as error:
        raise SynthdetError(f"{file}: cannot be drawn ({error}). Save it again, or as PNG.") from None


def _refuse_external_links(file: Path, root: ElementTree.Element) -> None:
    for element in root.iter():
        is_hyperlink = element.tag.rpartition("}")[2] == "a"  # which draws nothing from its target
        for key, target in element.attrib.items():
            if key.endswith("href") and not is_hyperlink and not _INTERNAL_LINK.match(target):
                raise SynthdetError(f"{file}: points at `{target[:80]}`, outside itself. Embed that in the SVG.")


def _render_with_fonts(markup: str, side: int) -> bytes:
    """resvg leaves out text whose font it lacks, so every generic family is given a font that exists."""
    with ScratchFolder() as folder:
        bundled = ImageFont.load_default(side)  # for a machine with none of the usual fonts
        assert isinstance(bundled, ImageFont.FreeTypeFont)
        (folder / "bundled.ttf").write_bytes(bundled.font_bytes)

        installed = _installed_families()
        sans_serif = next((name for name in _SANS_SERIF if name in installed), bundled.getname()[0])
        serif = next((name for name in _SERIF if name in installed), sans_serif)
        monospace = next((name for name in _MONOSPACE if name in installed), sans_serif)
        files = [file for name in {sans_serif, serif, monospace} for file in installed.get(name or "", [])]
        return resvg_py.svg_to_bytes(
            markup,
            width=side,
            height=side,
            dpi=_CSS_DPI,
            font_files=[str(file) for file in (*sorted(files), folder / "bundled.ttf")],
            font_family=serif,
            # This one also stands in for any named font that is missing, which is most often Arial or its like.
            serif_family=serif if _NAMES_A_SERIF.search(markup) else sans_serif,
            sans_serif_family=sans_serif,
            monospace_family=monospace,
            cursive_family=sans_serif,
            fantasy_family=sans_serif,
        )


@cache
def _installed_families() -> dict[str, list[Path]]:
    families: dict[str, list[Path]] = {}
    for file in installed_fonts():
        with suppress(OSError):
            name, _ = ImageFont.FreeTypeFont(file).getname()
            families.setdefault(name or "", []).append(file)
    return families
