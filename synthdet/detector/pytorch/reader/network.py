"""The reader's network: convolutions down to one feature vector for each column of each row, and then an LSTM."""

import warnings
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from synthdet.core.imaging import Floats
from synthdet.detector.inference.description import Description, Size
from synthdet.detector.inference.onnx_pipeline import OPSET
from synthdet.detector.pytorch.reader.examples import COLUMN_WIDTH
from synthdet.detector.pytorch.weights import load_weights, read_description

FEATURES = 160
VERTICAL_STRIDE = 2 * COLUMN_WIDTH
LEAST_SPREAD = 2 / 255  # so that the noise of a blank crop is not amplified


class Columns(nn.Module):  # type: ignore[misc]
    def __init__(self, size: Size, rows: int) -> None:
        super().__init__()
        width, height = size
        self._shape = rows, FEATURES, width // COLUMN_WIDTH
        self.convolutions = nn.Sequential(
            _convolution(4, 24),
            _convolution(24, 48, stride=2),
            _convolution(48, 48),
            _convolution(48, 80, stride=(2, 1)),
            _convolution(80, 80),
            _convolution(80, rows * FEATURES, kernel=(height // VERTICAL_STRIDE, 1), padding=0),
        )

    def forward(self, images: Tensor) -> Tensor:
        """N x steps x FEATURES: the columns of the first row from left to right, and then those of the second."""
        spread, mean = torch.std_mean(images, (2, 3), keepdim=True)
        images = (images - mean) / (spread + LEAST_SPREAD)
        folded = functional.pixel_unshuffle(images, 2)  # a quarter of the work, and nothing lost
        features = self.convolutions(folded.contiguous(memory_format=torch.channels_last))
        return features.reshape(-1, *self._shape).transpose(2, 3).flatten(1, 2)


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, description: Description) -> None:
        super().__init__()
        assert description.reader
        self.description = description
        self._width, self._height = description.reader.size
        self.columns = Columns(description.reader.size, description.reader.rows)
        self.recurrent = nn.LSTM(FEATURES, FEATURES // 2, batch_first=True, bidirectional=True)
        self.head = nn.Linear(FEATURES, len(description.alphabet) + 1)

    def forward(self, images: Tensor) -> Tensor:
        """From N x 1 x H x W, grey from 0 to 1, to N x steps x classes log-probabilities, with the blank last."""
        columns = self.columns(images)
        return self.head(columns + self.recurrent(columns)[0]).float().log_softmax(2)

    def scores(self, images: Floats) -> Floats:
        with torch.inference_mode():
            return self(torch.from_numpy(images).to(self.head.weight.device)).cpu().numpy()  # type: ignore[no-any-return]

    def adapted_to(self, description: Description) -> Self:
        """A network to train further. A layer whose input size or alphabet has changed begins afresh."""
        adapted = type(self)(description)
        shapes = {name: tensor.shape for name, tensor in adapted.state_dict().items()}
        state = {name: tensor for name, tensor in self.state_dict().items() if tensor.shape == shapes[name]}
        if description.alphabet != self.description.alphabet:
            state = {name: tensor for name, tensor in state.items() if not name.startswith("head.")}
        adapted.load_state_dict(state, strict=False)
        return adapted

    def write_onnx(self, file: Path) -> None:
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                self,
                (torch.zeros(1, 1, self._height, self._width),),
                file,
                input_names=["images"],
                output_names=["scores"],
                dynamic_axes={"images": {0: "crops"}, "scores": {0: "crops"}},
                opset_version=OPSET,
                dynamo=False,
            )

    @classmethod
    def load(cls, file: Path) -> Self:
        network = cls(read_description(file))
        load_weights(network, file)
        return network


def _convolution(
    inputs: int, outputs: int, kernel: int | tuple[int, int] = 3, stride: int | tuple[int, int] = 1, padding: int = 1
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))
