# The default: whole, upright objects on one flat colour. Every other key is off; see docs/recipes.md.
size: 1024x800
format: jpg
quality: 90

objects: 1:10
object_size: 0.1:0.3
rotation: 0

background: {kind: colour}
pose: {stretch: 0, mirror: false}
layout: {overlap: false, crop: false}
