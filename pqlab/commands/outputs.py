"""Writes a set of files whole or not at all, with secrets private from the moment they exist."""

import os
import secrets
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import BinaryIO

from pqlab_capture.campaign.interrupts import deferred_interrupts
from pqlab_capture.errors import InputError, TargetError

_OWNER_ONLY = 0o600
_AS_UMASK_ALLOWS = 0o666


@dataclass(frozen=True)
class Output:
    """A file to write. Only its owner may read a `private` one."""

    path: Path
    private: bool


def check_outputs(outputs: Sequence[Output], inputs: Iterable[Path], force: bool) -> None:
    """Raise `InputError` unless every output can be written without harm. Leaves nothing behind."""
    for first, second in combinations((output.path for output in outputs), 2):
        if os.path.realpath(first) == os.path.realpath(second):
            raise InputError(f"two outputs would go to {second}; give each its own file")
    sources = [path for path in inputs if path.exists()]
    for output in outputs:
        try:
            _check_name(output.path, sources, force)
            _check_folder(output)
        except OSError as error:
            raise InputError(
                f"cannot write {output.path}: {error.strerror}; choose another place"
            ) from None


def write_outputs(contents: Mapping[Output, bytes], force: bool) -> None:
    """Write every file, or on any failure leave all of them as they were.

    Old files step aside before the first new one takes its name. So not even a kill leaves halves
    of two key pairs together, or destroys the old pair before the new one is whole.
    """
    drafts = {output: _beside(output.path, "new") for output in contents}
    retired = []
    with deferred_interrupts(), ExitStack() as undo:
        try:
            for output, draft in drafts.items():
                with _create(draft, output.private) as file:
                    undo.callback(draft.unlink, missing_ok=True)
                    file.write(contents[output])
                    file.flush()
                    os.fsync(file.fileno())
            for output in contents:
                if force and output.path.is_file():
                    retired.append(output.path.rename(_beside(output.path, "old")))
                    undo.callback(retired[-1].rename, output.path)
            for output, draft in drafts.items():
                # Claiming the name fails if anything, a link included, has taken it meanwhile.
                _create(output.path, output.private).close()
                undo.callback(output.path.unlink)
                draft.replace(output.path)
        except OSError as error:
            raise TargetError(
                f"cannot write {output.path}: {error.strerror}; no file was changed"
            ) from None
        undo.pop_all()
        for old in retired:
            old.unlink()


def _beside(path: Path, suffix: str) -> Path:
    return path.parent / f"{path.name[:40]}.{secrets.token_hex(4)}.{suffix}"


def _create(path: Path, private: bool) -> BinaryIO:
    mode = _OWNER_ONLY if private else _AS_UMASK_ALLOWS
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb")


def _check_name(path: Path, inputs: Sequence[Path], force: bool) -> None:
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return
    if stat.S_ISLNK(mode):
        raise InputError(f"{path} is a symbolic link; name a file, or - for standard output")
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a device or a pipe"
        raise InputError(f"{path} is {kind}; name a file, or - for standard output")
    if any(path.samefile(source) for source in inputs):
        raise InputError(f"{path} is also an input; write the output to another file")
    if not force:
        raise InputError(f"{path} exists; choose another name, or add --force to replace it")


def _check_folder(output: Output) -> None:
    trial = _beside(output.path, "new")
    with _create(trial, output.private) as file:
        mode = os.fstat(file.fileno()).st_mode
    trial.unlink()
    if output.private and mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise InputError(
            f"the file system of {output.path} cannot keep a file private; choose another place"
        )
