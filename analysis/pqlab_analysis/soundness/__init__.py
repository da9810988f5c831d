"""Decides whether data can support a verdict. docs/verdicts.md gives the rules."""
