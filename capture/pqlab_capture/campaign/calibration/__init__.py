"""Runs the code of measured traces again on the simulator, to calibrate a chip."""
