"""The rows of speed.py. Each takes the inputs and an empty folder, and returns a Timing."""
