"""The two kinds of failure that users see. Each message is one line: cause, then remedy."""

from pqlab_analysis.errors import InputError

__all__ = ["InputError", "TargetError"]


class TargetError(RuntimeError):
    """The target or the set-up failed (exit status 3)."""
