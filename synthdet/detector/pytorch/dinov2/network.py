"""The whole detector, from an image to its boxes before non-maximum suppression, and its weights file."""

from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from synthdet.detector.inference.description import Description
from synthdet.detector.pytorch.dinov2.backbone import Backbone
from synthdet.detector.pytorch.dinov2.heads import Dense, DenseHead, Refiner, crops_of, sides_of
from synthdet.detector.pytorch.weights import load_weights, read_description

CELLS_A_PROPOSAL, SPARE_PROPOSALS = 16, 8  # one for each 32 x 32 pixels, and enough for the smallest image
NEIGHBOUR_WEIGHT = 0.25


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, description: Description, backbone: Backbone) -> None:
        super().__init__()
        self.description = description
        self.backbone = backbone
        self.head, self.refiner = DenseHead(len(description.classes)), Refiner(len(description.classes))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """From 1 x 3 x H x W, RGB from 0 to 1, to K boxes (centre x and y, width, height) and K x classes scores."""
        dense = self.head(self.backbone(image))
        cells = proposed_cells(dense)[0]
        boxes, scores = dense.boxes[0].index_select(0, cells), dense.logits[0].index_select(0, cells).sigmoid()
        logits, offsets = self.refiner(crops_of(image, boxes[None]), dense.features, boxes[None])
        boxes = boxes + offsets * sides_of(boxes)
        # The head is too sure of its choice among look-alikes, so its odds between classes are softened.
        scores = (scores * scores.max(1, keepdim=True).values).sqrt()
        # The two stages err in different ways, and their geometric mean is high only where they agree.
        scores = (scores * logits.softmax(1)[:, :-1]).sqrt()
        return torch.cat([(boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]], 1), scores

    def adapted_to(self, description: Description) -> Self:
        """A network to train further. If the classes are not the same, the layers that score them begin afresh."""
        adapted, state = type(self)(description, self.backbone), self.state_dict()
        if description.classes != self.description.classes:
            state = {name: tensor for name, tensor in state.items() if "_classes." not in name}
        adapted.load_state_dict(state, strict=False)
        return adapted

    @classmethod
    def load(cls, file: Path) -> Self:
        description = read_description(file)
        with torch.device("meta"):  # which spares filling it with random numbers first
            network = cls(description, Backbone())
        load_weights(network, file)
        return network


def proposed_cells(dense: Dense, peaks_first: bool = False) -> Tensor:
    """N x K: the cells that score highest. A peak, which outscores its eight neighbours, counts for more.

    So one object cannot take all the places, and one that touches another still gets its own.
    """
    rows, columns, _ = dense.centres.shape
    scores = dense.logits.max(2).values.sigmoid().reshape(-1, 1, rows, columns)
    is_peak = scores >= functional.max_pool2d(scores, 3, stride=1, padding=1)
    ranks = torch.where(is_peak, scores, scores - 1 if peaks_first else scores * NEIGHBOUR_WEIGHT).flatten(1)
    return ranks.topk(rows * columns // CELLS_A_PROPOSAL + SPARE_PROPOSALS).indices
