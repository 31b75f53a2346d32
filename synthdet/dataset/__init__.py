"""Labelled images on disk: the store and its manifest, the split, and export folders. It imports no renderer."""
