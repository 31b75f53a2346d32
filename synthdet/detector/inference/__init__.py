"""The one way to detect. Resizing, tiles, NMS and the threshold are here, over a thin runner for each kind of model."""
