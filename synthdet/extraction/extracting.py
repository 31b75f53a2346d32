"""`extract`: a sprites folder from photos."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from tqdm import tqdm

from synthdet.core.arguments import checked
from synthdet.core.errors import SynthdetError, UsageError, a_few, bullets, counted, notice
from synthdet.core.system.files import EXTRACT_MARK, StrPath, check_replaceable, sole_writer, unused
from synthdet.core.system.shell import quoted
from synthdet.extraction.inputs.photos import find_photos
from synthdet.extraction.run import Run
from synthdet.extraction.sam import segmenter_for
from synthdet.extraction.screening import Reason
from synthdet.extraction.segmenter import Segmenter
from synthdet.extraction.store.contact_sheet import write_contact_sheet
from synthdet.extraction.store.record import CutRecord
from synthdet.extraction.store.sprite_folder import SpriteFolder, may_hold_sprites
from synthdet.formats.opening import ReadOptions
from synthdet.sources.folders import picture_files

CONTACT_SHEET = "contact-sheet.jpg"


@dataclass(frozen=True)
class Extracted:
    """What has become of the objects in these photos, in this call and in earlier ones."""

    folder: Path
    sprites: dict[str, list[Path]]
    """The files of each class."""
    new_sprites: int
    set_aside: dict[str, int]
    """How many objects, by reason."""
    deleted: int
    """Sprites that the user has removed."""
    held_out: int
    """Photos in the valid and test splits, which were not used."""
    unreadable: dict[Path, str]
    """Photos that were skipped, each with the cause."""
    contact_sheet: Path
    from_labels: bool
    """Whether the photos have labels, and so can serve as `backgrounds` and `like`."""

    def __fspath__(self) -> str:
        """So that it can be given as `sprites`."""
        return str(self.folder)


@checked
def extract(
    photos: StrPath,
    out: StrPath = "sprites",
    *,
    model: StrPath | Segmenter | None = None,
    device: str | int | None = None,
    **read_options: Unpack[ReadOptions],
) -> Extracted:
    """Cut the objects out of labelled or unlabelled photos, or the frames out of sprite sheets, into `out`.

    `model` is a SAM 2 model's name or folder. Objects that an earlier call has dealt with are left as they are.
    """
    place, root = Path(photos), Path(out)
    _check_out(place, root)
    segmenter = segmenter_for(model, device)
    found, division = find_photos(place, read_options)
    with sole_writer(root / EXTRACT_MARK):
        folder = SpriteFolder(root)
        run = Run(folder, segmenter, place)
        run.hold_out(division.held_out)
        for photo in tqdm(found, "Extracting", unit="photo", leave=False, disable=None):
            run.take(photo)
        if all(photo.file in run.unreadable for photo in found):
            raise SynthdetError(bullets(f"No photo in {place} could be read:", run.unreadable.values()))
        from_labels = any(photo.annotation for photo in found)
        not_in_dataset = set(picture_files(place)) if from_labels else set()
        not_in_dataset -= {photo.file for photo in found}
        run.withdraw_relabelled(filter(Path.is_file, not_in_dataset))
        run.keep_fallbacks()
        write_contact_sheet(root / CONTACT_SHEET, list(filter(folder.holds, folder.record.entries())))
        return _summary(run, folder, division.left_out, from_labels)


def _check_out(place: Path, root: Path) -> None:
    photos, sprites = place.resolve(), root.resolve()
    if sprites.is_relative_to(photos) or photos.is_relative_to(sprites):
        beside = unused((photos if place.is_dir() else photos.parent).parent / "sprites")
        raise UsageError(
            f"The sprites folder, {root}, must be apart from the photos in {place}. "
            f"Name another, as in --out {quoted(beside)}"
        )
    if not may_hold_sprites(root):
        raise UsageError(f"{root} is a file or a dataset, not a sprites folder. Choose another folder with --out.")
    check_replaceable(root / CONTACT_SHEET)


def _summary(run: Run, folder: SpriteFolder, held_out: int, from_labels: bool) -> Extracted:
    """It also gives notice of whatever the user should look at."""
    entries = [entry for _, _, entry in run.entries()]
    kept = [entry for entry in entries if entry.is_kept and folder.holds(entry)]
    sprites = defaultdict(list)
    for entry in sorted(kept, key=lambda entry: entry.file):
        sprites[entry.label].append(folder.root / entry.file)
    if run.unreadable:
        notice(bullets(f"Skipped {counted(len(run.unreadable), 'photo')}:", run.unreadable.values()))
    _notice_what_to_look_at(entries, kept, folder, run.new_sprites)
    return Extracted(
        folder=folder.root,
        sprites=dict(sprites),
        new_sprites=run.new_sprites,
        set_aside=dict(Counter(str(entry.reason) for entry in entries if not entry.is_kept)),
        deleted=sum(entry.is_kept for entry in entries) - len(kept),
        held_out=held_out,
        unreadable=run.unreadable,
        contact_sheet=folder.root / CONTACT_SHEET,
        from_labels=from_labels,
    )


def _notice_what_to_look_at(entries: list[CutRecord], kept: list[CutRecord], folder: SpriteFolder, new: int) -> None:
    flawed = [f"{entry.file} ({entry.reason})" for entry in kept if entry.reason]
    if flawed:
        notice(f"Kept for want of a better sprite of their class: {a_few(flawed, 10)}. Look at these.")

    renamed = {entry.label: entry.moved_to for entry in kept if entry.moved_to}
    staying = {entry.label for entry in kept if not entry.moved_to}
    divided = [f"{label} to {moved_to}" for label, moved_to in renamed.items() if label in staying]
    if new and divided:
        notice(f"You have moved sprites from {a_few(divided)}. To rename a whole class, rename it in the photos too.")

    labels = {entry.moved_to or entry.label for entry in entries if entry.reason != Reason.RELABELLED}
    bare = sorted(label for label in labels if not folder.has_sprites(label))
    if bare:
        notice(f"There is no sprite of {a_few(bare, 10)}. Add photos that show the whole object, clear of others.")
