"""Reading YOLO datasets."""
