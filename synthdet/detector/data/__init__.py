"""What a model is trained and scored on, and the checks that keep the two apart."""
