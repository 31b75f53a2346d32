import os
import shutil

import numpy as np
import pytest
import yaml
from helpers import ON_BLACK, SMALL, drawn, save
from PIL import Image

import synthdet
from synthdet import Generator, SynthdetError


def disc(number):
    return drawn("ellipse", (0, 0, 99, 99), (255, 20 * number, 0))


def test_names_stay_text_and_junk_is_ignored(tmp_path, caplog):
    for number, name in enumerate(["no.png", "007.png", "v1.2.png", "甘雨.png", "Cat.PNG", "e\u0301/a.png"]):
        save(disc(number), tmp_path / "s" / name)
    for junk in (".DS_Store", "._Cat.PNG", "Thumbs.db", "desktop.ini"):
        (tmp_path / "s" / junk).write_bytes(b"\0\1")
    synthdet.to_yolo(synthdet.generate("s", per_class=3, **SMALL).folder)
    names = yaml.safe_load((tmp_path / "output/yolo/data.yaml").read_bytes())["names"]
    assert list(names.values()) == ["007", "Cat", "no", "v1.2", "é", "甘雨"]
    assert not caplog.text


def test_a_folder_holds_the_variants_of_one_class(tmp_path):
    save(disc(0), tmp_path / "s/cat/a.png")
    save(disc(10), tmp_path / "s/cat/deeper/b.png")
    generator = Generator("s", ON_BLACK | SMALL | {"objects": 1})
    assert generator.classes == ("cat",)
    assert [generator[index].pixels[..., 1].max() for index in range(2)] == [0, 200]


def test_every_bad_file_is_named_before_anything_is_written(tmp_path):
    good = save(disc(0), tmp_path / "s/good.png")
    shutil.copy(good, tmp_path / "s/twin.png")
    (tmp_path / "s/cut.png").write_bytes(good.read_bytes()[:200])
    (tmp_path / "s/text.jpg").write_text("not a picture")
    save(Image.new("RGBA", (9, 9)), tmp_path / "s/clear.png")
    save(Image.new("1", (11_000, 11_000)), tmp_path / "s/vast.png")
    photo = save(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8), tmp_path / "b/photo.jpg")
    photo.write_bytes(photo.read_bytes()[:5000])
    with pytest.raises(SynthdetError) as caught:
        synthdet.generate("s", backgrounds="b")
    for word in ("twin.png: one picture", "cut.png", "text.jpg", "clear.png", "vast.png: over the limit", "photo.jpg"):
        assert word in str(caught.value)
    assert not (tmp_path / "output").exists()


def test_other_files_are_named_and_passed_over(tmp_path, caplog):
    save(disc(0), tmp_path / "s/cat.png")
    save(disc(1), tmp_path / "s/dog", format="PNG")
    (tmp_path / "s/LICENSE.txt").write_text("free")
    assert Generator("s").classes == ("cat", "dog")
    assert "LICENSE.txt" in caplog.text


def test_our_own_output_never_becomes_a_class(tmp_path):
    save(disc(0), tmp_path / "cat.png")
    synthdet.preview(".", **SMALL)
    synthdet.to_crops(synthdet.generate(".", count=3, **SMALL).folder, "crops")
    assert Generator(".").classes == ("cat",)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_back_up_is_not_followed(tmp_path):
    save(disc(0), tmp_path / "s/cat/a.png")
    (tmp_path / "s/loop").symlink_to(tmp_path / "s")
    assert Generator("s").classes == ("cat",)


@pytest.mark.parametrize(("folder", "message"), [("absent", "does not exist"), (".", "holds no pictures")])
def test_no_sprites_is_an_error(folder, message):
    with pytest.raises(SynthdetError, match=message):
        Generator(folder)
