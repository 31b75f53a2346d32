"""Images that never touch the disk."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from helpers import ON_BLACK, SMALL, extent
from torch.utils.data import DataLoader, DistributedSampler
from torchvision.transforms import v2

import synthdet

LOADING = """
import hashlib, json
from ultralytics.cfg import get_cfg
from ultralytics.data import build_dataloader
from synthdet import Generator
from synthdet.detector.trainer import Stream
from synthdet.detector.ultralytics.streaming import StreamingDataset

def digest(label):
    label["digest"] = hashlib.sha256(label["img"].tobytes()).hexdigest()
    return label

seen = []
for epoch, workers in ((0, 2), (3, 0)):
    stream, data = Stream(Generator(config="output/recipe.yaml"), 24), {"names": {0: "blue", 1: "green", 2: "red"}}
    images = StreamingDataset(
        stream, first_epoch=epoch, data=data, img_path="output/yolo/train/images", imgsz=96, batch_size=4, hyp=get_cfg()
    )
    images.transforms, images.collate_fn = digest, list
    loader = build_dataloader(images, 4, workers, device="cpu")
    for number in range(3):
        if number == 2:
            loader.reset()  # as Ultralytics does when it stops making mosaics
        for label in (label for batch in loader for label in batch):
            boxes = (label["instances"].bboxes * (96, 80, 96, 80)).round().tolist()
            seen.append([label["digest"], label["im_file"], boxes, label["cls"].ravel().tolist()])
json.dump(seen, open("seen.json", "w"))

partners = [images.get_image_and_label(0) for _ in range(200)]  # of a mosaic
assert 8 < len({each["im_file"] for each in partners}) <= 64
for each in partners:
    each["img"][:] = 0
assert images.get_image_and_label(0)["img"].any()
"""


@pytest.mark.skipif(os.name == "nt", reason="the script's loader workers are forked")
def test_a_stream_repeats_no_image_across_epochs_workers_or_a_resume(watched, dataset):
    synthdet.to_yolo(dataset)
    watched.ultralytics("import multiprocessing; multiprocessing.set_start_method('fork')" + LOADING)
    seen = json.loads(Path("seen.json").read_text())
    assert len({digest for digest, *_ in seen}) == len(seen) == 2 * 3 * 24
    generator = synthdet.Generator(config=dataset / "recipe.yaml")
    for _, name, boxes, numbers in seen:
        index = int(Path(name).stem)
        assert index >= 40
        objects = generator[index].annotation.objects
        assert (boxes, numbers) == (
            [list(each.box) for each in objects],
            [generator.classes.index(each.label) for each in objects],
        )


def test_ranks_and_workers_share_each_epoch_and_repeat_nothing(sprites):
    generator = synthdet.Generator(sprites, SMALL)
    images, seen = synthdet.TorchDataset(generator, 12), []
    samplers = [DistributedSampler(images, 2, rank) for rank in range(2)]
    loaders = [
        DataLoader(images, 2, sampler=each, num_workers=2, persistent_workers=True, collate_fn=images.collate)
        for each in samplers
    ]
    for epoch in range(2):
        images.set_epoch(epoch)
        for pixels, target in (pair for loader in loaders for batch in loader for pair in zip(*batch, strict=True)):
            seen.append(target["image_id"])
            assert np.array_equal((255 * pixels).round().permute(1, 2, 0), generator[seen[-1]].pixels)
    assert sorted(seen) == list(range(24))


def test_v2_transforms_move_boxes_and_masks_with_the_image(sprites):
    images = synthdet.TorchDataset(synthdet.Generator(sprites, SMALL | ON_BLACK, objects=1), 1, masks=True)
    before = images[0][1]["boxes"]
    image, target = v2.Compose([v2.RandomHorizontalFlip(1), v2.Pad([5, 9, 0, 0])])(*images[0])
    lit = image.amax(dim=0).numpy() > 0.5
    assert target["boxes"][0].tolist() == pytest.approx(extent(lit), abs=1)
    assert target["boxes"][0, 0] == 5 + 96 - before[0, 2]
    assert np.mean(target["masks"][0].numpy() == lit) > 0.99


def test_a_torchvision_detector_takes_the_targets(sprites):
    images = synthdet.TorchDataset(synthdet.Generator(sprites, SMALL | {"empty": 0.5}), 2, masks=True)
    pixels, targets = images.collate(list(images))
    assert [len(each["boxes"]) > 0 for each in targets] == [True, False]
    assert torch.equal(
        torchvision.ops.masks_to_boxes(targets[0]["masks"]) + torch.tensor([0, 0, 1, 1]), targets[0]["boxes"]
    )
    assert images.classes[targets[0]["labels"][0]] == "blue"
    detector = torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None, num_classes=len(images.classes), min_size=80, max_size=96
    )
    assert sum(detector(pixels, targets).values()).isfinite()
