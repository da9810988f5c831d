"""Zip archives: NumPy's .npz, and a ChipWhisperer project as its `export` writes it."""

import errno
import posixpath
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces import chipwhisperer, npy
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.collection import Collection
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.table import BLOCK_BYTES, Scratch
from pqlab_analysis.traces.trace_set import TraceSet


class Archive:
    """The members of an open archive. Nothing is unpacked under its own name."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._archive = path, archive
        self._members = {
            posixpath.normpath(member.filename.replace("\\", "/")): member
            for member in archive.infolist()
            if not member.filename.startswith("__MACOSX/")
        }

    def _member(self, name: Path) -> zipfile.ZipInfo:
        try:
            return self._members[posixpath.normpath(name)]
        except KeyError:
            raise InputError(f"{self._path} lacks {name}; zip the whole project") from None

    def start(self, name: Path, size: int) -> bytes:
        """The first bytes of a member."""
        with self._archive.open(self._member(name)) as file:
            return file.read(size)

    def array(self, name: Path) -> npy.Array:
        """A .npy member: in place if it is stored, and else in a temporary file."""
        path, member, called = self._path, self._member(name), f"{name} in {self._path}"
        if member.compress_type == zipfile.ZIP_STORED:
            with self._archive.open(member) as stored:
                while stored.read(BLOCK_BYTES):  # which checks the CRC at the end
                    pass
            with path.open("rb") as file:
                file.seek(member.header_offset + 26)  # the lengths of its name and extra field
                start = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
            size = min(member.file_size, path.stat().st_size - start)
            return npy.Array(path, called, start, size)
        scratch = Scratch()
        scratch.require_room(member.file_size, called)
        with self._archive.open(member) as packed, scratch.path.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
        return npy.Array(scratch.path, called, owner=scratch)

    def arrays(self) -> Collection:
        """The archive as a .npz."""
        items = {
            name.removesuffix(".npy"): npy.item(partial(self.array, Path(name)))
            for name in self._members
            if name.endswith(".npy")
        }
        if not items:
            raise InputError(
                f"{self._path} is a zip archive, but no .npz or ChipWhisperer project; unpack it, "
                "or if it is a spreadsheet, save it as CSV"
            )
        return Collection(self._path, "NumPy", items)

    def traces(self, choices: Choices) -> TraceSet:
        """Those of its project, or else of its arrays."""
        projects = [name for name in self._members if name.endswith(".cwp")]
        if not projects:
            return self.arrays().open(choices)
        chosen = [name for name in projects if choices.dataset in (None, name)]
        if len(chosen) != 1:
            raise InputError(f"{self._path} holds {listed(projects)}; name one with --dataset")
        return chipwhisperer.open_project(self._path, Path(chosen[0]), self)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """The tables that come from it can be read after it is closed."""
    try:
        with zipfile.ZipFile(path) as archive:
            yield Archive(path, archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, struct.error) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # from a seek before 0
            raise
        raise InputError(f"{path} is a damaged or truncated archive ({error})") from None
