"""Turning ranges of indices into files, in a way that survives interruption."""
