# The letters of a marked answer card, one to a cell.
extends: glyphs
chars: A-E
objects: 20:40
object_size: 0.08:0.12
text: {panels: 1}
layout: {scatter: 0, row: 0}
