"""Experiments on the masked building blocks that the families share."""
