# For single characters, loose or in the cells of an answer card, as scanned or photographed on paper.
extends: plain

size: 640x640
objects: 8:30
object_size: 0.05:0.14
rotation: 6

text: {length: 1, panels: 0.4, width: 0.75:1.1}
background: {kind: paper}
pose: {perspective: 15}
layout: {scatter: 1, grid: 2, row: 1}
appearance: {haze: 0.2, shading: 0.1}
camera:
  uneven_light: {chance: 0.4, strength: 0.6}
  white_balance: 0.3
  exposure: {chance: 0.3, strength: 0.5}
  defocus: {chance: 0.4, strength: 0.7}
  noise: 0.4
  compression: 0.2
