"""Decides whether data can support a verdict. docs/reference/verdicts.md gives the rules."""
