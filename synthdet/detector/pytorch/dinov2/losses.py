"""What the dense head and the refiner are taught."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

from synthdet.detector.pytorch.dinov2.heads import STRIDE, Dense, sides_of

POSITIVE_CELLS = 10  # for each object
SCORE_POWER, IOU_POWER = 0.5, 4  # in a cell's alignment with an object
GIOU_WEIGHT = 3

JITTERED, PROPOSED = 6, 6  # the refiner's crops from each image
JITTERS = 0.016, 0.128  # the least and the most deviation of an edge, as a share of the box's side
FOREGROUND_IOU = 0.4
LABEL_SMOOTHING = 0.05
OFFSET_WEIGHT = 10


class Truth(NamedTuple):
    """The objects of one image."""

    boxes: Tensor
    labels: Tensor
    ignored: Tensor
    """The boxes of objects that are mostly cut off. They are taught neither as objects nor as background."""


def dense_loss(dense: Dense, truths: Sequence[Truth]) -> Tensor:
    """Task-aligned learning (Feng et al., TOOD, 2021): a cell's target score is the quality of its box."""
    points = dense.centres.reshape(-1, 2)
    targets, counts = torch.zeros_like(dense.logits), torch.ones_like(dense.logits[..., :1])
    predicted, wanted, weights = [], [], []
    for image, (boxes, truth) in enumerate(zip(dense.boxes.unbind(), truths, strict=True)):
        counts[image, _are_inside(points, truth.ignored).any(0)] = 0
        if len(truth.boxes):
            cells, objects, quality = _assign(boxes.detach(), dense.logits[image].detach(), points, truth)
            targets[image, cells, truth.labels[objects]] = quality
            counts[image, cells] = 1
            predicted.append(boxes[cells])
            wanted.append(truth.boxes[objects])
            weights.append(quality)
    loss = functional.binary_cross_entropy_with_logits(dense.logits, targets, counts, reduction="sum")
    if predicted:
        errors = generalized_box_iou_loss(torch.cat(predicted), torch.cat(wanted))
        loss = loss + GIOU_WEIGHT * (errors * torch.cat(weights)).sum()
    return loss / targets.sum().clamp(min=1)


def boxes_to_refine(proposals: Tensor, scores: Tensor, truth: Truth) -> Tensor:
    """Some of the head's proposals: objects, and the background that is likeliest to fool it.

    The rest are true boxes with their edges moved, as its boxes are better here than they will be on real images.
    """
    proposed = proposals[torch.multinomial(scores.sqrt(), JITTERED + PROPOSED, replacement=True)]
    if not len(truth.boxes):
        return proposed
    boxes = truth.boxes[torch.randint(len(truth.boxes), [JITTERED])]
    deviations = torch.empty_like(boxes[:, :1]).uniform_(*JITTERS)
    return torch.cat([boxes + deviations * torch.randn_like(boxes) * sides_of(boxes), proposed[:PROPOSED]])


def refiner_loss(logits: Tensor, offsets: Tensor, boxes: Tensor, truths: Sequence[Truth]) -> Tensor:
    """`boxes` is N x K x 4, and the refiner's outputs have a row for each."""
    labels = torch.full(boxes.shape[:2], logits.shape[1] - 1, device=boxes.device)
    wanted, is_object = boxes.clone(), torch.zeros_like(labels, dtype=torch.bool)
    for image, truth in enumerate(truths):
        if len(truth.boxes):
            overlaps, nearest = box_iou(boxes[image], truth.boxes).max(1)
            is_object[image] = overlaps >= FOREGROUND_IOU
            labels[image] = torch.where(is_object[image], truth.labels[nearest], labels[image])
            wanted[image] = truth.boxes[nearest]
    errors = (offsets.view_as(boxes) - (wanted - boxes) / sides_of(boxes)).abs().mean(2)
    offset_loss = (errors * is_object).sum() / is_object.sum().clamp(min=1)
    class_loss = functional.cross_entropy(logits, labels.flatten(), label_smoothing=LABEL_SMOOTHING)
    return class_loss + OFFSET_WEIGHT * offset_loss


def _assign(boxes: Tensor, logits: Tensor, points: Tensor, truth: Truth) -> tuple[Tensor, Tensor, Tensor]:
    """The positive cells of one image, with the object and the target score of each."""
    is_inside = _are_inside(points, truth.boxes)
    overlaps = box_iou(truth.boxes, boxes) * is_inside
    alignment = logits.T[truth.labels].sigmoid() ** SCORE_POWER * overlaps**IOU_POWER
    best_cells = alignment.topk(POSITIVE_CELLS).indices
    is_chosen = torch.zeros_like(is_inside).scatter_(1, best_cells, True) & is_inside
    cells = is_chosen.any(0).nonzero()[:, 0]
    objects = (overlaps * is_chosen)[:, cells].argmax(0)
    # An object's best-aligned cell gets the object's best overlap, and its other cells get less in proportion.
    scale = overlaps.amax(1) / alignment.amax(1).clamp(min=torch.finfo(alignment.dtype).tiny)
    return cells, objects, alignment[objects, cells] * scale[objects]


def _are_inside(points: Tensor, boxes: Tensor) -> Tensor:
    """Boxes x points. The margin gives a cell to an object that lies between two."""
    margin = STRIDE / 2
    return ((points >= boxes[:, None, :2] - margin) & (points <= boxes[:, None, 2:] + margin)).all(2)
