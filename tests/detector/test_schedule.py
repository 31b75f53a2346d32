"""mobilenet's defaults keep a run short on any dataset, and its small objects large enough."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import synthdet
from synthdet.core.annotations import Annotation, Box, Object
from synthdet.dataset.dataset import Dataset
from synthdet.detector.schedule import DataProfile
from synthdet.detector.trainer import Settings
from synthdet.detector.ultralytics.schedule import mobilenet_schedule


def schedule_for(dataset, images, settings, mix_share):
    return mobilenet_schedule(settings, DataProfile.of(dataset, images, mix_share))


def dataset_of(canvas, object_side):
    annotation = Annotation("a.jpg", canvas, canvas, (Object("a", Box(0, 0, object_side, object_side)),))
    recipe = synthdet.load_recipe(size=f"{canvas}x{canvas}")
    return Dataset(Path(), Path(), ("a",), 1, lambda: [annotation], "", recipe)


@given(st.integers(64, 4096), st.sampled_from([0.01, 0.04, 0.3]), st.integers(1, 10**6), st.sampled_from([0, 0.25]))
@example(canvas=2048, share=0.01, images=10**4, mix_share=0)
def test_a_run_sees_a_bounded_number_of_pixels(canvas, share, images, mix_share):
    schedule = schedule_for(dataset_of(canvas, share * canvas), images, Settings(), mix_share)
    shown = schedule.epochs * min(images, schedule.image_limit or images) / (1 - mix_share)
    assert shown * schedule.imgsz**2 <= 1.15 * 16_000 * 256**2
    assert schedule.imgsz <= canvas + 31


@pytest.mark.parametrize(("object_side", "imgsz"), [(300, 256), (64, 256), (40, 416), (26, 640)])
def test_small_objects_get_larger_images(object_side, imgsz):
    assert schedule_for(dataset_of(1024, object_side), 2000, Settings(), 0).imgsz == imgsz


def test_given_epochs_pass_over_every_image():
    schedule = schedule_for(dataset_of(320, 100), 10**5, Settings(epochs=3, imgsz=128), 0)
    assert (schedule.epochs, schedule.imgsz, schedule.image_limit) == (3, 128, None)


def test_a_close_crop_is_enlarged_to_as_many_pixels_as_a_square_has():
    plates = replace(dataset_of(192, 40), recipe=synthdet.load_recipe("plates"))
    schedule = schedule_for(plates, 4000, Settings(), 0)
    assert (schedule.imgsz, schedule.batch, schedule.epochs) == (448, 16, 4)
