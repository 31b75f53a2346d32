"""The optional parts of an installation."""

from importlib.util import find_spec

from synthdet.errors import SynthdetError

_MODULES = {
    "cluster": ("distributed",),
    "train": ("ultralytics", "torch"),
    "onnx": ("ultralytics", "torch", "onnx", "onnxruntime", "onnxslim"),
    "coreml": ("ultralytics", "torch", "coremltools"),
}


def require(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise SynthdetError(
            f"This needs the `{extra}` extra, synthdet[{extra}]. In synthdet's source folder, run: "
            f'pip install ".[{extra}]"'
        )
