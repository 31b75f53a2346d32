"""A generated dataset whose labels the user has corrected or added to."""

from dataclasses import replace

from synthdet.core.annotations import Annotation
from synthdet.core.errors import a_few, muted, notice
from synthdet.dataset.dataset import Dataset
from synthdet.dataset.manifest import Manifest
from synthdet.dataset.store import Store
from synthdet.formats.read.folder import Folder
from synthdet.formats.read.foreign import READERS, collector_paused, dataset_of
from synthdet.formats.read.labels import Labels, Request


def open_edited(store: Store, manifest: Manifest, request: Request) -> Dataset:
    notice(f"The labels in {store.images} have been edited, so they are read from there.")
    folder, labels = Folder(store.images), Labels(classes=list(manifest.classes))
    # The generated boxes are centres, in pixels, and they outnumber any slips among the edits.
    request = request._replace(
        read_options={"anchor": "centre", "classes": request.read_options.get("classes")}, classes=manifest.classes
    )
    with collector_paused():
        if not store.listing.exists():
            labels.annotations = {each.image: each for each in store.annotations() if folder.at(each.image)}
        for reader in READERS:  # CreateML comes first, so a file that was saved for one image replaces its entry
            if files := reader.find(folder):
                with muted():  # each reader would count the images of the others as unlabelled
                    read = reader.read(folder, files, request)
                labels.annotations |= {image: read.annotations[image] for image in read.files}
                labels.files |= read.files
                if reader is not READERS[0]:
                    notice(f"Using the {reader.format} labels in {a_few(files)}.")
        if unlabelled := [image for image in folder.images if image not in labels.annotations]:
            notice(f"Left out, as no entry names them: {a_few(unlabelled)}")
        for original in store.annotations():
            if edited := labels.annotations.get(original.image):
                labels.annotations[original.image] = _with_masks(edited, original)
        dataset = dataset_of(folder, labels, {}, request)
    return replace(dataset, root=store.root, is_generated=True, is_edited=True)


def _with_masks(edited: Annotation, original: Annotation) -> Annotation:
    """A box that has not moved keeps its mask, its angle and its transcript."""
    if (edited.width, edited.height) != (original.width, original.height):
        return edited
    unmatched, objects = list(original.objects), []
    for each in edited.objects:
        box = tuple(map(round, each.box))
        if same := next((was for was in unmatched if tuple(map(round, was.box)) == box), None):
            unmatched.remove(same)
        objects.append(same._replace(label=each.label) if same else each)
    if [each.label for each in objects] != [each.label for each in original.objects]:
        objects = [each._replace(text=None) for each in objects]  # its characters may have changed
    return replace(original, objects=tuple(objects))
