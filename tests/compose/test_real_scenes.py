"""Pasting on the user's own scenes: labelled photos, whole frames, videos, and `like`."""

import json
import shutil
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import SMALL, box, createml, extent, full_mask, save, tree, yolo_splits
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from pycocotools import mask as coco_masks

import synthdet
from synthdet import Generator, SynthdetError

REAL = {"lime": (0, 255, 0), "navy": (0, 0, 255)}


def labelled_photos(folder, seed, has_masks, size=(400, 300), count=3):
    """As COCO. On black, each real object is alone in its channel, and is a wedge, which does not fill its box."""
    rng, images, annotations = np.random.default_rng(seed), [], []
    for number in range(count):
        photo = Image.new("RGB", size)
        for category, colour in enumerate(REAL.values()):
            width, height = rng.integers(size[0] // 8, size[0] // 3), rng.integers(size[1] // 8, size[1] // 2)
            x, y = category * size[0] // 2 + rng.integers(size[0] // 2 - width), rng.integers(size[1] - height)
            right, bottom = x + width, y + height
            corners = [(x, y), (right, y), (right, (y + bottom) // 2), (x, bottom)]
            ImageDraw.Draw(photo).polygon(corners, colour)
            encoded = coco_masks.encode(np.asfortranarray(np.asarray(photo)[..., category + 1] > 0))
            entry = {"id": len(annotations) + 1, "image_id": number, "category_id": category + 1}
            entry["bbox"] = coco_masks.toBbox(encoded).tolist()
            if has_masks:
                entry["segmentation"] = encoded | {"counts": encoded["counts"].decode()}
            annotations.append(entry)
        save(photo, folder / f"{number}.png")
        images.append({"id": number, "file_name": f"{number}.png", "width": size[0], "height": size[1]})
    categories = [{"id": number, "name": name} for number, name in enumerate(REAL, 1)]
    listing = {"images": images, "annotations": annotations, "categories": categories}
    (folder / "_annotations.coco.json").write_text(json.dumps(listing))
    return folder


def grown(mask, pixels):
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2)).view(bool)


@given(
    seed=st.integers(0, 10**6),
    has_masks=st.booleans(),
    photo_size=st.sampled_from([(400, 300), (1600, 900), (300, 400)]),
    canvas=st.sampled_from(["200x150", "120x240", "260x100"]),
    least=st.sampled_from([0.01, 0.6]),
)
def test_a_photos_objects_keep_true_labels_under_crops_flips_and_cover(
    sprites, seed, has_masks, photo_size, canvas, least
):
    folder = labelled_photos(Path(f"photos-{seed}-{has_masks}-{photo_size[0]}"), seed, has_masks, photo_size, 2)
    keys = {"size": canvas, "seed": seed, "objects": "2:6", "object_size": "0.3:0.7", "pose": {"mirror": True}}
    keys["layout"] = {"overlap": True, "min_visible": least, "scatter": 1, "cluster": 1}
    generator = Generator(sprites / "red.png", keys, backgrounds=folder)
    assert generator.classes == ("lime", "navy", "red")
    for sample in generator.samples(range(4)):
        for channel, name in enumerate(REAL, 1):
            # Between what surely shows and what may show lies the blur of resampling and of JPEG.
            level = sample.pixels[..., channel]
            surely, perhaps = ~grown(level < 200, 1), level > 40
            labels = [each for each in sample.annotation.objects if each.label == name]
            assert surely.any() <= len(labels) <= perhaps.any()
            for each in labels if surely.any() else []:
                edges = np.array([extent(level >= 200), extent(perhaps)])
                assert (edges.min(axis=0) - 2 <= each.box).all() and (each.box <= edges.max(axis=0) + 2).all()
                assert (each.mask is not None) == has_masks
                if has_masks:
                    mask = full_mask(each, sample.annotation)
                    assert grown(perhaps, 2)[mask].all() and grown(mask, 1)[surely].all()


@pytest.mark.parametrize("rules", [{}, {"overlap": True, "min_visible": 0.8}])
def test_a_photos_objects_count_in_occlusion(sprites, rules):
    keys = {"size": "200x150", "objects": 8, "object_size": 0.4, "layout": rules, "background": {"whole": True}}
    generator = Generator(sprites / "red.png", keys, backgrounds=labelled_photos(Path("p"), 0, True))
    objects = [each for sample in generator.samples(range(20)) for each in sample.annotation.objects]
    shares = [each.visible for each in objects if each.label in REAL]
    assert len(shares) == 40
    assert 0.8 <= min(shares) < 1 if rules else min(shares) == 1


def test_no_clutter_hides_a_photos_objects(sprites):
    settings = {"background.photos": 1, "background.whole": True, "camera": "off", "negatives.occluders": 0}
    settings |= {"appearance.shadow": 0, "layout.overlap": False}
    photos = labelled_photos(Path("p"), 0, False)
    generator = Generator(sprites / "red.png", "photo", size="200x150", backgrounds=photos, settings=settings)
    for sample in generator.samples([*range(6), 5000]):
        real = [each for each in sample.annotation.objects if each.label in REAL]
        assert len(real) == 2
        for each in real:
            inside = sample.pixels[each.box.top : each.box.bottom, each.box.left : each.box.right]
            assert np.median(inside, axis=(0, 1)) == pytest.approx(REAL[each.label], abs=8)


def test_each_labelled_photo_serves_one_split_on_any_number_of_workers(sprites):
    photos = labelled_photos(Path("p"), 0, True, count=12)
    before = tree(photos)
    for workers in (1, 2):
        made = synthdet.generate(sprites, f"on-{workers}", backgrounds=photos, count=140, workers=workers, **SMALL)
    assert (tree("on-1"), tree(photos)) == (tree("on-2"), before)
    generator, splits_of_photo = Generator(config=made.recipe), defaultdict(set)
    for name, split in yolo_splits(synthdet.to_yolo(made.folder, task="segment").folder).items():
        splits_of_photo[generator[int(name)].annotation.group].add(split)
    assert [len(splits) for splits in splits_of_photo.values()] == [1] * 12
    assert {"train", "valid"} <= set.union(*splits_of_photo.values())


def test_frames_of_one_clip_serve_one_split(sprites):
    createml(Path("p"), {f"{clip}-{frame}.png": [box(20, 20, 10, 10)] for clip in range(4) for frame in range(3)})
    for clip, frame in np.ndindex(4, 3):
        scene = cv2.resize(np.random.default_rng(clip).integers(0, 200, (8, 8, 3), np.uint8), (100, 100))
        save(scene + frame, Path(f"p/{clip}-{frame}.png"))
    samples = Generator(sprites, backgrounds="p", **SMALL).samples(range(40))
    assert len({each.annotation.group for each in samples}) == 4


def test_held_out_photos_are_not_pasted_on(sprites):
    for split, shade in {"train": 40, "valid": 140, "test": 240}.items():
        createml(Path("p", split), {"a.png": [box(20, 20, 10, 10)]})
        save(Image.new("RGB", (100, 100), (shade,) * 3), Path("p", split, "a.png"))
    samples = Generator(sprites, backgrounds="p", **SMALL).samples(range(12))
    assert {np.median(each.pixels) for each in samples} == {40}


def test_a_photo_that_no_crop_can_take_is_shown_whole(sprites):
    photo = Image.new("RGB", (100, 100))
    ImageDraw.Draw(photo).line((5, 5, 94, 94), "lime", 5)
    left, top, right, bottom = photo.getbbox()
    createml(Path("p"), {"a.png": [box((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, "pen")]})
    save(photo, Path("p/a.png"))
    generator = Generator(sprites / "red.png", size="160x90", backgrounds="p", settings={"layout.overlap": True})
    for sample in generator.samples(range(12)):
        assert sample.annotation.objects[0].box == pytest.approx(extent(sample.pixels[..., 1] > 128), abs=2)


def test_the_images_folder_of_a_dataset_brings_its_labels_and_a_folder_beside_it_has_none(sprites):
    for name in ("p/images/a.png", "p/rooms/b.png"):
        save(Image.new("RGB", (100, 100)), Path(name))
    Path("p/labels").mkdir()
    Path("p/labels/a.txt").write_text("0 0.5 0.5 0.2 0.2")
    Path("p/classes.txt").write_text("cat")
    assert "cat" in Generator(sprites, backgrounds="p/images").classes
    assert "cat" not in Generator(sprites, backgrounds="p/rooms").classes


def test_changed_labels_make_another_dataset(sprites):
    synthdet.generate(sprites, backgrounds=createml(Path("p"), {"a.png": [box(20, 20, 10, 10)]}), count=1, **SMALL)
    with pytest.raises(SynthdetError, match=r"changed: a\.png \(labels\)"):
        synthdet.generate(sprites, backgrounds=createml(Path("p"), {"a.png": [box(30, 20, 10, 10)]}), count=2, **SMALL)


def test_a_whole_background_lines_up_with_the_region(sprites):
    screen = Image.new("RGB", (640, 360), (90, 90, 90))
    ImageDraw.Draw(screen).rectangle((320, 180, 639, 359), (0, 0, 0))
    save(screen, Path("shots/a.png"))
    settings = {"background.whole": True, "layout.region": [0.5, 0.5, 1, 1], "pose.mirror": True}
    generator = Generator(sprites / "red.png", size="320x180", backgrounds="shots", settings=settings)
    for sample in generator.samples([*range(5), *range(3000, 3005)]):
        assert extent(sample.pixels[..., 2] < 45) == (160, 90, 320, 180)
        assert all(each.box.left >= 160 and each.box.top >= 90 for each in sample.annotation.objects)
    with pytest.raises(SynthdetError, match="--size 1024x576"):
        Generator(sprites, backgrounds="shots", settings=settings)


def test_a_video_gives_its_distinct_frames(sprites):
    rng = np.random.default_rng(0)
    scenes = [cv2.resize(rng.integers(0, 255, (9, 12, 3), np.uint8), (160, 120)) for _ in range(3)]
    Path("scenes").mkdir()
    video = cv2.VideoWriter("scenes/clip.mp4", cv2.VideoWriter_fourcc(*"mp4v"), 10, (160, 120))
    for scene, frames in zip(scenes, (60, 3, 3), strict=True):
        for _ in range(frames):
            video.write(cv2.add(scene, rng.integers(0, 6, scene.shape, np.uint8)))
    video.release()
    generator = Generator(sprites, backgrounds="scenes", size="160x120", objects=1, settings={"background.whole": 1})
    errors = [[np.median(cv2.absdiff(each.bgr, scene)) for scene in scenes] for each in generator.samples(range(90))]
    assert np.min(errors, axis=1).max() < 10
    assert np.bincount(np.argmin(errors, axis=1)) == pytest.approx([30] * 3, abs=12)
    for workers in (1, 2):
        synthdet.generate(sprites, f"on-{workers}", backgrounds="scenes/clip.mp4", count=70, workers=workers, **SMALL)
    assert tree("on-1") == tree("on-2")


def test_a_damaged_video_is_named(sprites):
    Path("clip.mp4").write_bytes(b"not a video")
    with pytest.raises(SynthdetError, match=r"clip\.mp4: not a video"):
        synthdet.generate(sprites, backgrounds="clip.mp4")


@pytest.fixture
def real():
    """Images of 400x200: red objects of 20 to 30 pixels, blue ones of 100 to 120, and a class that has no sprite."""
    entries = {
        f"{n}.jpg": [box(50, 50, 20 + n // 2, 20, "red"), box(250, 100, 50, 100 + n, "blue"), box(9, 9, 9, 9, "fly")]
        for n in range(21)
    }
    return createml(Path("real"), entries, (400, 200))


def test_like_fits_the_canvas_and_each_class_and_the_recipe_keeps_the_numbers(sprites, real):
    made = synthdet.generate(sprites, like=real, count=30)
    recipe = made.recipe
    assert recipe.size == (400, 200)
    assert recipe.objects[0] <= 3 <= recipe.objects[1]
    (red_low, red_high), (blue_low, blue_high) = recipe.class_sizes["red"], recipe.class_sizes["blue"]
    assert 0.06 < red_low < 0.1 and 0.15 < red_high < 0.25 and 0.3 < blue_low < 0.5 and 0.6 < blue_high < 0.9
    assert "The recipe misses the real sizes" not in str(synthdet.report(made.folder, real=real).findings)
    shutil.rmtree(real)
    again = synthdet.generate(out="again", config="output/recipe.yaml")
    assert again.recipe == recipe.model_copy(update={"classes": again.classes})


def test_other_flags_override_like_and_like_overrides_the_recipe(sprites, real):
    recipe = Generator(sprites, {"objects": 40, "size": 2000}, like=real, object_size=0.2).recipe
    assert (recipe.object_size, recipe.class_sizes, recipe.size) == ((0.2, 0.2), {}, (400, 200))
    assert recipe.objects[1] < 40
    square = Generator(sprites, like=real, size=100, objects=1).recipe
    assert (square.size, square.objects) == ((100, 100), (1, 1))
    assert square.class_sizes["blue"][0] < 0.25 < 0.3 < square.class_sizes["blue"][1] < 0.45  # of the long side


def test_the_report_judges_sizes_by_class(sprites, real):
    swapped = {"class_sizes": {"red": "0.4:0.7", "blue": "0.08:0.2"}}
    made = synthdet.generate(sprites, count=20, size="400x200", settings=swapped)
    (finding,) = [each for each in synthdet.report(made.folder, real=real).findings if "real sizes" in each.title]
    assert "red (100%" in finding.text and "blue (100%" in finding.text
    assert finding.flags == "--like real"
