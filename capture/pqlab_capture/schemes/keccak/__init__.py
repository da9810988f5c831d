"""Keccak, which every family hashes with."""
