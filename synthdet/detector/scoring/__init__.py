"""Comparing predictions with the truth. It sees only annotations: no file, no picture and no model."""
