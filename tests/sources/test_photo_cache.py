"""Large background photos are decoded once, for every later run."""

import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL
from PIL import Image

import synthdet


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("synthdet.sources.photos.lasting_cache.cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache" / "photos"


def save_photo(colour):
    """Uncompressed, so that it is large, and has one length whatever it shows."""
    Path("photos").mkdir(exist_ok=True)
    Image.new("RGB", (800, 600), colour).save("photos/wall.bmp")


def generated(sprites, **options):
    shutil.rmtree("output", ignore_errors=True)
    folder = synthdet.generate(sprites, backgrounds="photos", count=2, **SMALL | options).folder
    return {name: (folder / name).read_bytes() for name in ("createml/00000000.jpg", ".synthdet/manifest.json")}


def wall_colour():
    return np.median(np.asarray(Image.open("output/createml/00000000.jpg")), axis=(0, 1))


def test_a_second_run_does_not_read_the_photo_and_makes_the_same_dataset(sprites, cache, monkeypatch):
    save_photo((200, 200, 0))
    first = generated(sprites)
    for reader in ("read_bgr", "digest"):
        monkeypatch.delattr(f"synthdet.sources.photos.photo.{reader}")
    assert generated(sprites) == first


def test_a_changed_photo_is_read_again_though_its_length_and_date_are_the_same(sprites, cache):
    save_photo((200, 200, 0))
    first, was = generated(sprites), Path("photos/wall.bmp").stat()
    save_photo((0, 200, 200))
    if os.name != "nt":  # which has no time of change beside this one
        os.utime("photos/wall.bmp", ns=(was.st_atime_ns, was.st_mtime_ns))
    assert generated(sprites)[".synthdet/manifest.json"] != first[".synthdet/manifest.json"]
    assert wall_colour() == pytest.approx((0, 200, 200), abs=40)


def test_another_canvas_a_damaged_cache_and_no_cache_give_the_images_of_a_first_run(sprites, cache):
    save_photo((200, 200, 0))
    first = generated(sprites, size="400x100")
    shutil.rmtree(cache)
    generated(sprites)
    assert generated(sprites, size="400x100") == first
    for file in cache.iterdir():
        data = file.read_bytes()
        file.write_bytes(data[:-12] + bytes(8) + data[-4:])
    assert generated(sprites, size="400x100") == first
    shutil.rmtree(cache)
    cache.touch()  # so no folder can be made there
    assert generated(sprites, size="400x100") == first


def test_old_copies_are_removed_and_other_files_stay(sprites, cache):
    save_photo((200, 200, 0))
    generated(sprites)
    old = set(cache.iterdir())
    (cache / "notes.txt").touch()
    for file in cache.iterdir():
        os.utime(file, (time.time() - 40 * 24 * 3600,) * 2)
    save_photo((0, 200, 200))
    generated(sprites)
    assert old
    assert not old & set(cache.iterdir())
    assert (cache / "notes.txt").exists()


def test_a_jpeg_of_the_canvass_size_keeps_its_pixels_and_one_that_is_cut_off_is_named(sprites):
    Path("photos").mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
    Image.fromarray(noise).save("photos/wall.jpg", quality=80)
    keys = {"size": "200x150", "objects": 1, "object_size": 0.1, "background": {"whole": True}}
    pixels = synthdet.Generator(sprites, keys, backgrounds="photos")[0].pixels
    assert (pixels == np.asarray(Image.open("photos/wall.jpg"))).mean() > 0.9
    Path("photos/wall.jpg").write_bytes(Path("photos/wall.jpg").read_bytes()[:5000])
    with pytest.raises(synthdet.SynthdetError, match=r"wall\.jpg: cannot be read"):
        synthdet.generate(sprites, config=keys, backgrounds="photos")
