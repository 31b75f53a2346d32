"""The course of a run, from its options to its scores. No model is known here."""
