"""The entries of text that an ONNX file carries beside its graph."""

from collections.abc import Mapping
from pathlib import Path

from synthdet.core.errors import SynthdetError


def read_metadata(model: Path | str) -> dict[str, str]:
    import onnx

    try:
        return {entry.key: entry.value for entry in onnx.load(model, load_external_data=False).metadata_props}
    except Exception:  # protobuf, which onnx reads with, has error classes of its own
        raise SynthdetError(f"{model} is not an ONNX model, or it is damaged. Export it again.") from None


def add_metadata(file: Path, entries: Mapping[str, str]) -> None:
    import onnx

    model = onnx.load(file)
    for key, value in entries.items():
        model.metadata_props.add(key=key, value=value)
    onnx.save(model, file)
