"""Failures of a real bench that callers tell apart."""

from pqlab_capture.errors import TargetError


class ConnectionLost(TargetError):
    """The scope or the serial adapter is gone. No reset helps: close it and connect again."""


def one_line(error: BaseException) -> str:
    """The gist of another library's error, fit for the middle of a message of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].strip(" .") if lines else type(error).__name__
