"""What the rows work on. Each input is made when it is first needed."""

import json
import os
import shutil
from functools import wraps

import cv2
import numpy as np
from PIL import Image

import synthdet
from synthdet.core.system.files import STARTER_SPRITES

PHONE_PHOTO = 4032, 3024


def write_sprites(folder):
    """Forty of 256 px: the starter set in four turns."""
    folder.mkdir()
    for file in STARTER_SPRITES.glob("*.png"):
        picture = Image.open(file)
        picture = picture.crop(picture.getbbox()).resize((256, 256))
        for turn in range(4):
            picture.rotate(90 * turn).save(folder / f"{file.stem}{turn}.png")


def made_once(write):
    """The method fills a folder, and callers get that folder."""

    @wraps(write)
    def folder(self, *arguments):
        path = self.root / "-".join([write.__name__, *arguments])
        if not (mark := path.with_suffix(".done")).exists():
            shutil.rmtree(path, ignore_errors=True)
            write(self, path, *arguments)
            mark.touch()
        return path

    return folder


class Inputs:
    def __init__(self, root, is_small):
        self.root, self._is_small = root / ("small" if is_small else "large"), is_small
        self.root.mkdir(parents=True, exist_ok=True)

    def size(self, small, large):
        return small if self._is_small else large

    @made_once
    def sprites(self, folder):
        write_sprites(folder)

    @made_once
    def many_sprites(self, folder):
        folder.mkdir()
        pictures = [cv2.imread(file, cv2.IMREAD_UNCHANGED) for file in self.sprites().iterdir()]
        for number in range(self.size(300, 5000)):
            picture = pictures[number % len(pictures)].copy()
            picture[128, 128] = *number.to_bytes(3), 255  # no two classes may share a picture
            cv2.imwrite(folder / f"{number}.png", picture)

    @made_once
    def phone_photos(self, folder):
        """One 12-megapixel JPEG under many names; synthdet decodes each."""
        folder.mkdir()
        scene = cv2.resize(synthdet.Generator(config="photo")[0].bgr, PHONE_PHOTO)
        cv2.imwrite(folder / "0.jpg", cv2.add(scene, np.random.default_rng(0).integers(0, 8, scene.shape, np.uint8)))
        for number in range(1, self.size(20, 2000)):
            os.link(folder / "0.jpg", folder / f"{number}.jpg")

    @made_once
    def video(self, folder):
        """720p at 30 frames a second, with a new scene every third of a second."""
        folder.mkdir()
        video = cv2.VideoWriter(str(folder / "scene.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, (1280, 720))
        for sample in synthdet.Generator(config="photo", size="1280x720").samples(range(self.size(9, 180))):
            for shift in range(10):
                video.write(np.roll(sample.bgr, shift, axis=1))
        video.release()

    @made_once
    def dataset(self, folder):
        synthdet.generate(self.sprites(), folder, count=self.size(100, 10_000))

    @made_once
    def exported(self, folder, kind):
        """The dataset in that format, as if it came from elsewhere."""
        getattr(synthdet, f"to_{kind}")(self.dataset(), folder, link=True)
        shutil.rmtree(folder / ".synthdet-export")

    @made_once
    def coco_boxes(self, folder):
        """Without masks, each of which supervision would hold at the size of its image."""
        shutil.copytree(self.exported("coco"), folder, copy_function=os.link)
        for file in folder.glob("*/*.json"):
            labels = json.loads(file.read_bytes())
            labels["annotations"] = [each | {"segmentation": []} for each in labels["annotations"]]
            file.unlink()
            file.write_text(json.dumps(labels))

    @made_once
    def photos(self, folder):
        """Labelled images of the starter set, in YOLO format and all in one split."""
        made = synthdet.generate(out=folder / "made", config="photo", count=self.size(20, 500), seed=1)
        synthdet.to_yolo(made.folder, folder / "yolo", split="100/0/0")

    @made_once
    def model(self, folder):
        """A briefly trained one, so that it makes a usual number of detections."""
        synthdet.generate(out=folder, config="photo", count=400, size="320x256")
        synthdet.train(folder, model="mobilenet", imgsz=256, epochs=4)
