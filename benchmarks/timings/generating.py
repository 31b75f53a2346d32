"""Making images, beside the cost of only encoding and writing them."""

import os
import time
from functools import partial
from itertools import cycle, islice

import cv2

import synthdet
from timings.clock import WORKERS, Timing, time_both, time_call, time_command, time_script

OBJECTS = {"objects": "1:10", "object_size": "0.1:0.3"}
FLOOR_IMAGES, FLOOR_ENCODINGS = 100, 600


def time_encoding(images, count, folder):
    """One core's time for `count` such images, from a tight loop over finished ones."""

    def encode():
        for number, pixels in enumerate(islice(cycle(images), min(count, FLOOR_ENCODINGS))):
            (folder / f"{number}.jpg").write_bytes(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].data)

    return time_call(encode) * max(1, count / FLOOR_ENCODINGS)


def generating(inputs, out, *sprites, large_count=2000, **options):
    count = inputs.size(200, large_count)
    both = time_both("generate", *sprites, out=out / "made", count=count, workers=WORKERS, **options)
    generator = synthdet.Generator(config=out / "made" / "recipe.yaml")
    images = [sample.bgr for sample in generator.samples(range(0, count, count // FLOOR_IMAGES))]
    return Timing(f"encoding {count:,} images", time_encoding(images, count, out) / WORKERS, *both)


def preset(name, large_count, inputs, out):
    return generating(inputs, out, inputs.sprites(), large_count=large_count, config=name, **OBJECTS)


def labelled_backgrounds(inputs, out):
    return generating(inputs, out, inputs.sprites(), backgrounds=inputs.photos() / "yolo")


def video_backgrounds(inputs, out):
    return generating(inputs, out, inputs.sprites(), backgrounds=inputs.video())


def start_up(inputs, out):
    floor = time_script("import cv2")
    return Timing("importing OpenCV", floor, *time_both("generate", inputs.sprites(), out=out / "made", count=1))


def preview(size, inputs, out):
    both = time_both("preview", inputs.sprites(), out=out / "sheet.jpg", size=size)
    return Timing("encoding 12 images", time_encoding([synthdet.Generator(size=size)[0].bgr], 12, out), *both)


def reading_and_making(sprites, out, **options):
    """The seconds of a command before its first image, and after that."""
    seconds = time_command("generate", sprites, out=out, workers=WORKERS, **options)
    making = time.time() - (out / "recipe.yaml").stat().st_mtime  # which is saved once the sources are read
    return seconds - making, making


def many_sprites(inputs, out):
    folders, count = (inputs.sprites(), inputs.many_sprites()), inputs.size(600, 10_000)
    few, many = (reading_and_making(folder, out / folder.name, count=count) for folder in folders)
    return Timing(f"40 sprites; reading first takes {few[0]:.1f} s and {many[0]:.1f} s more", few[1], many[1])


def phone_photos(inputs, out):
    """The time to the first image of a second run. Its floor is that of the first run."""
    os.environ["XDG_CACHE_HOME"], options = str(out / "cache"), {"backgrounds": inputs.phone_photos(), "count": 10}
    first, second = (reading_and_making(inputs.sprites(), out / name, **options)[0] for name in ("first", "second"))
    del os.environ["XDG_CACHE_HOME"]
    return Timing("the first run", first, second)


def torch_dataset(inputs, out):
    images = synthdet.TorchDataset(synthdet.Generator(inputs.sprites(), "photo"), inputs.size(50, 1000))
    seconds = time_call(lambda: [len(each) for each in images])
    floor = time_encoding([images.generator[index].bgr for index in range(50)], len(images), out)
    return Timing(f"encoding {len(images):,} images", floor, None, seconds)


ROWS = {
    "start-up": start_up,
    "plain": partial(preset, "plain", 6000),
    "photo": partial(preset, "photo", 6000),
    "screen": partial(preset, "screen", 2000),
    "glyphs": partial(generating, config="glyphs", chars="0-9A-Z"),
    "plates": partial(generating, config="plates", pattern="[A-Z]{2}-[0-9]{4}"),
    "labelled-backgrounds": labelled_backgrounds,
    "video-backgrounds": video_backgrounds,
    "many-sprites": many_sprites,
    "phone-photos": phone_photos,
    "preview": partial(preview, "1024x800"),
    "preview-8192": partial(preview, "8192x8192"),
    "TorchDataset": torch_dataset,
}
