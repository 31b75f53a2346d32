import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import SMALL, tree

import synthdet


@pytest.fixture(scope="module")
def weights(run, watched, tmp_path_factory):
    """One epoch teaches nothing, so set the head to guess middling boxes everywhere, and mostly the first class."""
    file = tmp_path_factory.mktemp("weights") / "guesser.pt"
    shutil.copy(run.weights, file)
    script = """
import torch
model = YOLO("guesser.pt")
head = model.model.model[-1]
for boxes, classes in zip(head.cv2, head.cv3):
    boxes[-1].bias.data.view(4, 16)[:, 1] += 20
    classes[-1].bias.data[:] = torch.tensor([0.0, -2, -4])
model.save("guesser.pt")
"""
    watched.ultralytics(script, cwd=file.parent)
    return file


@pytest.fixture(scope="module")
def predicted(weights, watched, sprites, tmp_path_factory):
    folder = tmp_path_factory.mktemp("predicted")
    synthdet.generate(sprites, folder / "images", count=6, **SMALL)
    watched.cli("predict", weights, "images/createml", cwd=folder)
    return folder / "predictions"


def test_predictions_are_drawn_and_open_as_createml(predicted):
    assert len(list((predicted / "drawn").iterdir())) == 6
    assert synthdet.to_yolo(predicted / "createml", "yolo").objects > 6


def test_corrected_predictions_are_not_replaced(run, predicted):
    listing = Path(shutil.copytree(predicted, "predictions"), "createml/annotations.json")
    listing.write_text("[]")
    with pytest.raises(synthdet.SynthdetError, match="corrected"):
        synthdet.predict(run.weights, predicted / "createml/00000000.jpg")


def test_evaluate_agrees_with_val_in_any_class_order_and_nothing_calls_out(weights, watched, predicted):
    entries = json.loads((predicted / "createml/annotations.json").read_text())
    shutil.copytree(predicted / "createml", "truth")
    names = ["blue", "green", "red"]
    for order, folder in ((names, Path("same")), (names[::-1], Path("reversed"))):
        shutil.copytree("truth", folder / "images", ignore=shutil.ignore_patterns("*.json"))
        (folder / "labels").mkdir()
        for entry in entries:
            rows = [
                [order.index(each["label"]), *np.divide(list(each["coordinates"].values()), [96, 80, 96, 80]).round(6)]
                for each in entry["annotations"][::2]
            ]
            (folder / "labels" / entry["image"]).with_suffix(".txt").write_text(
                "\n".join(" ".join(map(str, row)) for row in rows)
            )
    Path("names.txt").write_bytes("red\r\ngreen\r\nblue\r\n".encode("utf-8-sig"))
    Path("same/data.yaml").write_text(f"train: images\nval: images\nnames: {names}")
    before = tree("reversed")
    watched.cli("evaluate", weights, "--real", "reversed", "--classes", "names.txt")
    ours = json.loads(Path("evaluation/scores.json").read_text())["overall"]

    assert watched.connections == ""
    assert not (watched.home / ".config/Ultralytics").exists()
    assert tree("reversed") == before
    assert Path("evaluation/false-alarms.jpg").is_file()
    shutil.copy(weights, "best.pt")
    theirs = watched.ultralytics(
        'print("SCORES", *YOLO("best.pt").val(data="same/data.yaml", plots=False).mean_results())'
    )
    assert ours["map50"] > 0.01
    assert [ours[key] for key in ("precision", "recall", "map50", "map50_95")] == pytest.approx(
        [float(word) for word in theirs.split("SCORES")[1].split()[:4]], rel=1e-3
    )


def test_onnx_gives_the_boxes_of_the_weights(run, watched):
    import onnxruntime

    shutil.copy(run.weights, "best.pt")
    Path("best.onnx").write_text("mine")
    assert "best-2.onnx" in watched.cli("export", "best.pt", "--format", "onnx")
    assert Path("best.onnx").read_text() == "mine"
    np.save("in.npy", pixels := np.random.default_rng(0).random((1, 3, 64, 64), np.float32))
    watched.ultralytics("""
import numpy, torch
numpy.save("out.npy", YOLO("best.pt").model.eval()(torch.tensor(numpy.load("in.npy")))[0].detach())
""")
    assert onnxruntime.InferenceSession("best-2.onnx").run(None, {"images": pixels})[0] == pytest.approx(
        np.load("out.npy"), abs=1e-3
    )


def test_core_ml_is_the_pipeline_that_vision_takes(run, watched):
    coremltools = pytest.importorskip("coremltools")
    watched.cli("export", run.weights, "--format", "coreml", "--out", "Finder.mlpackage")
    spec = coremltools.models.MLModel("Finder.mlpackage", skip_model_load=True).get_spec()
    assert spec.description.input[0].type.WhichOneof("Type") == "imageType"
    assert [each.name for each in spec.description.output] == ["confidence", "coordinates"]
    assert spec.pipeline.models[-1].nonMaximumSuppression.stringClassLabels.vector[:3] == ["blue", "green", "red"]
    assert watched.connections == ""
