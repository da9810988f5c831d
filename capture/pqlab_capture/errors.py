"""The two kinds of failure that users see. Each message is one line: cause, then remedy."""


class InputError(ValueError):
    """The user's arguments or files are wrong (exit status 2)."""


class TargetError(RuntimeError):
    """The target or the set-up failed (exit status 3)."""
