# For icons and avatars in screenshots and games: upright, in true colours, among interface clutter.
extends: plain

objects: 6:20
object_size: 0.05:0.2
empty: 0.02

background: {kind: interface, photos: 0.8, shapes: 0:24, text: 0:6}
layout: {scatter: 4, cluster: 4, grid: 1, row: 1, overlap: true, crop: true, min_visible: 0.45}
negatives: {decoys: 0:6, lookalikes: 2:14, occluders: 0.06, badges: 0.12, lines: 0.1}
appearance:
  edges: 0.3
  light: {chance: 0.15, strength: 0.3}
  translucency: 0.15
  glow: 0.2
  shadow: 0.15
camera:
  defocus: {chance: 0.1, strength: 0.6}
  low_resolution: 0.3
  compression: 0.1
