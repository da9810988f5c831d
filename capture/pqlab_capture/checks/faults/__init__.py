"""Campaigns of single simulated faults: their goals, their choice of faults, and their runs."""
