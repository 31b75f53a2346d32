"""Renaming a class and moving a sprite, on the page and in a shell. What is recorded follows the sprite's bytes."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from helpers import drawn, save, tree
from playwright.sync_api import expect
from studio.browsing import HANDLE, SQUARE, button, click, open_photos, photo, save_sprite, sprite_sizes

import synthdet
from synthdet.core.system.files import digest
from synthdet.extraction.store.record import Record

RECORD = Record(Path("mine/.synthdet-extract"))


def egg(name, height=60):
    return save(drawn("ellipse", (10, 10, 89, height), "red"), Path(name))


def classes():
    return synthdet.Generator("mine").classes


def in_use():
    return sorted(
        file.relative_to(Path("mine").resolve()).as_posix() for file in synthdet.Generator("mine").catalog.files
    )


def name_class(page, label, action):
    page.get_by_label("New class").fill(label)
    button(page, action).click()


def test_a_class_is_renamed_and_a_sprite_is_moved_on_the_page(studio, page):
    page.goto(studio("mine").address)
    open_photos(page, photo("one.png"))
    for point, name in ((SQUARE, "one.png"), (HANDLE, "one~2.png")):
        click(page, point)
        save_sprite(page, "hamer")
        expect(page.locator("#classes")).to_contain_text(name)
    button(page, "Rename hamer").click()
    name_class(page, "hammer", "Rename")
    expect(page.locator("#classes h3 span")).to_have_text(["hammer"])
    expect(page.locator("#class-name")).to_have_value("hammer")  # or the next save would bring the slip back

    button(page, "Move one~2.png out of hammer").click()
    name_class(page, "Hammer", "Move")
    expect(page.locator("#class-dialog .problem")).to_contain_text("only by letter case")
    name_class(page, "nut/bolt", "Move")
    expect(page.locator("#classes h3 span")).to_have_text(["hammer", "nut/bolt"])
    assert classes() == ("hammer", "nut/bolt")

    button(page, "Rename nut/bolt").click()
    name_class(page, "hammer", "Merge")
    expect(page.locator("#classes h3 span")).to_have_text(["hammer"])
    page.locator("#toast").get_by_role("button", name="Undo").click()
    expect(page.locator("#classes h3 span")).to_have_text(["hammer", "nut/bolt"])
    expect(page.locator("#class-name")).to_have_value("hammer")
    assert sprite_sizes() == {"hammer/one.png": (80, 80), "nut%2Fbolt/one~2.png": (40, 20)}
    assert {each.moved_to or each.label: each.file for each in RECORD.entries()} == dict(
        zip(classes(), sorted(sprite_sizes()), strict=True)
    )


def test_a_sprite_stays_removed_and_its_photo_known_when_its_folder_is_renamed(studio, page):
    page.goto(studio("mine").address)
    source = photo("one.png")
    open_photos(page, source)
    for point, label in ((SQUARE, "mug"), (HANDLE, "handle")):
        click(page, point)
        save_sprite(page, label)
    button(page, "Remove one.png from mug").click()
    expect(page.get_by_text("Removed (1)")).to_be_visible()
    Path("mine/mug").rename("mine/cup")
    Path("mine/handle").rename("mine/grip")
    page.reload()
    expect(page.locator("#classes h3")).to_have_text(["grip"])
    expect(page.locator("#removed h3")).to_have_text("cup")
    assert classes() == ("grip",)
    assert RECORD.photos_of(None) == {digest(source)}


def test_moving_replaces_and_loses_no_file(studio):
    for height, name in enumerate(["cat.png", "cat/a.png", "cat/side/b.webp", "dog/a.png", "dog/cat.png"], 40):
        egg(f"mine/real/{name}", height)
    egg("mine/confusion/fox.png")
    Path("mine/real/cat/notes.txt").write_text("mine")
    client, before = studio("mine"), tree("mine")
    client.call("removed", {"name": "real/cat/a.png", "removed": True})
    names = ["real/cat.png", "real/cat/a.png", "real/cat/side/b.webp"]
    moved = client.call("moves", {"names": names, "label": "dog"})["names"]
    assert moved == ["real/dog/cat~2.png", "real/dog/a~2.png", "real/dog/side/b.webp"]
    after = {name: bytes_ for name, bytes_ in tree("mine").items() if not name.startswith(".")}
    assert after == {dict(zip(names, moved, strict=True)).get(name, name): before[name] for name in before}
    assert classes() == ("dog",)
    assert "real/dog/a~2.png" not in in_use()


def test_a_move_that_would_give_a_picture_two_labels_or_break_a_link_is_refused(studio):
    egg("mine/egg/a.png"), egg("mine/egg/b.png")
    refusals = {"egg/a.png": "one picture under two labels"}
    if sys.platform != "win32":
        egg("elsewhere/c.png", 80)
        Path("mine/link.png").symlink_to("../elsewhere/c.png")
        refusals["link.png"] = "is a link"
    client, before = studio("mine"), tree("mine")
    for name, words in refusals.items():
        assert words in client.call("moves", {"names": [name], "label": "stone"}, 422)["message"]
    assert tree("mine") == before


def test_extract_keeps_a_renamed_class_until_the_photos_own_class_changes(studio):
    egg("photos/train/dgo/a.png"), egg("photos/train/dgo/b.png", 70), egg("photos/val/dgo/c.png", 80)
    synthdet.extract("photos", "mine")
    studio("mine").call("moves", {"names": ["dgo/a.png", "dgo/b.png"], "label": "dog"})
    assert synthdet.extract("photos", "mine").new_sprites == 0
    for start, end in (("train", "val"), ("val", "train")):  # which sets its sprite aside, and brings it back
        Path(f"photos/{start}/dgo/a.png").rename(f"photos/{end}/dgo/a.png")
        synthdet.extract("photos", "mine")
    assert in_use() == ["dog/a.png", "dog/b.png"]
    Path("photos/train/dgo").rename("photos/train/hound")
    synthdet.extract("photos", "mine")
    assert classes() == ("hound",)


def test_a_copy_that_is_in_use_is_never_taken_for_the_removed_sprite(studio):
    egg("mine/egg/a.png"), egg("mine/stone/a.png")
    studio("mine").call("removed", {"name": "egg/a.png", "removed": True})
    Path("mine/egg").rename("mine/zygote")
    assert in_use() == ["stone/a.png"]
    shutil.rmtree("mine/zygote")
    assert in_use() == ["stone/a.png"]
    Path("mine/stone").rename("mine/pebble")
    assert in_use() == ["pebble/a.png"]


def test_another_picture_at_a_removed_sprites_name_is_in_use(studio):
    egg("mine/a/one.png"), egg("mine/b/one.png", 80)
    studio("mine").call("removed", {"name": "a/one.png", "removed": True})
    for old, new in ("ac", "ba", "cb"):
        Path("mine", old).rename(Path("mine", new))
    assert in_use() == ["a/one.png"]


def test_a_list_of_names_from_an_earlier_release_is_read_whole_and_then_follows_bytes(studio):
    for height, name in enumerate(["a/one.png", "b/cafe\u0301.png", "c/one.png", "d/one.png"], 40):
        egg(f"mine/{name}", height)
    Path("mine/.synthdet-removed.json").write_text(json.dumps(["a/one.png", "b/caf\u00e9.png", "away/one.png"]))
    assert classes() == ("c", "d")
    studio("mine").call("removed", {"name": "c/one.png", "removed": True})
    Path("mine/a").rename("mine/renamed")
    egg("mine/away/one.png")
    assert classes() == ("d",)


@pytest.mark.parametrize("damage", ["{", '[{"size": 1}]'])
def test_a_damaged_list_is_named(damage):
    egg("mine/a.png")
    Path("mine/.synthdet-removed.json").write_text(damage)
    with pytest.raises(synthdet.SynthdetError, match="is damaged"):
        classes()


def test_in_one_class_of_an_extracted_folder_a_removal_counts_and_a_move_is_refused(studio):
    egg("photos/dog/a.png"), egg("photos/dog/b.png", 70)
    synthdet.extract("photos", "mine")
    client = studio("mine/dog")
    client.call("removed", {"name": "a.png", "removed": True})
    assert in_use() == ["dog/b.png"]
    assert "is one class of" in client.call("moves", {"names": ["b.png"], "label": "cat"}, 422)["message"]
