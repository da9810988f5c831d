"""Campaigns whose traces come from the simulator."""
