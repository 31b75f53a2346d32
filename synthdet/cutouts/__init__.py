"""Backdrops, mattes, scraps and frames: what reading sprites and extracting them both do to pixels."""
