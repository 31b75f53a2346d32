# For close crops of licence plates, tags and meters. For plates in scenes, see examples/plates-in-scenes.yaml.
extends: plain

size: 192x64
objects: 1:3
object_size: 0.3:0.9
rotation: 5

text:
  label: plate
  length: 5:8
  width: 0.4:1.4
  plate_fonts: true
  plate_formats: 0.9
  separators: 0.7
  emblems: 0.3
  bolts: 0.4
  bands: 0.35
  small_print: 0.55
  pictures: 0.35
background: {kind: texture, photos: 0.6, shapes: 0:4, text: 0:1}
pose: {perspective: 30}
layout: {close: 1}
appearance:
  bloom: {chance: 0.2, strength: 0.8}
  tint: 0.4
  haze: 0.4
  shading: 0.4
  glare: 0.15
  light: {chance: 0.5, strength: 0.7}
  shadow: 0.3
camera:
  uneven_light: 0.3
  white_balance: 0.3
  exposure: 0.4
  defocus: 0.55
  motion: 0.15
  low_resolution: 0.45
  noise: {chance: 0.5, strength: 0.7}
  compression: 0.4
