"""One photo's cut-outs, by whichever means it allows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from synthdet.core.annotations import Annotation, Box, Mask
from synthdet.core.errors import SynthdetError
from synthdet.core.imaging import Pixels
from synthdet.core.imaging.decode import on_white, read_picture
from synthdet.cutouts.artwork import ready_sprites
from synthdet.cutouts.masks import frame_of
from synthdet.cutouts.matting import matted, trimmed
from synthdet.extraction.inputs.atlas import read_frames
from synthdet.extraction.inputs.mask_files import mask_in, read_masks, separate_objects
from synthdet.extraction.inputs.photos import InputPhoto
from synthdet.extraction.prompts.boxes import Segmented, segment_boxes
from synthdet.extraction.prompts.subject import segment_subject
from synthdet.extraction.screening import Reason, Rejection, worst_rejection
from synthdet.extraction.segmenter import Segmenter

MISSED_SIDE = 512  # pixels; the picture of an object that got no mask only shows what was missed


class CutObject(NamedTuple):
    label: str
    box: Box[float]
    """Its label's box; or, in a photo without labels, its own."""
    rgba: Pixels
    rejection: Rejection | None = None


class Loaded(NamedTuple):
    """A photo's files, decoded."""

    rgba: Pixels
    masks: list[Mask]
    frames: Sequence[tuple[Box[int], Pixels]] = ()
    """Those of an atlas or an animation, each with its place in the picture."""


def load(photo: InputPhoto) -> Loaded:
    """Everything that can go wrong with one photo goes wrong here, before the model sees it."""
    picture = read_picture(photo.file)
    if photo.annotation and picture.size != (photo.annotation.width, photo.annotation.height):
        raise SynthdetError(f"{photo.file} is not of the size that its labels give. Label it again.")
    rgba = np.asarray(picture.convert("RGBA"))
    frames = [] if photo.annotation or photo.mask_files else read_frames(photo.file, rgba, photo.atlas)
    if frames:
        return Loaded(rgba, [], frames)
    if not rgba[..., 3].any():
        raise SynthdetError(f"{photo.file}: every pixel is transparent. Export it again with its layer showing.")
    masks = [mask for file in photo.mask_files for mask in read_masks(file, frame_of(rgba))]
    if photo.mask_files and not masks and not photo.annotation:
        raise SynthdetError(f"{photo.mask_files[0]} is blank. Paint the object white on black.")
    return Loaded(rgba, masks)


def cut_objects(photo: InputPhoto, loaded: Loaded, segmenter: Segmenter) -> list[CutObject]:
    """For a labelled photo, one for each object, in order."""
    if loaded.frames:
        return [each for box, rgba in loaded.frames for each in _cut_frame(photo, box, rgba, segmenter)]
    rgb = np.asarray(on_white(Image.fromarray(loaded.rgba)))
    if photo.annotation:
        return _labelled(photo.annotation, rgb, loaded.masks, segmenter)
    ready = [] if loaded.masks else ready_sprites(loaded.rgba)
    if ready:
        return [CutObject(photo.label, box, rgba) for box, rgba in ready]
    if len(loaded.masks) == 1:
        found = [Segmented(mask) for mask in separate_objects(loaded.masks[0])]
    else:
        found = [Segmented(mask) for mask in loaded.masks] or [segment_subject(segmenter, rgb)]
    return [_screened(photo.label, each.mask.box if each.mask else frame_of(rgb), rgb, each, found) for each in found]


def _cut_frame(photo: InputPhoto, box: Box[int], rgba: Pixels, segmenter: Segmenter) -> list[CutObject]:
    """An atlas's frame is a sprite even if it is opaque, as a tile is. An opaque animation shows a scene."""
    if photo.atlas or rgba[..., 3].min() < 255:
        return [CutObject(photo.label, box, trimmed(rgba))]
    return cut_objects(photo, Loaded(rgba, []), segmenter)


def _labelled(annotation: Annotation, rgb: Pixels, masks: list[Mask], segmenter: Segmenter) -> list[CutObject]:
    objects = annotation.objects
    found = [Segmented(each.mask or mask_in(each.box, masks)) for each in objects]
    unmasked = [number for number, each in enumerate(found) if each.mask is None]
    segmented = segment_boxes(segmenter, rgb, [objects[number].box for number in unmasked])
    for number, each in zip(unmasked, segmented, strict=True):
        found[number] = each
    pairs = zip(objects, found, strict=True)
    return [_screened(each.label, each.box, rgb, own, found, each.visible) for each, own in pairs]


def _screened(
    label: str, box: Box[float], rgb: Pixels, own: Segmented, found: Sequence[Segmented], visible: float = 1
) -> CutObject:
    frame = frame_of(rgb)
    rgba = matted(rgb, own.mask, own.tolerance) if own.mask else None
    if own.mask is None or rgba is None or not rgba[..., 3].any():
        crop = Image.fromarray(rgb).crop(box.padded(1).clipped(frame)).convert("RGBA")
        crop.thumbnail((MISSED_SIDE, MISSED_SIDE))
        return CutObject(label, box, np.asarray(crop), Rejection(Reason.DOUBTFUL, 2))
    others = [each.mask for each in found if each.mask and each is not own]
    return CutObject(label, box, rgba, worst_rejection(own.mask, frame, others, own.confidence, visible))
