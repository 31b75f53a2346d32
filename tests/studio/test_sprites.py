"""Listing and removing sprites, and cutting new ones out of photos."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, drawn, save, tree
from pi_heif import open_heif
from PIL import ExifTags, Image, ImageDraw

import synthdet
from synthdet.core.system.files import digest
from synthdet.extraction.store.record import Record

PLAIN = {"preset": "plain", "settings": SMALL}
MIDDLE = {"clicks": [[0.5, 0.5, True]]}


def photo(size=(200, 100), colour="black"):
    """A rectangle of 80 x 40 in the middle of a white photo."""
    picture, (x, y) = Image.new("RGB", size, "white"), (size[0] // 2, size[1] // 2)
    ImageDraw.Draw(picture).rectangle((x - 40, y - 20, x + 39, y + 19), colour)
    return picture


def upload(client, picture, name="photo.png", file_format="PNG", **options):
    picture.save(data := io.BytesIO(), file_format, **options)
    return f"photos/{client.call(f'photos?name={name}', data.getvalue())['id']}"


def cut(client, address, label="thing", selection=MIDDLE):
    (file,) = client.call(f"{address}/sprites", selection | {"label": label})["files"]
    return Path("sprites", file)


def listed(client):
    return {each["label"]: each["sprites"] for each in client.call("sprites", PLAIN)["classes"]}


def test_a_removed_sprite_keeps_its_file_and_generate_leaves_it_out(studio, sprites, caplog):
    folder = shutil.copytree(sprites, "sprites")
    client, before = studio(), tree(folder)
    client.call("removed", {"name": "red.png", "removed": True})
    assert tree(folder).items() > before.items()
    assert list(listed(client)) == ["blue", "green"]
    assert synthdet.generate(folder, count=4, **SMALL).classes == ("blue", "green")
    assert "Leaving out 1 removed sprite" in caplog.text

    for name in ("blue.png", "green.png"):
        client.call("removed", {"name": name, "removed": True})
    assert client.call("previews", PLAIN)["usesStarterSet"]
    with pytest.raises(synthdet.SynthdetError, match="has been removed"):
        synthdet.Generator(folder)

    for name in before:
        client.call("removed", {"name": name, "removed": False})
    assert tree(folder) == before


def test_it_lists_boxes_and_findings_and_a_damaged_sprite_can_be_removed(studio):
    save(drawn("ellipse", (0, 25, 99, 74), "red"), Path("sprites/egg.png"))
    save(Image.new("RGB", (50, 50), "green"), Path("sprites/lawn/photo.jpg"))
    Path("sprites/broken.png").write_text("no picture")
    client = studio()
    found = client.call("sprites", PLAIN)
    assert [each["title"] for each in found["findings"]] == ["Sprites with an opaque backdrop"]
    assert "broken.png: not a picture" in found["problems"][0]
    (egg,) = listed(client)["egg"]
    assert egg["box"] == pytest.approx([0, 0.25, 1, 0.75])
    assert Image.open(io.BytesIO(client.request(egg["url"])[1])).size == (100, 50)

    assert "broken.png" in client.call("previews", PLAIN, 422)["message"]
    client.call("removed", {"name": "broken.png", "removed": True})
    assert client.call("previews", PLAIN)["classes"] == 2


def sideways():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return photo().rotate(90, expand=True), {"file_format": "JPEG", "exif": exif, "quality": 95}


@pytest.mark.parametrize(
    ("picture", "options"),
    [
        sideways(),
        (photo().convert("CMYK"), {"file_format": "JPEG", "quality": 95}),
        (Image.fromarray(np.asarray(photo().convert("L"), np.uint16) * 200 + 2000), {}),
        (photo((2000, 1400)), {}),
    ],
    ids=["EXIF rotation", "CMYK", "16-bit", "larger than it is shown"],
)
def test_a_photo_as_people_save_it_gives_an_upright_sprite_at_full_size(studio, picture, options):
    client = studio()
    address = upload(client, picture, **options)
    left, top, right, bottom = client.call(f"{address}/mask", MIDDLE)["box"]
    width, height = max(picture.size), min(picture.size)
    assert ((right - left) * width, (bottom - top) * height) == pytest.approx((80, 40), abs=2)
    sprite = np.asarray(Image.open(cut(client, address)))
    assert sprite.shape == (40, 80, 4)
    assert sprite[20, 40, :3].max() < 50


def test_a_heic_photo_is_shown_and_an_oversized_one_is_refused(studio):
    client, heic = studio(), Path(__file__).parents[1] / "sources/card-sideways.heic"
    status, shown = client.request(f"photos/{client.call('photos?name=a.heic', heic.read_bytes())['id']}")
    assert (status, Image.open(io.BytesIO(shown)).size) == (200, open_heif(heic).size)
    Image.new("1", (11_000, 11_000)).save(data := io.BytesIO(), "PNG")
    assert client.call("photos?name=wall.png", data.getvalue(), 422)["message"].startswith("wall.png: over the limit")


def test_a_click_changes_only_the_area_under_it_and_a_clicked_hole_stays_open(studio):
    picture = photo(colour="red")
    ImageDraw.Draw(picture).rectangle((70, 40, 89, 59), "blue")
    ImageDraw.Draw(picture).rectangle((110, 40, 129, 59), "yellow")
    ImageDraw.Draw(picture).rectangle((140, 40, 179, 59), "green")
    client = studio()
    selection = {"box": [0.25, 0.2, 0.71, 0.8], "clicks": [[0.4, 0.5, False], [0.85, 0.5, True]]}
    alpha = np.asarray(Image.open(cut(client, upload(client, picture), selection=selection)))[..., 3]
    assert alpha.shape == (40, 120)  # with the green part, which lies outside the box
    assert (alpha[20, 20], alpha[20, 60]) == (0, 255)


def test_a_small_box_is_cut_from_a_closer_view(studio):
    client = studio()
    address = upload(client, photo((2000, 1400)))
    assert Image.open(cut(client, address, selection={"box": [0.475, 0.48, 0.525, 0.52]})).size == (80, 40)


@pytest.mark.parametrize("label", ["../../outside", "nut/bolt", ".hidden", "CON", "v@2x", "猫 & 'dog'"])
def test_any_name_is_a_class_and_stays_inside_the_folder(studio, label):
    client = studio()
    file = cut(client, upload(client, photo(), name="..%2F..%2F.photo.png"), label)
    assert file.resolve().parent.parent == Path("sprites").resolve()
    assert synthdet.Generator("sprites").classes == (label,)


def test_saving_replaces_nothing_and_keeps_the_folders_layout(studio):
    mine = save(drawn("ellipse", (0, 0, 99, 99)), Path("sprites/real/thing/photo.png"))
    save(drawn("ellipse", (0, 0, 99, 50)), Path("sprites/confusion/fox.png"))
    client, before = studio(), mine.read_bytes()
    address = upload(client, photo())
    assert cut(client, address).parent == mine.parent
    assert mine.read_bytes() == before
    assert {label: len(each) for label, each in listed(client).items()} == {"thing": 2, None: 1}
    for label, words in {" ": "Name the class", "a\nb": "control character", "Real": "another name"}.items():
        assert words in client.call(f"{address}/sprites", MIDDLE | {"label": label}, 422)["message"]
    assert "Nothing is selected" in client.call(f"{address}/sprites", {"label": "thing"}, 422)["message"]


@pytest.mark.parametrize(
    ("colour", "label", "words"),
    [
        ("black", "cup", "This cut-out is already photo.png in “mug”. Move or remove that"),
        ("red", "Mug", "differs from the class “mug” only by letter case"),
    ],
)
def test_a_sprite_that_clashes_with_another_is_refused_until_that_is_removed(studio, colour, label, words):
    client = studio()
    cut(client, upload(client, photo()), "mug")
    address, before = upload(client, photo(colour=colour)), tree("sprites")
    assert words in client.call(f"{address}/sprites", MIDDLE | {"label": label}, 422)["message"]
    assert tree("sprites") == before
    client.call("removed", {"name": "mug/photo.png", "removed": True})
    cut(client, address, label)
    assert synthdet.Generator("sprites").classes == (label,)


def test_a_picture_under_several_labels_is_one_problem(studio):
    for label in "abc":
        save(drawn("ellipse", (0, 25, 99, 74)), Path(f"sprites/{label}/egg.png"))
    (problem,) = studio().call("sprites", PLAIN)["problems"]
    assert problem.endswith("\negg.png in “a”\negg.png in “b”\negg.png in “c”")


def test_the_photo_is_recorded_as_extract_records_it(studio):
    """So that no score is taken on it, and `extract` does not cut it out again."""
    file, client = save(photo(), Path("photos/thing.png")), studio()
    sprite = cut(client, f"photos/{client.call('photos?name=thing.png', file.read_bytes())['id']}")
    assert Record(Path("sprites/.synthdet-extract")).photos_of(None) == {digest(file)}
    made = synthdet.extract("photos", "sprites")
    assert (made.new_sprites, made.sprites) == (0, {"thing": [sprite]})


def test_a_part_that_was_cut_by_hand_does_not_stand_for_its_photo(studio):
    file, client = save(drawn("ellipse", (20, 20, 79, 79), (255, 0, 0)), Path("photos/dog/a.png")), studio()
    collar = cut(
        client,
        f"photos/{client.call('photos?name=a.png', file.read_bytes())['id']}",
        "collar",
        {"box": [0.1, 0.1, 0.9, 0.4]},
    )
    assert synthdet.extract("photos", "sprites").new_sprites == 1
    assert (collar.exists(), synthdet.Generator("sprites").classes) == (True, ("collar", "dog"))


def test_a_sprite_stays_removed_in_another_class_and_a_new_one_is_never_removed(studio):
    save(drawn("ellipse", (20, 20, 79, 79), (255, 0, 0)), Path("photos/dog/a.png"))
    mine = save(drawn("ellipse", (0, 0, 99, 50)), Path("sprites/thing/photo.png"))
    synthdet.extract("photos", "sprites")
    client = studio()
    for name in ("dog/a.png", "thing/photo.png"):
        client.call("removed", {"name": name, "removed": True})
    mine.unlink()
    cut(client, upload(client, photo()))
    Path("photos/dog").rename("photos/hound")
    synthdet.extract("photos", "sprites")
    assert Path("sprites/hound/a.png").exists()
    assert synthdet.Generator("sprites").classes == ("thing",)
