"""What to train on, the leak checks, and the course of a run. No model is known here."""
