"""The length and image size of a run, where the user has not said."""

import math

from synthdet.detector.inference.scaling import rounded_up
from synthdet.detector.schedule import MOST_ENLARGEMENT, STRIDE, DataProfile, Schedule, notice_image_limit
from synthdet.detector.trainer import Settings

# A run takes about the same time on any dataset, as DINOv2 always encodes about as many pixels.
USUAL_SIDE, USUAL_BATCH, USUAL_IMAGES = 416, 6, 1000
LARGEST_INPUT = 1.3  # of the training size; attention costs more for each pixel of a larger one
SMALLEST_BATCH = 2
VALIDATION_IMAGES = 100


def dinov2_schedule(settings: Settings, data: DataProfile) -> Schedule:
    """Larger images come in smaller batches, so that the run keeps its number of steps."""
    wanted = min(data.comfortable_imgsz(USUAL_SIDE), MOST_ENLARGEMENT * data.canvas)
    imgsz = rounded_up(settings.imgsz or wanted, STRIDE)
    largest = rounded_up(LARGEST_INPUT * imgsz, STRIDE)
    cost = max(1, imgsz / USUAL_SIDE) ** 2
    batch = settings.batch or max(SMALLEST_BATCH, round(USUAL_BATCH / cost))
    if settings.epochs:
        return Schedule(settings.epochs, imgsz, batch, largest_input=largest)
    budget = math.ceil(USUAL_IMAGES / cost * (1 - data.mix_share))
    epochs = math.ceil(budget / data.images)
    if budget < data.images:
        notice_image_limit(budget, data.images)
    return Schedule(
        epochs, imgsz, batch, max(1, budget // epochs), validation_images=VALIDATION_IMAGES, largest_input=largest
    )
