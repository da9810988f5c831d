"""What the builds of the firmware and of Neon's programs share: tools, and cache entries."""

import os
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from pqlab_capture.errors import TargetError

_SIGNS = ("error", "undefined reference", "multiple definition", "overflow")


def run_tool(command: Sequence[str], folder: Path | None, failure: str, remedy: str) -> str:
    """Return a tool's output. If it fails, the error has its cause between those two texts."""
    environment = {**os.environ, "LC_ALL": "C"}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise TargetError(f"cannot run {command[0]} ({error.strerror}); reinstall it") from error
    if done.returncode != 0:
        lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
        causes = [line for line in lines if any(sign in line.lower() for sign in _SIGNS)]
        raise TargetError(f"{failure}: {(causes or lines)[0].strip()}; {remedy}")
    return done.stdout


def make_once(entry: Path, what: str, make: Callable[[Path], Path]) -> Path:
    """Return `entry`. If it is missing, it becomes what `make` builds in a scratch folder."""
    try:
        if not entry.exists():
            entry.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(entry.with_suffix(".lock")):
                if not entry.exists():
                    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
                        make(Path(scratch).resolve()).replace(entry)
    except OSError as error:
        raise TargetError(
            f"cannot write {what} to {entry.parent} ({error.strerror}); "
            "set PQLAB_CACHE to a writable folder"
        ) from error
    return entry


def write_sources(sources: Mapping[str, bytes], folder: Path) -> None:
    """Copy exactly the bytes that were hashed, so that an edit meanwhile does no harm."""
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text)
