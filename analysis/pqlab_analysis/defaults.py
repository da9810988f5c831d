"""Defaults that the command line shows, which therefore must load without NumPy."""

ALPHA = 1e-5
MAX_SHIFT = 50
