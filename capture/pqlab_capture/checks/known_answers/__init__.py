"""Runs published test vectors on a device."""
