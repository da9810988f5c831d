"""Cycles and memory of a device's operations, on fresh inputs, with every output checked."""
