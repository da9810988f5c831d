"""Campaigns measured with a scope, and the checks of a bench. docs/bench.md is the manual."""
