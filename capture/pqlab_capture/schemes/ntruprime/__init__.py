"""NTRU Prime."""
