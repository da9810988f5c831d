"""The studies of `pqlab demo`. What one says about an outcome is computed from its campaigns."""
