"""Asking a segmenter for a mask: by a box, by clicks, or with nothing to go on."""
