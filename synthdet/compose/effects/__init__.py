"""Augmentations: appearance effects on one object, and camera effects on the whole image."""
