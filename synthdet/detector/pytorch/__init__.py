"""The trainer and the runner for `--model dinov2`, in plain PyTorch.

torch is imported only to train, to export or to run weights, so an ONNX export runs without it.
"""
