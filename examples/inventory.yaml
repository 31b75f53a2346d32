# Icons in a bar along the bottom of a game's screen:
#   synthdet preview --config examples/inventory.yaml
extends: screen
size: 1280x720
objects: 4:10
object_size: 0.08:0.14
layout: {scatter: 0, cluster: 0, grid: 0, row: 1, overlap: false, crop: false, region: [0, 0.7, 1, 1]}
negatives: {badges: 0.5}
