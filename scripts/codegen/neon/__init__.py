"""Kernels for AArch64 with Neon."""
