"""Training, scoring and using a detector. All of it goes through the `Trainer` of `trainer.py`."""
