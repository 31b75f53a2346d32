__version__ = "0.7.0"
PIXELS_VERSION = "0.5.0"
"""The last version that changed generated pixels or labels. Only a dataset from then on can be extended."""
