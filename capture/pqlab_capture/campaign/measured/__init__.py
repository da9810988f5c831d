"""Campaigns measured with a scope, and the checks of a bench: docs/reference/scope-campaigns.md."""
