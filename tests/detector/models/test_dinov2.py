"""One real `dinov2` detector, trained under watch with no Ultralytics to import, and then put to every use."""

import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from helpers import run_documented_onnx_script, save, tree
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from safetensors import safe_open
from safetensors.numpy import save_file

import synthdet
from synthdet.detector.hub import backbone_file
from synthdet.detector.pytorch.dinov2 import BACKBONE

IMAGES = {"size": "96x80", "objects": "1:3", "object_size": "0.3:0.5"}
LEARNT = 0.8  # mAP50; without the optimiser's step it is under 0.05


@dataclass
class Run:
    folder: Path
    said: str
    users_files: dict

    @property
    def weights(self):
        return self.folder / "output/runs/train/weights/best.safetensors"

    @property
    def real(self):
        return self.folder / "mine/real"


def without(watched, *modules):
    with (watched.home / "sitecustomize.py").open("a") as file:
        file.write(f"sys.modules.update(dict.fromkeys({modules}))\n")
    return replace(watched, environment=watched.environment | {"HF_HUB_CACHE": HF_HUB_CACHE})


@pytest.fixture(scope="module")
def watched(watched_for_module):
    """With the backbone in the cache already, as it is after the first run."""
    backbone_file(BACKBONE, 0, "dinov2")
    yield without(watched_for_module, "ultralytics")
    assert watched_for_module.connections == ""


@pytest.fixture(scope="module")
def run(tmp_path_factory, watched, sprites):
    folder = tmp_path_factory.mktemp("run") / "o'brien 甘"
    for seed, name in enumerate(("real", "mix"), 1):
        made = synthdet.generate(sprites, folder / name, count=24, seed=seed, **IMAGES)
        shutil.copytree(made.folder / "createml", folder / "mine" / name)
    before = tree(folder / "mine")
    images = "--count 140 --size 96x80 --objects 1:3 --object-size 0.3:0.5"
    training = "--train --model dinov2 --epochs 1 --imgsz 128 --real mine/real --mix mine/mix"
    return Run(folder, watched.cli("generate", sprites, *images.split(), *training.split(), cwd=folder), before)


def rows(detections):
    return np.array([(*each.box, each.confidence) for each in detections])


def test_the_detector_learns(run):
    assert json.loads((run.folder / "output/runs/train/real/scores.json").read_text())["overall"]["map50"] > LEARNT
    assert f"Weights: {Path('output/runs/train/weights/best.safetensors')}" in run.said
    assert "has not learnt" not in run.said


def test_a_run_leaves_only_its_weights_and_scores(run):
    assert tree(run.folder / "mine") == run.users_files
    assert not (run.folder / "output/yolo").exists()
    left = {name for name in tree(run.folder / "output/runs/train") if not name.startswith(("real/", "."))}
    assert left == {"weights/best.safetensors"}


def test_evaluate_says_when_it_scores_on_images_that_were_mixed_in(run, caplog):
    synthdet.evaluate(run.weights, run.real)
    assert "--mix" not in caplog.text
    synthdet.evaluate(run.weights, run.folder / "mine/mix")
    assert "In both --real and the run's --mix" in caplog.text


def test_the_weights_name_their_classes_and_settings(run):
    with safe_open(run.weights, "numpy") as file:
        described = json.loads(file.metadata()["synthdet"])
    assert (described["classes"], described["imgsz"]) == (["blue", "green", "red"], 128)
    best = json.loads((run.folder / "output/runs/train/real/scores.json").read_text())["threshold"]
    assert described["threshold"] == synthdet.Detector(run.weights).conf == best


def test_evaluate_is_cocoeval_on_what_predict_gives(run):
    truth = COCO(synthdet.to_coco(run.real, "coco", split="100/0/0").folder / "train/_annotations.coco.json")
    images = {image["file_name"]: number for number, image in truth.imgs.items()}
    classes = {category["name"]: number for number, category in truth.cats.items()}
    synthdet.predict(run.weights, sorted(run.real.glob("*.jpg")), conf=0.001)
    results = [
        {
            "image_id": images[entry["image"]],
            "category_id": classes[each["label"]],
            "bbox": [x - width / 2, y - height / 2, width, height],
            "score": each["confidence"],
        }
        for entry in json.loads(Path("predictions/createml/annotations.json").read_text())
        for each in entry["annotations"]
        for x, y, width, height in [each["coordinates"].values()]
    ]
    theirs = COCOeval(truth, truth.loadRes(results), "bbox")
    theirs.evaluate()
    theirs.accumulate()
    theirs.summarize()
    ours = synthdet.evaluate(run.weights, run.real).scores.overall
    assert [ours.map50_95, ours.map50] == pytest.approx(theirs.stats[:2])


@pytest.fixture(scope="module")
def exported(run, watched):
    assert watched.cli("export", run.weights, "--format", "onnx").count("\n") == 1
    return run.weights.with_suffix(".onnx")


@pytest.mark.parametrize(("size", "imgsz"), [((96, 80), None), ((150, 333), None), ((96, 80), 200), ((400, 9), None)])
def test_the_onnx_export_detects_what_the_weights_do_in_any_shape(run, exported, size, imgsz):
    image = save(Image.open(run.real / "00000001.jpg").resize(size), Path("image.png"))
    ours, theirs = (
        synthdet.predict(model, image, conf=0.05, imgsz=imgsz).detections[image] for model in (exported, run.weights)
    )
    assert [each.label for each in ours] == [each.label for each in theirs]
    assert rows(ours) == pytest.approx(rows(theirs), abs=0.01)
    assert ours or min(size) < 10


def test_the_onnx_export_runs_as_documented_with_onnxruntime_alone(run, exported):
    entry = json.loads((run.real / "annotations.json").read_text())[0]
    pixels = np.asarray(Image.open(run.real / entry["image"]).resize((128, 112)), np.float32)
    boxes, scores = onnxruntime.InferenceSession(exported).run(None, {"images": pixels.transpose(2, 0, 1)[None] / 255})
    best, number = np.unravel_index(scores.argmax(), scores.shape)
    found = boxes[best] * np.tile([96 / 128, 80 / 112], 2)
    label = ["blue", "green", "red"][number]
    true = [list(each["coordinates"].values()) for each in entry["annotations"] if each["label"] == label]
    assert np.abs(true - found).max(axis=1).min() < 4


def test_the_documented_script_gives_what_a_detector_does(run):
    synthdet.export(run.folder / "output", "onnx", "detector.onnx", size="601x499")
    Image.open(run.real / "00000001.jpg").resize((601, 499), Image.Resampling.NEAREST).save("photo.jpg")
    found, printed = synthdet.Detector(run.weights)("photo.jpg"), run_documented_onnx_script()
    assert sorted(name for name, *_ in printed) == sorted(found.names) != []
    assert [score for _, score, *_ in printed] == pytest.approx(found.confidences, abs=0.015)
    assert np.sort([box for _, _, *box in printed], axis=0) == pytest.approx(np.sort(found.boxes, axis=0), abs=1)


def test_the_onnx_export_is_scored_without_torch(run, exported, watched_afresh):
    without(watched_afresh, "ultralytics", "torch", "onnx").cli("evaluate", exported, "--real", run.real)
    assert json.loads(Path("evaluation/scores.json").read_text())["overall"]["map50"] > LEARNT
    assert watched_afresh.connections == ""


def test_core_ml_is_the_pipeline_that_vision_takes(run, watched):
    coremltools = pytest.importorskip("coremltools")
    said = watched.cli("export", run.weights, "--format", "coreml", "--out", "Finder.mlpackage", "--imgsz", "160")
    assert said.splitlines() == ["Wrote Finder.mlpackage"]
    spec = coremltools.models.MLModel("Finder.mlpackage", skip_model_load=True).get_spec()
    network, suppression = spec.pipeline.models
    assert spec.description.input[0].type.imageType.width == 160
    assert [each.name for each in spec.description.output] == ["confidence", "coordinates"]
    labels = suppression.nonMaximumSuppression.stringClassLabels.vector
    assert labels[:3] == ["blue", "green", "red"]
    assert [each.type.multiArrayType.shape[1] for each in network.description.output] == [len(labels), 4]
    assert list(suppression.description.input)[:2] == list(network.description.output)


def test_weights_train_further_on_the_same_classes_or_on_others(run, sprites):
    few = synthdet.generate(sprites, "few", count=10, seed=9, **IMAGES).folder
    further = synthdet.train(few, model=run.weights, epochs=1, imgsz=128, real=run.real)
    assert further.real.scores.overall.map50 > LEARNT  # which so few steps could not give a new model
    others = synthdet.generate(out="others", count=10, **IMAGES)
    trained = synthdet.train(others.folder, model=run.weights, epochs=1, imgsz=64)
    with safe_open(trained.weights, "numpy") as file:
        assert tuple(json.loads(file.metadata()["synthdet"])["classes"]) == others.classes


def test_files_that_are_not_our_weights_are_named(run):
    Path("cut.safetensors").write_bytes(run.weights.read_bytes()[:100_000])
    save_file({"a": np.zeros(1)}, "foreign.safetensors")
    save_file({"a": np.zeros(1)}, "later.safetensors", {"synthdet": '{"format": 2}'})
    for name, cause in {"cut": "is damaged", "foreign": "not trained by synthdet", "later": "later synthdet"}.items():
        with pytest.raises(synthdet.SynthdetError, match=f"{name}.safetensors.* {cause}"):
            synthdet.predict(f"{name}.safetensors", run.real / "00000001.jpg")
    assert not Path("predictions").exists()
