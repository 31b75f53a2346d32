"""One real detector, trained under watch from its pretrained backbone, and then put to every use."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import run_documented_onnx_script, save, tree
from huggingface_hub.constants import HF_HUB_CACHE
from PIL import Image

import synthdet
from synthdet.detector.inference.layout import tiling_for
from synthdet.detector.ultralytics.download import mobilenet_backbone
from synthdet.formats.opening import open_dataset

IMAGES = {"size": "96x80", "objects": "1:3", "object_size": "0.3:0.5"}
LEARNT = 0.7  # mAP50; an untrained detector scores under 0.05


@dataclass
class Run:
    folder: Path
    said: str
    users_files: dict

    @property
    def weights(self):
        return self.folder / "output/runs/train/weights/best.pt"

    @property
    def log(self):
        return (self.folder / "output/runs/train/train.log").read_text(encoding="utf-8")

    @property
    def real(self):
        return self.folder / "mine/real"


@pytest.fixture(scope="module")
def watched(watched):
    """With the backbone in the cache already, as it is after the first run."""
    mobilenet_backbone()
    return replace(watched, environment=watched.environment | {"HF_HUB_CACHE": HF_HUB_CACHE})


@pytest.fixture(scope="module")
def run(tmp_path_factory, watched, sprites):
    folder = tmp_path_factory.mktemp("run") / "o'brien 甘"
    for seed, name in enumerate(("real", "mix"), 1):
        made = synthdet.generate(sprites, folder / name, count=24, seed=seed, **IMAGES)
        shutil.copytree(made.folder / "createml", folder / "mine" / name)
    with (folder / "mine/mix/00000000.jpg").open("ab") as file:
        file.write(b"tail")  # Ultralytics rewrites such a JPEG in place
    before = tree(folder / "mine")
    images = "--count 160 --size 96x80 --objects 1:3 --object-size 0.3:0.5"
    training = "--train --model mobilenet --epochs 8 --batch 8 --real mine/real --mix mine/mix lr0=0.003 plots=False"
    return Run(folder, watched.cli("generate", sprites, *images.split(), *training.split(), cwd=folder), before)


def test_the_detector_learns(run):
    assert json.loads((run.folder / "output/runs/train/real/scores.json").read_text())["overall"]["map50"] > LEARNT


def test_generate_and_train_in_one_go(run):
    arguments = yaml.safe_load((run.folder / "output/runs/train/args.yaml").read_bytes())
    assert (arguments["fliplr"], arguments["lr0"], arguments["imgsz"]) == (0, 0.003, 96)
    assert f"Weights: {Path('output/runs/train/weights/best.pt')}" in run.said
    assert ["synthetic", "real"] in [line.split() for line in run.said.splitlines()]


def test_the_terminal_shows_only_our_own_lines_and_the_log_has_the_rest(run):
    for words in ("Ultralytics", "box_loss", "epochs completed"):
        assert (words in run.said, words in run.log) == (False, True)
    assert "\x1b" not in run.said
    assert len(run.said.splitlines()) < 20


def test_mixed_images_count_and_the_users_folders_stay_untouched(run):
    assert "24 real images, each 2 times an epoch" in run.said
    generated = len(list((run.folder / "output/yolo/train/images").iterdir()))
    assert f"{generated + 24 * 2} images, 0 backgrounds, 0 corrupt" in run.log
    assert tree(run.folder / "mine") == run.users_files


BACKBONES = """
import timm, torch
from ultralytics.nn.tasks import DetectionModel
from synthdet.detector.ultralytics import mobilenet

def compare(name, ours, theirs):
    print("ERROR", name, ((ours - theirs).norm() / theirs.norm()).item())

def rebuilt(weights):  # as Ultralytics does to train further
    network = DetectionModel(weights.yaml, verbose=False).eval()
    network.load(weights)
    return network

pixels = torch.nn.functional.interpolate(torch.rand(2, 3, 16, 16, generator=torch.manual_seed(0)), size=256)
new = YOLO(mobilenet.ARCHITECTURE).model.eval()
mobilenet.load_pretrained_backbone(new)
mobilenet.prepare_for_training(new, None)
original = timm.create_model("mobilenetv3_small_100.lamb_in1k", checkpoint_path=mobilenet.mobilenet_backbone()).eval()
mean, std = (torch.tensor(original.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
compare("pretrained", new.model[0](pixels)[-1], original.forward_features((pixels - mean) / std))

trained = YOLO("best.pt").model.eval()
further = rebuilt(trained)
compare("theirs", further.model[0](pixels)[-1], trained.model[0](pixels)[-1])
mobilenet.prepare_for_training(further, trained)
compare("ours", further.model[0](pixels)[-1], trained.model[0](pixels)[-1])
"""


def test_training_starts_from_the_features_of_the_pretrained_or_the_given_weights(run, watched):
    shutil.copy(run.weights, "best.pt")
    rows = [line.split() for line in watched.ultralytics(BACKBONES).splitlines() if line.startswith("ERROR")]
    errors = {name: float(error) for _, name, error in rows}
    assert errors["pretrained"] < 0.25  # zeros now pad raw pixels, which moves the border; a wrong eps gives 0.8
    assert errors["theirs"] < 0.001
    assert errors["ours"] < 0.001


def test_evaluate_is_near_val_in_any_class_order_and_nothing_calls_out(run, watched):
    entries = json.loads((run.real / "annotations.json").read_text())
    names = ["blue", "green", "red"]
    for order, folder in ((names, Path("same")), (names[::-1], Path("reversed"))):
        shutil.copytree(run.real, folder / "images", ignore=shutil.ignore_patterns("*.json"))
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
    watched.cli("evaluate", run.weights, "--real", "reversed", "--classes", "names.txt")
    ours = json.loads(Path("evaluation/scores.json").read_text())["overall"]

    assert watched.connections == ""
    assert not (watched.home / ".config/Ultralytics").exists()
    assert tree("reversed") == before
    assert Path("evaluation/false-alarms.jpg").is_file()
    shutil.copy(run.weights, "best.pt")
    theirs = watched.ultralytics(
        'import sys; sys.modules["synthdet"] = None\n'  # the weights must open without it
        'print("SCORES", *YOLO("best.pt").val(data="same/data.yaml", plots=False).mean_results())'
    )
    assert ours["map50"] > 0.01
    # Its validator pads more, keeps every class of a box, and interpolates the curve otherwise.
    assert [ours["map50"], ours["map50_95"]] == pytest.approx(
        [float(word) for word in theirs.split("SCORES")[1].split()[2:4]], abs=0.1
    )


def test_the_boxes_are_where_the_objects_are_in_an_image_of_another_size(run, sprites):
    wide = synthdet.generate(sprites, "wide", count=11, seed=5, **IMAGES | {"size": "288x192"}).folder
    dataset = open_dataset(wide)
    detections = synthdet.Detector(run.weights)(sorted(wide.glob("createml/*.jpg")))
    overlaps = [
        max((true.box.iou(each.box) for each in found.objects), default=0)
        for annotation, found in zip(dataset.annotations(), detections, strict=True)
        for true in annotation.objects
    ]
    assert np.median(overlaps) > 0.6


UNTOUCHED = """
import os, sys, cv2, PIL.Image, numpy, torch

def state():
    PIL.Image.init()
    return dict(os.environ), PIL.Image.open, dict(PIL.Image.OPEN), cv2.imread, cv2.getNumThreads(), torch.save

before = state()
import synthdet
for model in sys.argv[2:]:
    assert len(synthdet.Detector(model)(sys.argv[1]))
assert state() == before and "ultralytics" not in sys.modules
"""


def test_a_detector_leaves_its_caller_as_it_was(run, exported, watched):
    command = [sys.executable, "-c", UNTOUCHED, run.real / "00000001.jpg", run.weights, exported]
    done = subprocess.run(command, env=watched.environment, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (tree("."), watched.connections) == ({}, "")


def test_500_objects_are_found_in_tiles_by_the_weights_and_by_an_export_for_that_size(run, sprites, watched):
    made = synthdet.Generator(
        sprites, size="48x48", objects=1, object_size=0.7, settings={"background.colour": "808080"}
    )
    samples = list(made.samples(range(500)))
    save(np.vstack([np.hstack([each.pixels for each in samples[row::20]]) for row in range(20)]), Path("photo.jpg"))
    shutil.copy(run.weights, "tiled.pt")
    fields = {"scale": 1, "tiling": tiling_for(40, 128).model_dump()}
    watched.ultralytics(
        "import json, torch; saved = torch.load('tiled.pt', weights_only=False); model = saved['model']\n"
        f"model.synthdet = json.dumps(json.loads(model.synthdet) | {fields}); torch.save(saved, 'tiled.pt')"
    )
    found = synthdet.Detector("tiled.pt")("photo.jpg")
    cells = [tuple(cell) for cell in (found.boxes[:, :2] + found.boxes[:, 2:]) // 96]
    assert 400 < len(set(cells)) > 0.95 * len(cells)

    synthdet.export("tiled.pt", "onnx", "detector.onnx", size="1200x960")
    printed = run_documented_onnx_script()
    assert len(printed) == len(found) == len(synthdet.Detector("detector.onnx")("photo.jpg"))
    assert np.sort([box for _, _, *box in printed], axis=0) == pytest.approx(np.sort(found.boxes, axis=0), abs=0.6)
    corner = np.asarray(Image.open("photo.jpg"))[:240, :240]  # which is padded, and keeps its scale
    assert len(synthdet.Detector("detector.onnx")(corner)) > 18


@pytest.fixture(scope="module")
def exported(run, watched):
    run.weights.with_suffix(".onnx").write_text("mine")
    assert "best-2.onnx" in watched.cli("export", run.weights, "--format", "onnx")
    assert run.weights.with_suffix(".onnx").read_text() == "mine"
    return run.weights.with_name("best-2.onnx")


def test_the_onnx_export_detects_what_the_weights_do(run, exported):
    image = save(Image.open(run.real / "00000001.jpg").resize((96, 96)), Path("square.png"))
    ours, theirs = (synthdet.predict(model, image).detections[image] for model in (exported, run.weights))
    assert [each.label for each in ours] == [each.label for each in theirs] != []
    assert np.array([(*each.box, each.confidence) for each in ours]) == pytest.approx(
        np.array([(*each.box, each.confidence) for each in theirs]), abs=0.01
    )
    with pytest.raises(synthdet.UsageError, match="96 pixels only"):
        synthdet.predict(exported, image, imgsz=128)


def test_the_onnx_export_is_scored(run, exported, watched):
    watched.cli("evaluate", exported, "--real", run.real)
    assert json.loads(Path("evaluation/scores.json").read_text())["overall"]["map50"] > LEARNT
    assert watched.connections == ""


def test_core_ml_is_the_pipeline_that_vision_takes(run, watched):
    coremltools = pytest.importorskip("coremltools")
    watched.cli("export", run.weights, "--format", "coreml", "--out", "Finder.mlpackage")
    spec = coremltools.models.MLModel("Finder.mlpackage", skip_model_load=True).get_spec()
    assert spec.description.input[0].type.WhichOneof("Type") == "imageType"
    assert [each.name for each in spec.description.output] == ["confidence", "coordinates"]
    assert spec.pipeline.models[-1].nonMaximumSuppression.stringClassLabels.vector[:3] == ["blue", "green", "red"]
    assert watched.connections == ""
