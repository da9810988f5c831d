"""The cost of the Neon back end's kernels and operations, beside the portable code's."""
