"""Leakage campaigns, on simulated or on measured traces."""
