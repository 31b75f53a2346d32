"""The length of a run, where the user has not said."""

import math

from synthdet.detector.training.schedule import DataProfile, Schedule, notice_image_limit
from synthdet.detector.training.trainer import READER_IMAGES, Settings

USUAL_BATCH = 64
MOST_SECONDS = 13 * 60


def reader_schedule(settings: Settings, data: DataProfile) -> Schedule:
    batch = settings.batch or USUAL_BATCH
    if settings.epochs:
        return Schedule(settings.epochs, data.canvas, batch)
    budget = math.ceil(READER_IMAGES * (1 - data.mix_share))
    epochs = math.ceil(budget / data.images)
    if budget < data.images:
        notice_image_limit(budget, data.images)
    return Schedule(epochs, data.canvas, batch, max(1, budget // epochs), seconds=MOST_SECONDS)
