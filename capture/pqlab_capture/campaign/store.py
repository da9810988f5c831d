"""An open campaign on disk, simulated or measured. `pqlab_analysis.traces.campaign` has its format.

Arrays are written first, and then one rename changes the attributes that say what is current.
Anything beyond that means nothing, so a kill or a full disk at any point leaves a sound campaign.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.abc.codec import BytesBytesCodec
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.core.buffer import Buffer
from zarr.storage import LocalStore

from pqlab_analysis.traces.campaign import layout
from pqlab_analysis.traces.campaign.checksums import (
    Array,
    Damage,
    Rows,
    checked_rows,
    mismatch,
    open_array,
    read_block,
    values_checksum,
    verify_groups,
    with_checksums,
)
from pqlab_capture.campaign.store_folder import is_draft
from pqlab_capture.errors import InputError

CHUNK = 1 << 18
"""The most samples of a trace, or of sums, in one stored chunk."""

_CHUNK_FACTS = 1 << 14  # of checksums, and of whatever else a trace has few of

Block = Mapping[str, NDArray[Any]]
"""Adjacent traces: their rows of each array, by its name."""


class _DurableStore(LocalStore):
    """Has each file on the disk before the next is written, as a power cut demands."""

    async def set(self, key: str, value: Buffer) -> None:
        await super().set(key, value)
        with (self.root / key).open("rb+") as file:
            os.fsync(file.fileno())


def _files(path: Path, simulated: bool) -> LocalStore:
    """Only measured traces are worth the wait for the disk, as no seed brings them back."""
    return LocalStore(path) if simulated else _DurableStore(path)


class Store:
    """A campaign whose attributes have been checked. The caller holds its folder's lock.

    Attributes:
        kept_traces: How many rows are complete, and known to be so on the disk.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._simulated = bool(zarr.open_group(path, mode="r").attrs.get("simulated"))
        self._root = zarr.open_group(_files(path, self._simulated), mode="r+")
        self._rows: dict[str, Rows] = {}
        try:
            self.kept_traces = int(self.attribute("kept_traces"))
        except (KeyError, TypeError, ValueError) as error:
            raise self.damaged(f"its attributes lack {error}") from error

    @classmethod
    def create(
        cls, path: Path, simulated: bool, settings: layout.Attributes, others: layout.Attributes
    ) -> Self:
        """Begin a campaign where there is none. `others` are its further attributes."""
        attributes = {
            "format": layout.FORMAT,
            "format_version": layout.FORMAT_VERSION,
            "simulated": simulated,
            "settings": dict(settings),
            "kept_traces": 0,
            **others,
        }
        zarr.create_group(_files(path, simulated), attributes=with_checksums(attributes))
        return cls(path)

    def attribute(self, name: str) -> Any:
        """Raises `KeyError` if there is none."""
        return self._root.attrs[name]

    def update(self, attributes: layout.Attributes) -> None:
        """Change attributes, and their checksums with them, in one rename."""
        if (checksums := self._root.attrs.get("checksums")) is not None:
            assert isinstance(checksums, dict)
            attributes = with_checksums(attributes)
            attributes["checksums"] = checksums | attributes["checksums"]
        self._root.update_attributes(dict(attributes))

    def damaged(self, cause: object) -> InputError:
        """The error for a campaign that cannot be read."""
        remedy = "restore it, or use another --out"
        if self._simulated:
            remedy = "use another --out, or --restart"
        return InputError(f"{self.path} is damaged ({cause}); {remedy}")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turns any `Damage` into that error."""
        try:
            yield
        except Damage as damage:
            raise self.damaged(damage) from damage

    def array(self, name: str) -> Array:
        """One of the arrays, not checked against anything."""
        with self.reading():
            return open_array(self._root, name)

    def create_array(
        self,
        name: str,
        shape: tuple[int, ...],
        chunks: tuple[int, ...],
        dtype: str,
        fill: int,
        compressor: BytesBytesCodec | None = None,
    ) -> Array:
        """A new array, in the place of any that has its name."""
        compressor = compressor or BloscCodec(cname="lz4", clevel=1, shuffle="shuffle")
        return self._root.create_array(
            name,
            shape=shape,
            chunks=tuple(max(1, size) for size in chunks),
            dtype=dtype,
            fill_value=fill,
            compressors=[compressor, Crc32cCodec()],
            overwrite=True,
        )

    @property
    def has_fields(self) -> bool:
        """Whether the kept traces have their inputs beside them."""
        return bool(layout.stored_fields(self._root.attrs))

    def open_fields(self, names: Sequence[str]) -> dict[str, Rows]:
        """The arrays of these fields. Raises `Damage`."""
        return layout.open_fields(self._root, names)

    def remove_drafts(self) -> None:
        """Clear away the files that Zarr was writing when it was killed."""
        for draft in filter(is_draft, list(self.path.rglob("*.partial"))):
            draft.unlink()

    def reserve(
        self, traces: int, samples: int, chunk_rows: int, facts: Mapping[str, tuple[int, ...]]
    ) -> int:
        """Give the arrays `traces` rows, and return how many of them share a chunk of samples.

        That is `chunk_rows`, unless the store has traces already. `facts` has the arrays besides
        `traces` and `groups`, each with the shape of a row.
        """
        with self.reading():
            if not self.kept_traces:
                chunks = {"traces": (chunk_rows, min(samples, CHUNK)), "groups": (CHUNK,)}
                for name, row in {"traces": (samples,), "groups": (), **facts}.items():
                    chunk = chunks.get(name, (_CHUNK_FACTS // max(row, default=1), *row))
                    self.create_array(name, (0, *row), chunk, *layout.ROW_ARRAYS[name])
                self._create_checksums(0)
            self._rows = layout.open_rows(self._root)
        kept = self._rows["traces"]
        for array in (*(rows.array for rows in self._rows.values()), kept.checksums):
            if array is not None:
                array.resize((traces, *array.shape[1:]))
        return kept.array.chunks[0]

    def write_samples(self, first: int, samples: NDArray[np.int16]) -> NDArray[np.uint32]:
        """Write reserved rows of `traces`, and return their checksums for `write_facts`.

        Threads may write at once, each to chunks of its own.
        """
        self._rows["traces"].array[first : first + len(samples)] = samples
        return self._rows["traces"].compute(first, samples)

    def write_facts(self, first: int, checksums: NDArray[np.uint32], facts: Block) -> None:
        """Write those rows of all other arrays. They count after `commit_traces`."""
        for name, block in facts.items():
            self._rows[name].array[first : first + len(block)] = block
        names = layout.checked_names(self._root.attrs)[1:]
        others = [self._rows[name].compute(first, facts[name]) for name in names]
        self._rows["traces"].store_checksums(first, np.hstack([checksums, *others]))

    def commit_traces(self, traces: int, **attributes: object) -> None:
        """Record that the first `traces` rows are complete, and these attributes with that."""
        # Zarr changes its own copy of the attributes even if it cannot write them.
        self.update({"kept_traces": traces, **attributes})
        self.kept_traces = traces

    def read_traces(self) -> Iterator[tuple[range, Block]]:
        """The kept traces and their numbers, checked, a chunk at a time. Each row is an array."""
        if not self.kept_traces:
            return
        with self.reading():
            arrays = layout.open_rows(self._root)
            for span in arrays["traces"].chunk_spans(self.kept_traces):
                block = {name: rows.read(span) for name, rows in arrays.items()}
                verify_groups(block["groups"][:, 0], self.attribute("settings")["seed"], span)
                yield span, block

    def _create_checksums(self, traces: int) -> dict[str, Rows]:
        names = layout.checked_names(self._root.attrs)
        width = sum(rows.pieces for rows in checked_rows(self._root, names, None).values())
        chunks = (_CHUNK_FACTS // width, width)
        array = self.create_array(layout.CHECKSUMS, (traces, width), chunks, "uint32", 0)
        return checked_rows(self._root, names, array)

    def upgrade(self) -> None:
        """Give a campaign of version 1 its checksums. It stays version 1 until they all exist."""
        stored: dict[str, Any] = self._root.attrs.asdict()
        if stored["format_version"] != 1:
            return
        with self.reading():
            if self._simulated:
                names = layout.current_names(stored["group_traces"])
                stored["array_checksums"] = {n: _chunk_checksums(self.array(n)) for n in names}
            if kept := self.kept_traces:
                for rows in self._create_checksums(kept).values():
                    for span in rows.chunk_spans(kept):
                        values = read_block(rows.array, span, range(rows.width))
                        rows.store_checksums(span.start, rows.compute(span.start, values))
        stored["format_version"] = 2
        self._root.update_attributes(with_checksums(stored))


def _chunk_checksums(array: Array) -> list[int]:
    """Zarr reads a lost chunk as the fill value, which no total of squares and no count has."""
    checksums = []
    for span in Rows(array).chunk_spans(array.shape[0]):
        values = read_block(array, span, range(2))
        if (values[:, 1] == array.fill_value).any():
            raise mismatch(array, span.start, 0)
        checksums.append(values_checksum(values))
    return checksums
