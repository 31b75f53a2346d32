"""Characters and lines from fonts: one more source of things to draw."""
