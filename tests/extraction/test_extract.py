"""`extract`, with a segmenter that knows flat colours."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import cli, extent, save, tree
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import synthdet
from synthdet.core.system.scratch import ScratchFolder

TABLE, RED, BLUE, YELLOW = (40, 160, 60), (220, 30, 30), (30, 30, 220), (240, 220, 40)
CLASSES = ["plum", "box"]


class NoModel:
    def encode(self, rgb):
        pytest.fail("This should need no model.")


def scene(*shapes, size=(200, 150), table=TABLE):
    """Each shape is (kind, edges, colour); later ones lie in front."""
    picture = Image.new("RGB", size, table)
    for kind, edges, colour in shapes:
        getattr(ImageDraw.Draw(picture), kind)(edges, colour)
    return picture


def plum(shift=0):
    return scene(("ellipse", (60 + shift, 40, 130 + shift, 100), RED))


def where(picture, colour):
    return (np.asarray(picture) == colour).all(axis=2)


def boxed(name, picture, objects, folder="photos", classes=CLASSES):
    """Add a photo to a YOLO folder. `objects` gives the class of each colour."""
    folder = Path(folder)
    save(picture, folder / "images" / f"{name}.png")
    rows = []
    for colour, label in objects.items():
        left, top, right, bottom = np.divide(extent(where(picture, colour)), picture.size * 2)
        rows.append(f"{classes.index(label)} {(left + right) / 2} {(top + bottom) / 2} {right - left} {bottom - top}")
    (folder / "labels").mkdir(exist_ok=True)
    (folder / "labels" / f"{name}.txt").write_text("\n".join(rows))
    Path(folder.parts[0], "data.yaml").write_text(json.dumps({"names": classes}))


def pngs(folder="sprites"):
    """What `generate` would read."""
    return sorted(name for name in tree(folder) if name.endswith(".png") and not name.startswith("."))


def assert_is_cut_out(file, picture, colour, least_iou=0.97):
    sprite, truth = np.asarray(Image.open(file)), where(picture, colour)
    left, top, right, bottom = extent(truth)
    assert np.abs(np.subtract(sprite.shape[:2], (bottom - top, right - left))).max() <= 1
    alpha = cv2.resize(sprite[..., 3], (right - left, bottom - top)) > 127
    truth = truth[top:bottom, left:right]
    assert (alpha & truth).sum() / (alpha | truth).sum() >= least_iou
    assert np.abs(sprite[sprite[..., 3] > 0][:, :3] - np.array(colour)).max() <= 30, "a halo"


def test_boxes_become_a_folder_that_generate_reads_in_silence(segmenter, caplog):
    picture = scene(("ellipse", (10, 20, 70, 80), RED), ("rectangle", (100, 50, 180, 120), BLUE))
    boxed("a", picture, {RED: "plum", BLUE: "box"})
    boxed("cut", scene(("ellipse", (-30, 20, 40, 90), RED)), {RED: "plum"})
    before = tree("photos")
    made = synthdet.extract("photos", model=segmenter)
    assert pngs() == ["box/a_1.png", "plum/a_0.png"]
    assert_is_cut_out(made.sprites["plum"][0], picture, RED)
    assert_is_cut_out(made.sprites["box"][0], picture, BLUE)
    assert len(segmenter.encoded) == 2
    assert tree("photos") == before
    assert np.abs(np.asarray(Image.open(made.contact_sheet)) - np.array(BLUE)).max(axis=2).min() < 10
    assert synthdet.generate("sprites", count=2, size="96x96", objects="1:1", workers=1).classes == ("box", "plum")
    assert not caplog.messages


@given(st.integers(0, 2**32 - 1), st.integers(0, 1), st.sampled_from([0, 0.6, 1.0]))
def test_a_loose_mask_on_a_soft_edge_leaves_no_halo(seed, spill, blur):
    random = np.random.default_rng(seed)
    colour, table = random.permutation([RED, BLUE, YELLOW, TABLE, (255, 255, 255), (0, 0, 0)])[:2].tolist()
    width, height = random.integers(40, 100, 2)
    picture = scene(("ellipse", (30, 20, 30 + width, 20 + height), tuple(colour)), table=tuple(table))
    soft = cv2.GaussianBlur(np.asarray(picture), (0, 0), blur) if blur else np.asarray(picture)
    mask = cv2.dilate(where(picture, colour).astype(np.uint8) * 255, np.ones((3, 3), np.uint8), iterations=spill)
    with ScratchFolder() as folder:
        save(soft, folder / "photos/plum/images/1.png")
        save(mask, folder / "photos/plum/masks/1.png")
        sprite = np.asarray(Image.open(synthdet.extract(folder / "photos", folder / "sprites").sprites["plum"][0]))
    towards_table = np.subtract(table, colour)
    share_of_table = (sprite[..., :3] - np.array(colour)) @ towards_table / (towards_table @ towards_table)
    assert (share_of_table * sprite[..., 3] / 255).max() < 0.25
    assert (sprite[..., 3] > 127).sum() == pytest.approx(where(picture, colour).sum(), rel=0.1)


def test_scraps_go_while_a_handle_and_its_hole_stay(segmenter):
    shapes = [("ellipse", (40, 30, 130, 120), RED), ("ellipse", (65, 55, 105, 95), TABLE)]
    picture = scene(*shapes, ("line", (130, 75, 180, 75), RED))
    boxed("a", picture, {RED: "plum"})
    save(
        scene(*shapes, ("line", (130, 75, 180, 75), RED), ("ellipse", (160, 35, 166, 41), RED)),
        Path("photos/images/a.png"),
    )
    assert_is_cut_out(synthdet.extract("photos", model=segmenter).sprites["plum"][0], picture, RED)


def test_a_thin_outline_and_a_part_of_the_backgrounds_colour_stay():
    picture = scene(("rectangle", (40, 30, 139, 109), (0, 0, 0)), ("rectangle", (41, 31, 138, 108), TABLE))
    ImageDraw.Draw(picture).rectangle((42, 32, 137, 107), YELLOW)
    save(picture, Path("plum/images/1.png"))
    save(scene(("rectangle", (40, 30, 139, 109), "white"), table="black"), Path("plum/masks/1.png"))
    sprite = np.asarray(Image.open(synthdet.extract("plum").sprites["plum"][0]))
    assert sprite.shape[:2] == (80, 100)
    assert (sprite[2:-2, :, 3] > 127).all()


def test_flawed_objects_are_set_aside_and_counted(segmenter):
    boxed("good", plum(), {RED: "plum"})
    boxed("cut", scene(("ellipse", (160, 20, 230, 90), RED)), {RED: "plum"})
    boxed("tiny", scene(("ellipse", (50, 50, 60, 60), RED)), {RED: "plum"})
    behind = scene(("ellipse", (50, 30, 140, 120), RED), ("rectangle", (70, 10, 120, 140), BLUE))
    boxed("hidden", behind, {RED: "plum", BLUE: "box"})
    boxed("wrong", plum(1), {RED: "plum"})
    Path("photos/labels/wrong.txt").write_text("0 0.5 0.5 0.55 0.6")
    made = synthdet.extract("photos", model=segmenter)
    assert pngs() == ["box/hidden_1.png", "plum/good.png"]
    assert made.set_aside == {"cut by the frame": 1, "tiny": 1, "largely hidden": 1, "doubtfully masked": 1}
    assert Path("sprites/.set-aside/largely-hidden/plum/hidden_0.png").is_file()


def test_a_class_with_no_sound_sprite_keeps_its_least_flawed(segmenter, caplog):
    for name, right in (("a", 202), ("b", 204), ("c", 206), ("half", 235)):
        boxed(name, scene(("ellipse", (right - 70, 20, right, 90), RED)), {RED: "plum"})
    boxed("speck", scene(("rectangle", (50, 50, 55, 55), BLUE)), {BLUE: "box"})
    synthdet.extract("photos", model=segmenter)
    assert pngs() == ["plum/a.png", "plum/b.png"]
    assert "plum/a.png (cut by the frame)" in caplog.text
    assert "no sprite of box" in caplog.text
    shutil.rmtree("sprites/plum")
    synthdet.extract("photos", model=segmenter)
    assert pngs() == []


def test_small_objects_in_a_large_photo_share_a_close_view(segmenter):
    picture = scene(
        ("ellipse", (900, 700, 960, 750), RED), ("rectangle", (990, 690, 1040, 740), BLUE), size=(1400, 1000)
    )
    boxed("a", picture, {RED: "plum", BLUE: "box"})
    made = synthdet.extract("photos", model=segmenter)
    assert segmenter.encoded == [(384, 384)]
    assert_is_cut_out(made.sprites["plum"][0], picture, RED)
    assert_is_cut_out(made.sprites["box"][0], picture, BLUE)


def test_polygons_need_no_model():
    corners = [(30, 20), (150, 40), (60, 130)]
    picture = scene(("polygon", corners, RED))
    boxed("a", picture, {RED: "plum"})
    points = " ".join(f"{(x + 0.5) / 200} {(y + 0.5) / 150}" for x, y in corners)
    Path("photos/labels/a.txt").write_text(f"0 {points}")
    sprite = np.asarray(Image.open(synthdet.extract("photos", model=NoModel()).sprites["plum"][0]))
    assert (sprite[..., 3] > 127).sum() == pytest.approx(where(picture, RED).sum(), rel=0.05)


@pytest.mark.parametrize("layout", ["a file each", "one colour each", "one for all"])
def test_boxes_find_their_masks_beside_the_images(segmenter, layout):
    picture = scene(("ellipse", (10, 20, 70, 80), RED), ("ellipse", (100, 50, 180, 120), BLUE))
    boxed("a", picture, {RED: "plum", BLUE: "box"})
    red, blue = (where(picture, colour).astype(np.uint8) for colour in (RED, BLUE))
    files = {
        "a file each": {"a_1": 255 * red, "a_0": 255 * blue},
        "one colour each": {"a": red + 2 * blue},
        "one for all": {"a_mask": 255 * (red + blue)},
    }
    for name, mask in files[layout].items():
        save(mask, Path(f"photos/masks/{name}.png"))
    made = synthdet.extract("photos", model=segmenter)
    assert not segmenter.encoded
    assert_is_cut_out(made.sprites["plum"][0], picture, RED)
    assert_is_cut_out(made.sprites["box"][0], picture, BLUE)


MASK_FILES = {
    "1.png": lambda mask: mask,
    "1.PNG": lambda mask: mask // 255,
    "1.bmp": lambda mask: Image.fromarray(255 - mask).convert("1"),
    "1.jpg": lambda mask: mask,
    "1.tif": lambda mask: (mask // 255).astype(np.uint16),
    "1_mask.png": lambda mask: np.dstack([mask * 0, mask * 0, mask * 0, mask]),
    "1-mask.png": lambda mask: cv2.resize(mask, None, fx=2, fy=2),
    "1.png.png": lambda mask: Image.fromarray(np.dstack([mask // 2, mask * 0, mask * 0])).quantize(),
}


@pytest.mark.parametrize("name", MASK_FILES)
@pytest.mark.parametrize("place", ["photos", "photos/plum"])
def test_images_beside_masks_as_tools_save_them(name, place):
    save(plum(), Path("photos/plum/images/1.png"))
    save(MASK_FILES[name](255 * where(plum(), RED).astype(np.uint8)), Path("photos/plum/masks", name))
    made = synthdet.extract(place, model=NoModel())
    assert pngs() == ["plum/1.png"]
    assert_is_cut_out(made.sprites["plum"][0], plum(), RED)


def test_one_mask_of_two_objects_far_apart_gives_two_sprites():
    picture = scene(("ellipse", (10, 20, 60, 70), RED), ("ellipse", (120, 70, 180, 120), RED))
    save(picture, Path("plum/images/1.png"))
    save(where(picture, RED), Path("plum/masks/1.png"))
    assert [Image.open(file).size for file in synthdet.extract("plum").sprites["plum"]] == [(51, 51), (61, 51)]


def test_unlabelled_photos_take_their_class_from_the_folder_or_file(segmenter, caplog):
    aside = scene(("ellipse", (20, 90, 60, 130), RED), ("rectangle", (170, 0, 199, 60), BLUE))
    save(aside, Path("photos/plum/IMG_1.png"))
    save(plum(), Path("photos/甘雨 50%.png"))
    made = synthdet.extract("photos", model=segmenter)
    assert pngs() == ["plum/IMG_1.png", "甘雨 50%/甘雨 50%25.png"]
    assert_is_cut_out(made.sprites["plum"][0], aside, RED)
    assert not caplog.messages
    assert list(synthdet.extract("photos/plum", "one", model=segmenter).sprites) == ["plum"]
    assert list(synthdet.extract("photos/甘雨 50%.png", "two", model=segmenter).sprites) == ["甘雨 50%"]


def test_a_turned_photo_is_cut_upright(segmenter):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(plum().rotate(90, expand=True), Path("photos/plum.png"), exif=exif)
    assert_is_cut_out(synthdet.extract("photos", model=segmenter).sprites["plum"][0], plum(), RED)


@pytest.mark.parametrize("key", [None, (255, 0, 255), (255, 255, 255)])
def test_a_sheet_gives_its_frames_pixel_for_pixel(key):
    sheet, frames = Image.new("RGBA", (64, 64)), []
    for number in range(16):
        frame = Image.new("RGBA", (16, 16))
        ImageDraw.Draw(frame).ellipse((2, 2 + number % 4, 13, 14), "green", "black")
        frame.putpixel((6, 9), (255, 255, 255))
        sheet.paste(frame, (number % 4 * 16, number // 4 * 16))
        frames.append(frame.crop(frame.getbbox()).tobytes())
    if key:
        sheet = Image.alpha_composite(Image.new("RGBA", sheet.size, key), sheet).convert("RGB")
    save(sheet, Path("art/slime.png"))
    made = synthdet.extract("art", model=NoModel())
    assert [Image.open(file).tobytes() for file in made.sprites["slime"]] == frames


@pytest.mark.parametrize("key", [(255, 0, 255), (0, 255, 0)])
def test_smooth_frames_keep_no_tint_of_the_key_colour(key):
    sheet = Image.new("RGB", (768, 512), key)
    for number in range(6):
        x, y = number % 3 * 256, number // 3 * 256
        ImageDraw.Draw(sheet).ellipse((x + 30, y + 30 + 12 * number, x + 220, y + 220), "silver", (30, 30, 30), 7)
    save(sheet.resize((192, 128)), Path("art/ghost.png"))
    files = synthdet.extract("art", model=NoModel()).sprites["ghost"]
    assert len(files) == 6
    for file in files:
        sprite = np.asarray(Image.open(file))
        assert np.ptp(sprite[sprite[..., 3] > 0][:, :3], axis=1).max() < 40


def test_a_cut_out_among_the_photos_is_taken_as_it_is(sprites):
    made = synthdet.extract(sprites / "red.png", model=NoModel())
    source = Image.open(sprites / "red.png")
    assert Image.open(made.sprites["red"][0]).tobytes() == source.crop(source.getbbox()).tobytes()


@pytest.mark.parametrize("labelled", [True, False])
def test_only_the_train_split_is_used_even_after_it_changes(segmenter, labelled):
    def lay_out(*splits):
        shutil.rmtree("photos", ignore_errors=True)
        for number, split in enumerate(splits):
            if labelled:
                boxed(f"p{number}", plum(number), {RED: "plum"}, f"photos/{split}")
            else:
                save(plum(number), Path(f"photos/{split}/plum/p{number}.png"))
        return synthdet.extract("photos", model=segmenter)

    assert lay_out("train", "train", "valid", "test").held_out == 2
    assert pngs() == ["plum/p0.png", "plum/p1.png"]
    assert lay_out("train", "valid", "train", "test").set_aside == {"now held out": 1}
    assert pngs() == ["plum/p0.png", "plum/p2.png"]
    lay_out("train", "train", "train", "valid")
    assert pngs() == ["plum/p0.png", "plum/p1.png", "plum/p2.png"]


@pytest.mark.parametrize("labelled", [True, False])
def test_bad_photos_do_not_stop_the_rest(segmenter, caplog, labelled):
    for number, name in enumerate(("empty", "good", "short")):
        boxed(name, plum(number), {RED: "plum"})
    Path("photos/images/empty.png").write_bytes(b"")
    Path("photos/images/short.png").write_bytes(Path("photos/images/short.png").read_bytes()[:200])
    if not labelled:
        shutil.copytree("photos/images", "loose/plum")
    synthdet.extract("photos" if labelled else "loose", model=segmenter)
    assert pngs() == ["plum/good.png"]
    assert "empty.png" in caplog.text
    assert "short.png" in caplog.text


def test_an_interrupted_run_carries_on_to_the_same_result(segmenter):
    for number in range(4):
        boxed(f"p{number}", plum(number), {RED: "plum"})
    segmenter.stop_after = 2
    with pytest.raises(KeyboardInterrupt):
        synthdet.extract("photos", model=segmenter)
    segmenter.stop_after = None
    assert synthdet.extract("photos", model=segmenter).new_sprites == 2
    assert len(segmenter.encoded) == 4
    synthdet.extract("photos", "at-once", model=segmenter)
    assert tree("sprites") == tree("at-once")


@pytest.mark.parametrize("step", ["rename", "replace"])
def test_a_stop_between_the_record_and_the_sprite_loses_nothing(segmenter, monkeypatch, step):
    def stop(*_):
        raise KeyboardInterrupt

    boxed("a", plum(), {RED: "plum"})
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Path, step, stop)
        synthdet.extract("photos", model=segmenter)
    assert synthdet.extract("photos", model=segmenter).deleted == 0
    assert pngs() == ["plum/a.png"]


def test_a_deleted_sprite_stays_deleted_and_an_edited_one_edited(segmenter):
    for number, name in enumerate("abc"):
        boxed(name, plum(number), {RED: "plum"})
    synthdet.extract("photos", model=segmenter)
    Path("sprites/plum/a.png").unlink()
    edited = save(Image.new("RGBA", (30, 30), "pink"), Path("sprites/plum/b.png")).read_bytes()
    mine = save(Image.new("RGBA", (30, 30), "teal"), Path("sprites/plum/d.png")).read_bytes()

    Path("photos/images/a.png").rename("photos/images/z.png")
    Path("photos/labels/a.txt").unlink()
    Path("photos/labels/z.txt").write_text("1 0.48 0.47 0.37 0.42")  # renamed, relabelled and adjusted
    boxed("c", plum(2), {RED: "box"})
    boxed("d", plum(3), {RED: "plum"})
    Path("photos").rename("moved")
    assert synthdet.extract("moved", model=segmenter).deleted == 1
    assert pngs() == ["box/c.png", "plum/b.png", "plum/d.png", "plum/d~2.png"]
    assert (Path("sprites/plum/b.png").read_bytes(), Path("sprites/plum/d.png").read_bytes()) == (edited, mine)


def test_a_class_name_cannot_leave_the_folder(segmenter, caplog):
    boxed("a", plum(), {RED: "../up"}, classes=["../up"])
    (file,) = synthdet.extract("photos", model=segmenter).sprites["../up"]
    assert file.resolve().parent.parent == Path("sprites").resolve()
    assert "No folder can be named `../up`" in caplog.text


@pytest.mark.parametrize(
    ("photos", "out", "message"),
    [
        ("photos", "photos/sprites", "apart from the photos"),
        ("photos", ".", "apart from the photos"),
        ("missing", "sprites", "does not exist"),
        ("photos", "mine", "synthdet did not write it"),
        ("photos", "mine/contact-sheet.jpg", "not a sprites folder"),
    ],
)
def test_wrong_folders_are_refused_with_nothing_written(photos, out, message):
    save(plum(), Path("photos/plum.png"))
    save(plum(), Path("mine/contact-sheet.jpg"))
    before = tree(".")
    with pytest.raises(synthdet.SynthdetError, match=message):
        synthdet.extract(photos, out)
    assert tree(".") == before


def test_the_command_says_what_it_did():
    for name, picture in (("1", plum()), ("2", plum(90))):
        save(picture, Path(f"plum/images/{name}.png"))
        save(where(picture, RED), Path(f"plum/masks/{name}.png"))
    said = cli("extract", "plum")
    assert "1 sprite in sprites: plum 1." in said
    assert "1 cut by the frame" in said
    assert "Next: synthdet generate sprites --config photo\n" in said


def masked(name, picture, masks="masks"):
    save(picture, Path(f"photos/images/{name}.png"))
    save(where(picture, RED), Path(f"photos/{masks}/{name}.png"))


def test_labelled_photos_are_suggested_as_backgrounds():
    boxed("a", plum(), {RED: "plum"})
    masked("a", plum())
    assert "--config photo --backgrounds photos --like photos" in cli("extract", "photos")


@pytest.mark.parametrize(("train", "valid"), [("train2017", "val2017"), ("Training", "test-dev")])
def test_unlabelled_photos_are_split_by_the_names_that_datasets_use(train, valid):
    masked(f"{train}/1", plum())
    masked(f"{valid}/2", plum(5))
    made = synthdet.extract("photos", model=NoModel())
    assert (pngs(), made.held_out) == (["photos/1.png"], 1)


@pytest.mark.parametrize(("photo", "mask"), [("images/plum.png", "mask/plum.png"), ("plum/a.png", "plum/a_mask.png")])
def test_masks_that_generate_refuses_are_read(photo, mask):
    save(plum(), Path("photos", photo))
    save(where(plum(), RED), Path("photos", mask))
    with pytest.raises(synthdet.SynthdetError, match="synthdet extract"):
        synthdet.Generator("photos")
    (sprite,) = synthdet.extract("photos", model=NoModel()).sprites["plum"]
    assert_is_cut_out(sprite, plum(), RED)


@pytest.mark.parametrize("label", ["nut/bolt", ".22", "a%2Fb"])
def test_a_class_keeps_its_name_whatever_its_folder_is_called(segmenter, label):
    boxed("a", plum(), {RED: label}, classes=[label])
    synthdet.extract("photos", model=segmenter)
    save(scene(("ellipse", (9, 9, 50, 50), BLUE)), Path("sprites/100%25.png"))
    assert set(synthdet.Generator("sprites", backgrounds="photos").classes) == {label, "100%25"}
