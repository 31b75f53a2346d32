"""The optional parts of an installation."""

import re
from importlib.metadata import requires
from importlib.util import find_spec

from synthdet.core.errors import SynthdetError

_MODULES = {
    "cluster": ("distributed",),
    "dinov2": ("torch", "torchvision", "timm", "safetensors"),
    "extract": ("torch", "torchvision", "transformers"),
    "reader": ("torch", "safetensors"),
    "studio": ("flask",),
    "train": ("ultralytics", "torch"),
    "onnx": ("ultralytics", "torch", "onnx", "onnxruntime", "onnxslim"),
    "coreml": ("ultralytics", "torch", "coremltools"),
}


def is_installed(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str, *modules: str) -> None:
    """`modules` are those that the job needs, if they are not the extra's usual ones."""
    if not all(map(find_spec, modules or _MODULES[extra])):
        raise SynthdetError(f"This needs the `{extra}` extra. Install its packages with:\n  {install_command(extra)}")


def install_command(extra: str) -> str:
    """It names the packages themselves, so it works wherever synthdet came from: a clone, a git URL or a wheel."""
    return "pip install " + " ".join(f'"{package}"' for package in _packages(extra))


def _packages(extra: str) -> list[str]:
    """Each keeps any other condition that it has, for pip to decide."""
    packages = []
    for requirement in requires("synthdet") or []:
        package, found = re.subn(f"(;| and) extra == .{extra}.$", "", requirement)
        if found:
            packages.append(package.strip())
    return packages
