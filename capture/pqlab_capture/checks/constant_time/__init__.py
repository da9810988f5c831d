"""Finds branches, addresses and divisions that depend on a secret: docs/constant-time.md."""
