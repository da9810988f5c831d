"""Gadgets on two shares for the Cortex-M4, and the model of the core that keeps shares apart."""
