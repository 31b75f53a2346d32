# For objects seen by a camera. Set object_size and rotation to what your pictures hold.
extends: plain

objects: 5:11
rotation: 15
empty: 0.02

background: {kind: texture, photos: 0.75, shapes: 0:30, text: 0:3}
pose: {upright: 0.75, perspective: 30, stretch: 0.2}
layout: {scatter: 3, cluster: 1, grid: 0.3, overlap: true, min_visible: 0.65}
negatives: {decoys: 0:4, occluders: 0.1}
appearance:
  markings: 0.8
  bloom: 0.3
  edges: 0.3
  tint: 0.5
  haze: 0.3
  shading: 0.2
  glare: 0.1
  light: 0.6
  shadow: 0.2
camera:
  uneven_light: 0.1
  white_balance: 0.15
  exposure: 0.2
  defocus: 0.45
  motion: 0.03
  low_resolution: 0.15
  noise: 0.9
  compression: 0.02
