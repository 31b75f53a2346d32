# Plates somewhere in a picture, for a detector that finds them. Add --backgrounds with street photos.
extends: plates
size: 640x480
objects: 1:3
object_size: 0.2:0.6
rotation: 15
empty: 0.02
text: {width: 0.55:1}
background: {shapes: 0:24, text: 0:4}
layout: {close: 0}
negatives: {decoys: 0:4}
