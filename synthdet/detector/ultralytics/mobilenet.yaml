# `--model mobilenet`: MobileNetV3-Small under a light feature pyramid and Ultralytics' detection head.
# It uses only Ultralytics' own layers, so the trained weights open without synthdet.
nc: 1
backbone:
  - [-1, 1, TorchVision, [576, mobilenet_v3_small, null, True, 2, True]]
  - [0, 1, Index, [24, 4]] # stride 8
  - [0, 1, Index, [48, 9]] # stride 16
  - [0, 1, Index, [576, 13]] # stride 32
head:
  - [3, 1, Conv, [64, 1, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 2], 1, Concat, [1]]
  - [-1, 1, Conv, [64, 3, 1]]
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 1], 1, Concat, [1]]
  - [-1, 1, Conv, [48, 1, 1]]
  - [[10, 7, 4], 1, Detect, [nc]]
