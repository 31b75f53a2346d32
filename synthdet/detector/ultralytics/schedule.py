"""The length and image size of a run, where the user has not said."""

import math

from synthdet.detector.inference.scaling import rounded_up
from synthdet.detector.schedule import STRIDE, DataProfile, Schedule, notice_image_limit
from synthdet.detector.trainer import Settings

DEFAULT_EPOCHS = 50

# mobilenet's run takes about the same time on any dataset, as it always sees about as many pixels.
USUAL_SIDE, USUAL_BATCH, USUAL_IMAGES = 256, 16, 16_000
SMALLEST_BATCH = 4  # for the statistics of batch normalisation
FEWEST_EPOCHS = 4  # the learning rate falls only between epochs
MOST_EPOCHS = 100  # each ends with validating and saving, which would outweigh a very small dataset


def yolo_schedule(settings: Settings, data: DataProfile) -> Schedule:
    epochs, imgsz = settings.epochs or DEFAULT_EPOCHS, settings.imgsz or data.largest_imgsz
    return Schedule(epochs, imgsz, settings.batch, is_pretrained=str(settings.model).endswith(".pt"))


def mobilenet_schedule(settings: Settings, data: DataProfile) -> Schedule:
    """Larger images come in smaller batches, so that the run keeps its number of steps."""
    usual, largest = USUAL_SIDE, data.largest_imgsz
    if data.close_crop:
        # It gets as many pixels as a square would. The backbone tells characters apart only in its coarser layers, and
        # at the canvas's own size, a character is about one cell of those.
        usual = largest = rounded_up(USUAL_SIDE * math.sqrt(max(data.close_crop) / min(data.close_crop)), STRIDE)
    imgsz = settings.imgsz or min(data.comfortable_imgsz(usual), largest)
    cost = max(1, imgsz / usual) ** 2
    batch = settings.batch or max(SMALLEST_BATCH, round(USUAL_BATCH / cost))
    if settings.epochs:
        return Schedule(settings.epochs, imgsz, batch)
    budget = USUAL_IMAGES / cost * (1 - data.mix_share)
    epochs = round(budget / data.images)
    if epochs >= FEWEST_EPOCHS:
        return Schedule(min(epochs, MOST_EPOCHS), imgsz, batch)
    limit = math.ceil(budget / FEWEST_EPOCHS)
    notice_image_limit(limit, data.images)
    return Schedule(FEWEST_EPOCHS, imgsz, batch, limit)
