"""One pass over the photos, which does only what the record says has not been done."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from synthdet.core.annotations import Box, Object
from synthdet.core.errors import SynthdetError, notice
from synthdet.core.system.files import digest
from synthdet.core.system.names import SafeNames
from synthdet.extraction.cutting import CutObject, cut_objects, load
from synthdet.extraction.inputs.photos import InputPhoto
from synthdet.extraction.screening import Reason
from synthdet.extraction.segmenter import Segmenter
from synthdet.extraction.store.record import CutRecord, photo_key
from synthdet.extraction.store.sprite_folder import SpriteFolder

ADJUSTED, UNTOUCHED = 0.5, 0.99  # the least IoU of a box with what it was, if the user has adjusted it, and if not
USABLE = 1  # the greatest severity of a flaw that a fallback may have
FALLBACKS = 2  # how many flawed sprites a class keeps if it has no sound one


class Run:
    def __init__(self, folder: SpriteFolder, segmenter: Segmenter, place: Path) -> None:
        self._folder = folder
        self._segmenter = segmenter
        self._place = place.resolve()
        self._taken: set[str] = set()
        """The digests of the photos whose objects this run has gone through."""
        self._seen: dict[str, set[int]] = defaultdict(set)
        """For each photo's key, the numbers of the entries that this run has come across."""
        self.new_sprites = 0
        self.unreadable: dict[Path, str] = {}

    def entries(self) -> Iterator[tuple[str, int, CutRecord]]:
        """Those of this run's photos, each with its photo's key and its number."""
        for key, numbers in self._seen.items():
            entries = self._folder.record.read(key)
            yield from ((key, number, entries[number]) for number in sorted(numbers))

    def hold_out(self, files: Sequence[Path]) -> None:
        """A photo may have been a training image when it was last seen, so take its sprites out of use."""
        entries = list(self._folder.record.numbered())
        digests = set(map(digest, files)) if entries else set()
        for key, number, entry in entries:
            if entry.photo_digest in digests and (entry.is_kept or entry.reason == Reason.HELD_OUT):
                self._folder.change(key, number, is_kept=False, reason=Reason.HELD_OUT)
                self._seen[key].add(number)

    def take(self, photo: InputPhoto) -> None:
        key = self._key(photo)
        if key is None:
            return
        entries = self._folder.record.read(key)
        known = {number: entry for number, entry in enumerate(entries) if entry.may_show(photo.label)}
        if photo.annotation:
            objects = enumerate(photo.annotation.objects)
            wanted = [number for number, each in objects if not self._recognise(key, entries, each, photo)]
            found = self._cut(photo) if wanted else []
            if found:
                self._add(key, photo, {number: found[number] for number in wanted}, len(found))
        elif not known:
            found = self._cut(photo)
            self._add(key, photo, dict(enumerate(found)), len(found))
        elif key not in self._seen:
            for number, entry in known.items():
                if not (entry.is_labelled and entry.reason == Reason.RELABELLED):
                    self._update(key, number, entry, entry.label if entry.is_labelled else photo.label)
        else:
            first = known[min(known)]
            if first.label != photo.label:
                notice(f"Skipped {photo.file}: it is the same picture as {first.photo} of `{first.label}`.")
        if photo.file not in self.unreadable:
            self._taken.add(digest(photo.file))

    def withdraw_relabelled(self, left_out: Iterable[Path]) -> None:
        """Set aside each sprite whose label or mask has been deleted or redrawn, or whose photo is now `left_out`."""
        self._taken.update(map(digest, left_out))
        for key, number, entry in list(self._folder.record.numbered()):
            is_stale = entry.photo_digest in self._taken and number not in self._seen[key]
            if is_stale and entry.is_kept and not entry.is_by_hand and self._is_from_here(entry):
                self._folder.change(key, number, is_kept=False, reason=Reason.RELABELLED)
                self._seen[key].add(number)

    def _is_from_here(self, entry: CutRecord) -> bool:
        """Another dataset may label other objects in the same photo."""
        source = Path(entry.source or self._place)
        return source.is_relative_to(self._place) or self._place.is_relative_to(source) or not source.exists()

    def keep_fallbacks(self) -> None:
        """A class without sprites would never be drawn, so it keeps the least flawed of those set aside."""
        served = {entry.label for entry in self._folder.record.entries() if entry.is_kept}
        usable = defaultdict(list)
        for key, number, entry in self.entries():
            is_usable = entry.severity <= USABLE and not entry.is_withdrawn and self._folder.holds(entry)
            if entry.label not in served and is_usable:
                usable[entry.label].append((entry.severity, key, number))
        for label, candidates in usable.items():
            if not self._folder.has_sprites(label):
                for _, key, number in sorted(candidates)[:FALLBACKS]:
                    self._folder.change(key, number, is_kept=True)
                    self.new_sprites += 1

    def _recognise(self, key: str, entries: Sequence[CutRecord], labelled: Object, photo: InputPhoto) -> bool:
        """Whether this object has an entry. One that was set aside gets another try if its box has been fixed."""
        matches, mask_digest = [], _mask_digest(labelled, photo)
        for number, entry in enumerate(entries):
            iou = labelled.box.iou(Box(*entry.box))
            is_flawed = not (entry.is_kept or entry.is_withdrawn)
            is_free = number not in self._seen[key] and entry.may_show(labelled.label)
            has_same_mask = entry.mask_digest in (None, mask_digest)
            if is_free and has_same_mask and iou >= (UNTOUCHED if is_flawed else ADJUSTED):
                matches.append((iou, entry.label == labelled.label, number))
        if matches:
            number = max(matches)[2]
            self._update(key, number, entries[number], labelled.label)
        return bool(matches)

    def _update(self, key: str, number: int, entry: CutRecord, label: str) -> None:
        """The sprite follows its photo into another class, or back into use."""
        self._seen[key].add(number)
        if entry.is_withdrawn:
            self._folder.change(key, number, label=label, is_kept=True, reason=None)
        elif entry.label != label:
            self._folder.change(key, number, label=label)

    def _key(self, photo: InputPhoto) -> str | None:
        files = [photo.file]
        if not photo.annotation:
            files += filter(None, [*photo.mask_files, photo.atlas])
        with self._skipping(photo):
            return photo_key(files)
        return None

    def _cut(self, photo: InputPhoto) -> list[CutObject]:
        loaded = None
        with self._skipping(photo):
            loaded = load(photo)
        return cut_objects(photo, loaded, self._segmenter) if loaded else []

    def _add(self, key: str, photo: InputPhoto, found: dict[int, CutObject], count: int) -> None:
        """`count` is how many objects the photo has in all."""
        stem = SafeNames().claim(photo.file.stem)
        sprites = []
        for number, cut in found.items():
            entry = CutRecord(
                photo=photo.file.name.encode(errors="replace").decode(),
                photo_digest=digest(photo.file),
                label=cut.label,
                box=cut.box,
                is_labelled=photo.annotation is not None,
                file=f"{stem}_{number:0{len(str(count - 1))}}.png" if count > 1 else f"{stem}.png",
                is_kept=cut.rejection is None,
                mask_digest=_mask_digest(photo.annotation.objects[number], photo) if photo.annotation else None,
                source=str(self._place).encode(errors="replace").decode(),
                **(cut.rejection._asdict() if cut.rejection else {}),
            )
            sprites.append((entry, cut.rgba))
            self.new_sprites += entry.is_kept
        if sprites:
            self._seen[key].update(self._folder.add(key, sprites))

    @contextmanager
    def _skipping(self, photo: InputPhoto) -> Iterator[None]:
        """One bad photo does not stop the rest."""
        try:
            yield
        except SynthdetError as error:
            self.unreadable[photo.file] = str(error)
        except OSError as error:
            self.unreadable[photo.file] = f"{error.filename or photo.file}: {error.strerror}. Fix it, or remove it."


def _mask_digest(labelled: Object, photo: InputPhoto) -> str:
    if labelled.mask:
        return hashlib.sha256(repr(labelled.mask).encode()).hexdigest()[:20]
    return photo_key(photo.mask_files) if photo.mask_files else ""
