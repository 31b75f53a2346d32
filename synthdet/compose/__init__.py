"""From an index to an image and its labels. Nothing here touches an output file."""
