"""`train --unlabelled`: learning from real images that nobody has labelled."""
