"""An ONNX file that does all that a `Detector` does, from an image to its final boxes: writing one, and running it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from synthdet.core.imaging import Pixels
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.inference.layout import PADDING, layout_for
from synthdet.detector.inference.onnx_session import OnnxSession
from synthdet.detector.inference.runner import NMS_IOU, Candidates
from synthdet.detector.inference.scaling import resizing_steps

OPSET = 18
SIZE_KEY = "size"

# `RESIZING` stands for its steps, and `Network` for the nodes of the exported network.
# The names that no node defines are the constants below.
GRAPH = """
detector (uint8[height, width, 3] image, optional(float) threshold)
    => (float[objects, 4] boxes, int64[objects] labels, float[objects] scores)
{
    floats = Cast <to = 1> (image)
    planes = Transpose <perm = [2, 0, 1]> (floats)
    resized_0 = Unsqueeze (planes, zero)
    RESIZING
    padded = Pad (scaled, pads, grey)
    normalised = Div (padded, white)

    tile_boxes, tile_labels, tile_scores = Loop (tile_count, "") <body = each_tile (int64 number, bool go_on)
        => (bool go_further, float[n, 4] moved, int64[n] likeliest, float[n] own_scores)
    {
        go_further = Identity (go_on)
        start = Gather (tile_starts, number)
        stop = Add (start, tile_shape)
        tile = Slice (normalised, start, stop, rows_and_columns)
        centred, class_scores = Network (tile)
        corners = MatMul (centred, to_corners)
        offset = Gather (tile_offsets, number)
        moved = Add (corners, offset)
        likeliest = ArgMax <axis = 1, keepdims = 0> (class_scores)
        best = ReduceMax <keepdims = 0> (class_scores, one)

        signed_centres = MatMul (moved, to_signed_centres)
        signed_core = Gather (signed_cores, number)
        within = GreaterOrEqual (signed_centres, signed_core)
        shares = Cast <to = 1> (within)
        is_own = ReduceMin <keepdims = 0> (shares, one)
        own_scores = Mul (best, is_own)
    }>

    is_given = OptionalHasElement (threshold)
    least = If (is_given) <
        then_branch = given () => (float chosen) { chosen = OptionalGetElement (threshold) },
        else_branch = own () => (float usual) { usual = Identity (own_threshold) }
    >
    all_boxes = Reshape (tile_boxes, boxes_shape)
    all_scores = Reshape (tile_scores, scores_shape)
    all_labels = Reshape (tile_labels, flat)
    selected = NonMaxSuppression (all_boxes, all_scores, no_limit, iou, least)
    kept = Gather <axis = 1> (selected, index_column)

    box_rows = Squeeze (all_boxes, zero)
    kept_boxes = Gather (box_rows, kept)
    shape = Shape (image)
    whole_limits = Gather (shape, width_and_height)
    limits = Cast <to = 1> (whole_limits)
    factors = Div (limits, scaled_limits)
    unclipped = Mul (kept_boxes, factors)
    positive = Relu (unclipped)
    boxes = Min (positive, limits)
    labels = Gather (all_labels, kept)
    flat_scores = Reshape (all_scores, flat)
    scores = Gather (flat_scores, kept)
}
"""
# From a YOLO model's first output: 1 x (4, classes and any more) x N.
YOLO_OUTPUTS = """
outputs () => ()
{
    columns = Squeeze (network_output0, zero)
    rows = Transpose (columns)
    centred = Slice (rows, zero, four, one)
    class_scores = Slice (rows, four, classes_end, one)
}
"""
DINOV2_OUTPUTS = "outputs () => () { centred = Identity (network_boxes) class_scores = Identity (network_scores) }"


def wrap_in_pipeline(file: Path, description: Description, size: Size) -> None:
    """`file` holds the network, for the input that `layout_for` gives images of this size."""
    import onnx

    exported = onnx.load(file)
    network = onnx.compose.add_prefix_graph(exported.graph, "network_")
    feed = onnx.helper.make_node("Identity", ["tile"], [network.input[0].name])
    outputs = onnx.parser.parse_graph(YOLO_OUTPUTS if description.model == "yolo" else DINOV2_OUTPUTS)

    steps = resizing_steps(size, layout_for(size, description).scaled)
    graph = onnx.parser.parse_graph(GRAPH.replace("RESIZING", _resizing(steps)))
    body = next(node for node in graph.node if node.op_type == "Loop").attribute[0].g
    nodes = []
    for node in body.node:
        nodes += [feed, *network.node, *outputs.node] if node.op_type == "Network" else [node]
    body.CopyFrom(onnx.helper.make_graph(nodes, body.name, body.input, body.output, network.initializer))
    used = {name for node in (*graph.node, *nodes) for name in node.input} | {"own_threshold"}
    constants = _constants(description, size).items()
    graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in constants if name in used)

    model = onnx.helper.make_model(graph, opset_imports=exported.opset_import, ir_version=exported.ir_version)
    entries = {"classes": json.dumps(description.classes), SIZE_KEY: json.dumps(size)}
    onnx.helper.set_model_props(model, description.as_metadata() | entries)
    onnx.save(model, file)


def _resizing(steps: list[Size]) -> str:
    lines = []
    for number, (width, height) in enumerate(steps, 1):
        lines.append(f"shape_{number} = Constant <value_ints = [1, 3, {height}, {width}]> ()")
        lines.append(f'resized_{number} = Resize <mode = "linear"> (resized_{number - 1}, , , shape_{number})')
    return "\n".join([*lines, f"scaled = Identity (resized_{len(steps)})"])


def _constants(description: Description, size: Size) -> dict[str, Any]:
    layout = layout_for(size, description)
    windows, (width, height) = [tile.window for tile in layout.tiles], layout.input
    last = windows[-1]
    integers = {
        "pads": [0, 0, 0, 0, 0, 0, height - last.height, width - last.width],
        "tile_count": len(windows),
        "tile_starts": [(window.top, window.left) for window in windows],
        "tile_shape": [height, width],
        "rows_and_columns": [2, 3],
        "width_and_height": [1, 0, 1, 0],
        "zero": [0],
        "one": [1],
        "four": [4],
        "classes_end": [4 + len(description.classes)],
        "flat": [-1],
        "boxes_shape": [1, -1, 4],
        "scores_shape": [1, 1, -1],
        "index_column": 2,
        "no_limit": [np.iinfo(np.int32).max],
    }
    floats = {
        "grey": PADDING,
        "white": 255,
        "to_corners": [[1, 0, 1, 0], [0, 1, 0, 1], [-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]],
        "tile_offsets": [2 * window[:2] for window in windows],
        # With the far edges negated, a centre is in a core if it is at least all four of its numbers.
        "to_signed_centres": 2 * [[0.5, 0, -0.5, 0], [0, 0.5, 0, -0.5]],
        "signed_cores": [np.multiply(tile.core, [1, 1, -1, -1]) for tile in layout.tiles],
        "scaled_limits": 2 * layout.scaled,
        "iou": [NMS_IOU],
        "own_threshold": description.threshold,
    }
    arrays: dict[str, Any] = {name: np.array(value, np.int64) for name, value in integers.items()}
    return arrays | {name: np.array(value, np.float32) for name, value in floats.items()}


class PipelineRunner:
    """To a `Detector` it is a model of one input size, which needs no tiles."""

    def __init__(self, session: OnnxSession) -> None:
        self._session = session
        width, height = json.loads(session.metadata[SIZE_KEY])
        own = Description.from_metadata(session.metadata, session.file)
        self.fixed_size: Size | None = (width, height)
        close_crop = self.fixed_size if own.close_crop else None
        self.description = own.changed(
            imgsz=max(width, height), scale=own.scale and 1, tiling=None, close_crop=close_crop
        )

    def __call__(self, rgb: Pixels, threshold: float) -> Candidates:
        return Candidates(*self._session.run({"image": rgb, "threshold": np.array(threshold, np.float32)}))
