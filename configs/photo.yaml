# For objects seen by a camera. Set object_size and rotation to what your pictures hold.
extends: plain

objects: auto
rotation: 15
empty: 0.02

background: {kind: texture, photos: 0.35, calm: 0.35, shapes: 0:32, text: 0:4}
pose: {perspective: 30, stretch: 0.15}
layout: {scatter: 3, cluster: 1, grid: 0.3, side_by_side: 3, overlap: true, min_visible: 0.65}
negatives: {decoys: 1:5}
appearance:
  markings: 0.55
  bloom: 0.13
  edges: {chance: 0.35, strength: 1.4}
  tint: 0.35
  haze: 0.18
  shading: 0.18
  glare: 0.07
  light: 0.4
  shadow: 0.2
camera:
  white_balance: 0.4
  exposure: 0.4
  defocus: 0.3
  motion: 0.05
  low_resolution: 0.1
  sharpen: 0.6
  noise: 0.3
