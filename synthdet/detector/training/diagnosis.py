"""Telling that a run has not learnt, and the likeliest reason."""

from synthdet.core.system.shell import quoted
from synthdet.detector.schedule import DataProfile
from synthdet.detector.scoring.scores import Scores
from synthdet.detector.scoring.text import TextScores
from synthdet.detector.trainer import TrainingJob

# The mAP50 on the valid split, or the share read exactly, that a run must reach.
# Generated images are easy: a sound run passes 0.8 on them.
LEAST_ON_SYNTHETIC, LEAST_ON_REAL = 0.5, 0.2
FEW_IMAGES_A_CLASS = 20


def diagnose(
    validation: Scores | TextScores, real: Scores | None, is_synthetic: bool, job: TrainingJob, data: DataProfile
) -> str | None:
    """None if the run has learnt."""
    if isinstance(validation, TextScores):
        return _diagnose_reader(validation, job)
    if real and real.overall.map50 >= LEAST_ON_SYNTHETIC:  # generated images may be harder than the real ones
        return None
    if not validation.overall.objects:
        return "The valid split holds no objects, so there is no telling whether the detector has learnt. Add images."
    if validation.overall.map50 >= (LEAST_ON_SYNTHETIC if is_synthetic else LEAST_ON_REAL):
        return None
    score = f"its mAP50 on the valid split is {validation.overall.map50:.2f}"
    return f"The detector has not learnt: {score}. {_likely_cause(job, data)}"


def _diagnose_reader(validation: TextScores, job: TrainingJob) -> str | None:
    if validation.exact >= LEAST_ON_SYNTHETIC:
        return None
    fix = "Leave out --epochs" if job.settings.epochs else f"Try --epochs {4 * job.schedule.epochs}"
    return f"The reader has not learnt: it reads {validation.exact:.0%} of the valid split. {fix}."


def _likely_cause(job: TrainingJob, data: DataProfile) -> str:
    schedule, classes = job.schedule, len(job.dataset.classes)
    if tiny := data.tiny_objects(schedule.imgsz):
        return tiny
    if job.dataset.recipe and job.dataset.recipe.is_for_reader:
        return "A detector needs a long run to learn characters. For close crops, use --model reader."
    if not schedule.is_pretrained:
        return "It began with no pretraining, which needs far more images and epochs. Try --model dinov2."
    if data.images < FEW_IMAGES_A_CLASS * classes:
        fix = "Generate more, with --count or --per-class." if job.dataset.recipe else "Add more, or generate them."
        return f"The likely cause is too few training images: {data.images:,} for {classes:,} classes. {fix}"
    if job.settings.epochs or schedule.image_limit or job.description.close_crop:
        return f"The likely cause is too short a run. Try --epochs {4 * schedule.epochs}."
    return (
        "The likely cause is wrong labels, or classes that look alike. "
        f"Look at them with: synthdet report {quoted(job.dataset.root)}"
    )
