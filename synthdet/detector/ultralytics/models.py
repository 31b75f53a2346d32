"""Loading, describing, tracing and exporting a model. These functions run in the child process."""

import io
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from synthdet.core.errors import SynthdetError
from synthdet.detector.inference.description import KEY, Description
from synthdet.detector.inference.onnx_pipeline import OPSET
from synthdet.detector.inference.runner import NMS_IOU
from synthdet.detector.trainer import ExportJob
from synthdet.detector.ultralytics import mobilenet
from synthdet.detector.ultralytics.arguments import device_to_run_on

USUAL_IMGSZ = 640  # for weights that record none
LONGEST_CAUSE = 200  # characters of a loading error to pass on


class Traced(NamedTuple):
    """A model that runs with torch alone."""

    program: bytes
    """TorchScript, from a height x width x 3 image, RGB from 0 to 255, to the first output of the model's head."""
    description: Description
    device: str
    is_ranked: bool
    """Whether its head picks the best boxes itself."""


def is_pretrained_name(name: str) -> bool:
    from synthdet.detector.ultralytics.library import PRETRAINED_NAMES

    return name in PRETRAINED_NAMES


def load(model: str) -> Any:
    from synthdet.detector.ultralytics.library import RTDETR, YOLO

    try:
        loaded = YOLO(mobilenet.ARCHITECTURE if model == mobilenet.NAME else model)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:LONGEST_CAUSE]
        raise SynthdetError(f"{model} cannot be loaded as a YOLO model ({cause}). Give another model.") from None
    if isinstance(loaded, RTDETR):
        raise SynthdetError(
            f"{model} is an RT-DETR model, and synthdet works with YOLO models only. Give one such as yolo11n.pt, "
            "or use Ultralytics' own `yolo` command on the data.yaml of `synthdet to-yolo`."
        )
    return loaded


def check_trainable(model: str) -> None:
    from synthdet.detector.ultralytics.library import YOLO

    if type(load(model)) is not YOLO:  # such as YOLO-World, which needs a text encoder
        raise untrainable(model)


def untrainable(model: str) -> SynthdetError:
    return SynthdetError(
        f"--model {model}: synthdet trains plain YOLO models, not RT-DETR, SAM or open-vocabulary ones. "
        "Give one such as yolo11n.pt, or dinov2 or mobilenet."
    )


def describe(model: str) -> Description:
    return _description_of(load(model))


def record_description(network: Any, description: Description) -> None:
    """It is then saved with the weights, as plain text, so that they still open without synthdet."""
    setattr(network, KEY, description.model_dump_json())


def set_threshold(weights: Path, threshold: float) -> None:
    import torch

    checkpoint = torch.load(weights, "cpu", weights_only=False)
    network = checkpoint.get("ema") or checkpoint["model"]  # the first, if its run was stopped at the very end
    record_description(network, describe(str(weights)).changed(threshold=threshold))
    torch.save(checkpoint, weights.with_suffix(".partial"))
    weights.with_suffix(".partial").replace(weights)


def is_mobilenet(model: str) -> bool:
    return mobilenet.is_mobilenet(load(model).model)


def trace(weights: str, wanted_device: str | None) -> Traced:
    import torch

    loaded, device = load(weights), device_to_run_on(wanted_device)
    description, network = _description_of(loaded), loaded.model
    head = network.model[-1]
    head.export = head.dynamic = True
    head.end2end = False  # so that our NMS decides, with no limit on the boxes, unless only the other head is left
    network = network.fuse(verbose=False).float().eval().requires_grad_(False)
    network.to(device, memory_format=torch.channels_last)

    class FromPixels(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.network = network

        def forward(self, image: Any) -> Any:
            output = self.network(image[None].permute(0, 3, 1, 2) / 255)
            return output[0] if isinstance(output, tuple) else output

    side = 4 * description.stride
    example = torch.zeros(side, side, 3, dtype=torch.uint8, device=device)
    program = io.BytesIO()
    torch.jit.save(torch.jit.freeze(torch.jit.trace(FromPixels().eval(), example, check_trace=False)), program)
    return Traced(program.getvalue(), description, str(device), head.end2end)


def export(job: ExportJob) -> None:
    """Ultralytics writes beside the weights, over whatever is there, so it is given a copy."""
    copy = shutil.copyfile(job.weights, job.target.with_name("weights.pt"))
    arguments: dict[str, object] = {"opset": OPSET}
    if job.format == "coreml":  # without NMS, Vision gives no labelled boxes
        arguments = {"nms": True, "agnostic_nms": True, "iou": NMS_IOU, "conf": job.description.threshold}
    exported = load(str(copy)).export(format=job.format, imgsz=job.input_size[::-1], device="cpu", **arguments)
    Path(exported).rename(job.target)


def _description_of(loaded: Any) -> Description:
    """Weights that Ultralytics alone has trained, or synthdet 0.6, have no record of ours."""
    network = loaded.model
    classes = tuple(map(str, loaded.names.values()))
    if record := getattr(network, KEY, None):
        usage = Description.from_metadata({KEY: record}, loaded.model_name)
    else:
        imgsz = loaded.overrides.get("imgsz") or USUAL_IMGSZ
        close_crop = getattr(network, "close_crop", None)
        usage = Description(
            classes=classes, imgsz=imgsz if isinstance(imgsz, int) else max(imgsz), close_crop=close_crop
        )
    return usage.changed(model="yolo", task=loaded.task, classes=classes, stride=int(max(network.stride)))
