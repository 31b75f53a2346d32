"""The models that synthdet trains itself, in plain PyTorch: `dinov2` and `reader`.

torch is imported only to train, to export or to run weights, so an ONNX export runs without it.
"""
