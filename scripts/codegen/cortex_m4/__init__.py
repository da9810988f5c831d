"""Kernels for the Cortex-M4. One that needs no DSP or FPU is written here for the M3 too."""
