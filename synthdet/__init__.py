"""Turn a few pictures of objects into a labelled object-detection dataset, and then into a detector."""

from importlib import import_module
from typing import TYPE_CHECKING

from synthdet.core.system.opencv import require_opencv as _require_opencv
from synthdet.version import __version__ as __version__

if TYPE_CHECKING:
    from synthdet.compose.sample import Sample as Sample
    from synthdet.core.annotations import Annotation as Annotation
    from synthdet.core.errors import SynthdetError as SynthdetError
    from synthdet.core.errors import UsageError as UsageError
    from synthdet.detector.detector import Detector as Detector
    from synthdet.detector.evaluation import evaluate as evaluate
    from synthdet.detector.exporting import export as export
    from synthdet.detector.inference.detections import Detections as Detections
    from synthdet.detector.prediction import predict as predict
    from synthdet.detector.torch_dataset import TorchDataset as TorchDataset
    from synthdet.detector.training.streaming import train_stream as train_stream
    from synthdet.detector.training.train import train as train
    from synthdet.extraction.extracting import extract as extract
    from synthdet.formats.write.coco import to_coco as to_coco
    from synthdet.formats.write.createml import to_createml as to_createml
    from synthdet.formats.write.crops import to_crops as to_crops
    from synthdet.formats.write.voc import to_voc as to_voc
    from synthdet.formats.write.yolo import to_yolo as to_yolo
    from synthdet.generator import Generator as Generator
    from synthdet.pipeline.building import auto as auto
    from synthdet.recipe import Recipe as Recipe
    from synthdet.recipe import load_recipe as load_recipe
    from synthdet.run.generation import generate as generate
    from synthdet.show.page import report as report
    from synthdet.show.sheet import preview as preview
    from synthdet.web.serving import studio as studio

# Each name is imported on first use, so that `synthdet --help` and the workers load only what they need.
_HOMES = {
    "Annotation": "core.annotations",
    "Detections": "detector.inference.detections",
    "Detector": "detector.detector",
    "Generator": "generator",
    "Recipe": "recipe",
    "Sample": "compose.sample",
    "SynthdetError": "core.errors",
    "TorchDataset": "detector.torch_dataset",
    "UsageError": "core.errors",
    "auto": "pipeline.building",
    "evaluate": "detector.evaluation",
    "export": "detector.exporting",
    "extract": "extraction.extracting",
    "generate": "run.generation",
    "load_recipe": "recipe",
    "predict": "detector.prediction",
    "preview": "show.sheet",
    "report": "show.page",
    "studio": "web.serving",
    "to_coco": "formats.write.coco",
    "to_createml": "formats.write.createml",
    "to_crops": "formats.write.crops",
    "to_voc": "formats.write.voc",
    "to_yolo": "formats.write.yolo",
    "train": "detector.training.train",
    "train_stream": "detector.training.streaming",
}
_WITHOUT_OPENCV = "Recipe", "SynthdetError", "UsageError", "load_recipe"
__all__ = [name for name in _HOMES if name != "TorchDataset"]  # which needs torch

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'synthdet' has no attribute {name!r}")
        if name not in _WITHOUT_OPENCV:
            _require_opencv()
        return getattr(import_module(f"synthdet.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
