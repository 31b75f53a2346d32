cutout: false
pattern: A-1
count: 2
seed: 0
size: 64x32
format: jpg
quality: 90
classes: []
class_weights: {}
empty: 0.0
objects: [1, 3]
object_size: [0.3, 0.9]
rotation: [-5.0, 5.0]
boxes: visible
text:
  length: [5, 8]
  label: plate
  width: [0.4, 1.4]
  separators: 0.7
  emblems: 0.3
  bolts: 0.4
  bands: 0.35
  small_print: 0.55
  pictures: 0.35
background:
  kind: texture
  photos: 0.6
  shapes: [0, 4]
  text: [0, 1]
pose: {upright: 0.0, perspective: 30.0, stretch: 0.0, mirror: false}
layout:
  scatter: 1.0
  cluster: 0.0
  grid: 0.0
  row: 0.0
  close: 1.0
  overlap: false
  crop: false
  min_visible: 0.5
  region: [0.0, 0.0, 1.0, 1.0]
negatives:
  distractors: [1, 3]
  decoys: [0, 0]
  occluders: 0.0
  badges: 0.0
appearance:
  markings: {chance: 0.0, strength: 1.0}
  bloom: {chance: 0.2, strength: 0.8}
  edges: {chance: 0.0, strength: 1.0}
  tint: {chance: 0.4, strength: 1.0}
  haze: {chance: 0.4, strength: 1.0}
  shading: {chance: 0.4, strength: 1.0}
  glare: {chance: 0.15, strength: 1.0}
  light: {chance: 0.5, strength: 0.7}
  shadow: {chance: 0.3, strength: 1.0}
camera:
  uneven_light: {chance: 0.3, strength: 1.0}
  white_balance: {chance: 0.3, strength: 1.0}
  exposure: {chance: 0.4, strength: 1.0}
  defocus: {chance: 0.55, strength: 1.0}
  motion: {chance: 0.15, strength: 1.0}
  low_resolution: {chance: 0.45, strength: 1.0}
  noise: {chance: 0.5, strength: 0.7}
  compression: {chance: 0.4, strength: 1.0}
