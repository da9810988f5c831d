"""Kernels for the Cortex-M3, which has no DSP, no FPU and no constant-time long multiplication."""
