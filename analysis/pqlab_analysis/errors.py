"""Failures that users see. Each message is one line: cause, then remedy."""


class InputError(ValueError):
    """The user's arguments or files are wrong (exit status 2)."""


class ClusterError(RuntimeError):
    """The Dask cluster cannot be reached, or cannot do the work (exit status 3)."""
