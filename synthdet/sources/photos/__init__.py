"""Background photos and video frames, decoded when they are needed."""
