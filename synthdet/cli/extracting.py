"""The command that makes sprites from photos: extract."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

import synthdet
from synthdet.cli.dataset_options import ReadOptions
from synthdet.cli.groups import if_interrupted
from synthdet.cli.training_options import Device
from synthdet.core.errors import a_few, counted
from synthdet.core.system.shell import quoted

if TYPE_CHECKING:
    from synthdet.extraction.extracting import Extracted

Photos = Annotated[
    Path,
    Argument(
        metavar="PHOTOS",
        help="A labelled dataset, photos of one object each (mug/*.jpg), images/ beside masks/, or sprite sheets.",
    ),
]
Model = Annotated[
    str | None,
    Option(metavar="NAME", help="A SAM 2 model's Hugging Face name or folder.  [default: facebook/sam2.1-hiera-tiny]"),
]


def extract(
    *,
    photos: Photos,
    out: Annotated[Path, Option(metavar="DIR", help="The sprites folder to write, or to add to.")] = Path("sprites"),
    model: Model = None,
    device: Device = None,
    read_options: ReadOptions,
) -> None:
    """Cut the objects out of photos, and save them as sprites."""
    with if_interrupted("Run the same command to finish."):
        made = synthdet.extract(photos, out, model=model, device=device, **read_options.given())
    echo(extracted(made, photos))
    if not (made.sprites or made.deleted):
        raise Exit(1)


def extracted(made: "Extracted", photos: Path) -> str:
    total = sum(map(len, made.sprites.values()))
    already = f" ({total - made.new_sprites:,} there already)" if total > made.new_sprites else ""
    counts = [f"{label} {len(files):,}" for label, files in made.sprites.items()]
    lines = [f"{counted(total, 'sprite')} in {made.folder}{already}" + (f": {a_few(counts, 20)}." if counts else ".")]
    if made.set_aside:
        reasons = ", ".join(f"{number:,} {reason}" for reason, number in made.set_aside.items())
        lines.append(f"Set aside in {made.folder / '.set-aside'}: {reasons}.")
    if made.deleted:
        lines.append(f"Did not bring back {counted(made.deleted, 'sprite')} that you deleted.")
    lines.append(f"Look through {made.contact_sheet}, and delete any sprite that is wrong.")
    if total:
        scenes = f" --backgrounds {quoted(photos)} --like {quoted(photos)}" if made.from_labels else ""
        lines.append(f"Next: synthdet generate {quoted(made.folder)} --config photo{scenes}")
    return "\n".join(lines)
