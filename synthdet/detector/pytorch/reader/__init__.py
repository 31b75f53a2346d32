"""`--model reader`: a CNN with CTC that reads a close crop. Read `network.py`, and then `training.py`."""
