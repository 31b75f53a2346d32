sprites: sprites
backgrounds: photos
cutout: false
count: 2
seed: 0
size: 96x64
format: jpg
quality: 90
classes: []
class_weights: {}
empty: 0.0
objects: [1, 1]
object_size: [0.1, 0.3]
rotation: [20.0, 40.0]
class_sizes: {}
class_rotations: {}
boxes: visible
text:
  label: line
  width: [0.85, 1.1]
  separators: 0.0
  emblems: 0.0
  bolts: 0.0
  bands: 0.0
  small_print: 0.0
  pictures: 0.0
background:
  kind: colour
  photos: 1.0
  whole: false
  calm: 0.0
  shapes: [0, 0]
  text: [0, 0]
pose: {upright: 0.0, perspective: 0.0, stretch: 0.0, mirror: false}
layout:
  scatter: 1.0
  cluster: 0.0
  grid: 0.0
  row: 0.0
  close: 0.0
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
  bloom: {chance: 0.0, strength: 1.0}
  edges: {chance: 0.0, strength: 1.0}
  tint: {chance: 0.0, strength: 1.0}
  haze: {chance: 0.0, strength: 1.0}
  shading: {chance: 0.0, strength: 1.0}
  glare: {chance: 0.0, strength: 1.0}
  light: {chance: 0.0, strength: 1.0}
  shadow: {chance: 0.0, strength: 1.0}
camera:
  uneven_light: {chance: 0.0, strength: 1.0}
  white_balance: {chance: 0.0, strength: 1.0}
  exposure: {chance: 0.0, strength: 1.0}
  gamma: {chance: 0.0, strength: 1.0}
  defocus: {chance: 0.0, strength: 1.0}
  motion: {chance: 0.0, strength: 1.0}
  low_resolution: {chance: 0.0, strength: 1.0}
  sharpen: {chance: 0.0, strength: 1.0}
  noise: {chance: 0.0, strength: 1.0}
  compression: {chance: 0.0, strength: 1.0}
