"""The leakage matrix: every campaign behind the masking's claim, as one resumable run."""
