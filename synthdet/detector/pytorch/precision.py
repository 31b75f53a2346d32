"""The precision in which a device trains fastest."""

import time

import torch

TRIAL_SHAPE = (512, 512)
TRIALS = 5


def training_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where it is faster. A processor without instructions for it emulates it, many times slower."""
    if device.type == "cuda":
        is_faster = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_faster = device.type == "cpu" and _seconds_to_multiply(torch.bfloat16) < _seconds_to_multiply(torch.float32)
    return torch.bfloat16 if is_faster else torch.float32


def mixed_precision(device: torch.device, precision: torch.dtype) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16)


def _seconds_to_multiply(precision: torch.dtype) -> float:
    matrix, seconds = torch.ones(TRIAL_SHAPE, dtype=precision), []
    for _ in range(TRIALS):
        started = time.perf_counter()
        torch.nn.functional.linear(matrix, matrix)
        seconds.append(time.perf_counter() - started)
    return min(seconds)
