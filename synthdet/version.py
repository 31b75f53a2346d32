__version__ = "0.8.0"
PIXELS_VERSION = "0.8.0"
"""The last version that changed generated pixels or labels. Only a dataset from then on can be extended."""
