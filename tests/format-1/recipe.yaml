cutout: false
count: 3
seed: 0
size: 48x48
format: jpg
quality: 90
classes: []
class_weights: {}
empty: 0.02
objects: [1, 3]
object_size: [0.1, 0.3]
rotation: [-15.0, 15.0]
boxes: visible
background:
  kind: texture
  photos: 0.75
  shapes: [0, 30]
  text: [0, 3]
pose: {upright: 0.75, perspective: 30.0, stretch: 0.2, mirror: false}
layout:
  scatter: 3.0
  cluster: 1.0
  grid: 0.3
  row: 0.0
  overlap: true
  crop: false
  min_visible: 0.65
  region: [0.0, 0.0, 1.0, 1.0]
negatives:
  distractors: [1, 3]
  decoys: [0, 4]
  occluders: 0.1
  badges: 0.0
appearance:
  markings: {chance: 0.8, strength: 1.0}
  bloom: {chance: 0.3, strength: 1.0}
  edges: {chance: 0.3, strength: 1.0}
  tint: {chance: 0.5, strength: 1.0}
  haze: {chance: 0.3, strength: 1.0}
  shading: {chance: 0.2, strength: 1.0}
  glare: {chance: 0.1, strength: 1.0}
  light: {chance: 0.6, strength: 1.0}
  shadow: {chance: 0.2, strength: 1.0}
camera:
  uneven_light: {chance: 0.1, strength: 1.0}
  white_balance: {chance: 0.15, strength: 1.0}
  exposure: {chance: 0.2, strength: 1.0}
  defocus: {chance: 0.45, strength: 1.0}
  motion: {chance: 0.03, strength: 1.0}
  low_resolution: {chance: 0.15, strength: 1.0}
  noise: {chance: 0.9, strength: 1.0}
  compression: {chance: 0.02, strength: 1.0}
