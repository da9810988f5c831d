"""Finds branches, addresses and divisions that depend on a secret: docs/check-constant-time.md."""
