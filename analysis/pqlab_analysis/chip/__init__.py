"""Ties measured traces to a simulation of the same runs, and fits a profile of the chip."""
