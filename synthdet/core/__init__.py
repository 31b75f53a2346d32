"""What every other package shares: annotations, errors, files, decoding pictures and child processes."""
