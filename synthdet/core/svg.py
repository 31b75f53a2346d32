"""SVG drawings as PNG."""

import re
from pathlib import Path
from xml.etree import ElementTree

import resvg_py

from synthdet.core.errors import SynthdetError

_NAMESPACE = "http://www.w3.org/2000/svg"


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
        names = set()
        for element in root.iter():
            names.add(name := element.tag.rpartition("}")[2])
            for key, target in element.attrib.items():
                if key.endswith("href") and name != "a" and not re.match(r"\s*(#[^/\\]*$|data:[^,]*,)", target):
                    raise SynthdetError(f"{file}: points at `{target[:80]}`, outside itself. Embed that in the SVG.")
        if root.tag == "svg":  # as copied out of a web page
            root.set("xmlns", _NAMESPACE)
        text = ElementTree.tostring(root, encoding="unicode")
        if "var(--" in text:
            raise SynthdetError(f"{file}: its CSS variables would be drawn black. Write the colours out, or use PNG.")
        return resvg_py.svg_to_bytes(text, width=side, height=side, dpi=96, skip_system_fonts="text" not in names)
    except (ElementTree.ParseError, ValueError, RecursionError) as error:
        raise SynthdetError(f"{file}: cannot be drawn ({error}). Save it again, or as PNG.") from None
