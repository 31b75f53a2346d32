"""What is known of a sprite when it moves, in the studio or in a shell."""

from pathlib import Path

import pytest
from helpers import drawn, save

import synthdet
from synthdet.web.sprites_view.classes import Classes
from synthdet.web.sprites_view.listing import SpriteList
from synthdet.web.sprites_view.photos import Photos, Selection


def egg(name, height=60):
    return save(drawn("ellipse", (10, 10, 89, height), (255, 0, 0)), Path(name))


def classes():
    return Classes(Path("mine").resolve(), SpriteList(Path("mine").resolve()))


def in_use():
    return sorted(
        file.relative_to(Path("mine").resolve()).as_posix() for file in SpriteList(Path("mine").resolve()).in_use()
    )


def cut_by_hand(photo, label):
    Path("mine").mkdir(exist_ok=True)
    photos = Photos(None)
    classes().add(photos.cut(photos.add(photo.name, photo.read_bytes())["id"], Selection()), label)


def test_a_removed_sprite_is_told_from_its_copy_when_both_have_moved():
    egg("mine/egg/a.png"), egg("mine/egg/b.png")
    classes().set_removed("egg/b.png", True)
    Path("mine/egg").rename("mine/ovum")
    assert in_use() == ["ovum/a.png"]


def test_both_cuts_of_a_held_out_photo_are_set_aside_after_a_rename():
    egg("photos/train/dog/b.png", 70)
    cut_by_hand(egg("photos/val/dog/a.png"), "dgo")
    classes().set_removed("dgo/a.png", True)
    cut_by_hand(Path("photos/val/dog/a.png"), "dgo")
    Path("mine/dgo").rename("mine/dog")
    synthdet.extract("photos", "mine")
    assert in_use() == ["dog/b.png"]


def test_extract_does_not_cut_a_renamed_sprite_again_and_says_when_the_old_name_returns(caplog):
    cut_by_hand(egg("photos/dog/a.png"), "dog")
    classes().move(["dog/a.png"], "hound")
    synthdet.extract("photos", "mine")
    assert (in_use(), caplog.text) == (["hound/a.png"], "")
    egg("photos/dog/b.png", 80)
    synthdet.extract("photos", "mine")
    assert "from dog to hound" in caplog.text


def test_a_change_of_letter_case_keeps_the_names_of_the_files():
    cut_by_hand(egg("a.png"), "Hammer")
    assert classes().move(["Hammer/a.png"], "hammer") == ["hammer/a.png"]


def test_nothing_is_moved_into_a_linked_folder():
    egg("mine/a/one.png"), egg("elsewhere/z.png", 80)
    Path("mine/b").symlink_to("../elsewhere")
    with pytest.raises(synthdet.SynthdetError, match="is a link"):
        classes().move(["a/one.png"], "b")
    assert Path("mine/a/one.png").is_file()
