"""A set of traces in a file, whatever its format."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces.table import Block, Table

Labels = NDArray[np.uint8]

PLAIN_NAMES = ("group 0", "group 1")


class Stage(NamedTuple):
    """A named part of each trace: the samples start <= sample < end."""

    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Origin:
    """What a file says of how its traces came about. Only a pqlab campaign says much."""

    setup: Mapping[str, str] = field(default_factory=dict)
    experiment: str | None = None
    variant: str | None = None
    simulated: bool | None = None
    model: str = "unknown"
    class_names: tuple[str, str] = PLAIN_NAMES
    stages: tuple[Stage, ...] = ()
    seams: tuple[int, ...] = ()
    """The samples at which another execution begins, in a stitched trace."""
    absent: int | None = None
    """The value of a sample that its trace did not reach."""
    warnings: tuple[str, ...] = ()
    defects: tuple[str, ...] = ()
    """Why these traces support no pass."""
    feigning: bool = False
    """Whether the defects also rule out a leak."""
    ordered: bool = True
    """Whether the traces are in the order of capture. Not so if each class has its own file."""


class Fields(Mapping[str, Block]):
    """Metadata by name, with a row for each trace. A field is read when it is asked for."""

    def __init__(self, tables: Mapping[str, Table] | None = None) -> None:
        self.tables = dict(tables or {})

    def __getitem__(self, name: str) -> Block:
        return self.tables[name].load()

    def __contains__(self, name: object) -> bool:
        return name in self.tables

    def __iter__(self) -> Iterator[str]:
        return iter(self.tables)

    def __len__(self) -> int:
        return len(self.tables)


@dataclass(frozen=True, eq=False)
class TraceSet:
    """Traces that stay on disk until they are indexed, as a NumPy array is. No file stays open.

    The shape is (traces, samples). `traces[10:20, 500:900]` reads some samples as an array,
    `numpy.asarray(traces)` reads all, and `len(traces)` counts the traces.

    Attributes:
        path: What was opened.
        format: Such as "NumPy" or "TRS".
        table: The reader of the samples.
        fields: Metadata, such as plaintexts: for each name, an array with a row for each trace.
        groups: 0 or 1 for each trace, in a pqlab campaign or a pair of classes; else None.
        origin: What the file says of its traces, such as the set-up and the stages.
        turned: The same array with a trace in each column, if the file does not rule that out.
        sources: Further files that were read, such as those of a folder.
    """

    path: Path
    format: str
    table: Table = field(repr=False)
    fields: Fields = field(default_factory=Fields, repr=False)
    groups: Labels | None = field(default=None, repr=False)
    origin: Origin = field(default_factory=Origin, repr=False)
    turned: "TraceSet | None" = field(default=None, repr=False)
    sources: tuple[Path, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if self.dtype.kind not in "biuf":
            raise InputError(f"{self.path} holds {self.dtype}; traces must be integers or floats")
        if not all(self.shape):
            raise InputError(f"{self.path} holds no {'samples' if len(self) else 'traces'}")

    @property
    def shape(self) -> tuple[int, int]:
        """Traces, and samples in each."""
        return self.table.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of a sample."""
        return self.table.dtype

    @property
    def files(self) -> list[Path]:
        """Those that the samples and the fields are read from."""
        tables = (self.table, *self.fields.tables.values())
        return [self.path, *self.sources, *(file for table in tables for file in table.files)]

    def batches(self) -> Iterator[tuple[slice, Block]]:
        """All traces in order, a few megabytes at a time, each batch with its slice of the set."""
        for rows, block in self.table.blocks():
            yield slice(rows.start, rows.stop), block

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Any:
        rows, columns = (*key, slice(None))[:2] if isinstance(key, tuple) else (key, slice(None))
        if isinstance(key, tuple) and len(key) > 2:
            raise IndexError("a set of traces has two dimensions")
        down, across = _indices(rows, self.shape[0]), _indices(columns, self.shape[1])
        reach = range(across.min(), across.max() + 1) if across.size else range(0)
        block = self.table.take(down.ravel(), reach)
        picked = (
            slice(None) if isinstance(rows, slice) else np.arange(down.size).reshape(down.shape)
        )
        if isinstance(columns, slice):
            return block[picked, :: columns.step]
        return block[picked, across - reach.start]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Block:
        if copy is False:
            raise ValueError("traces on disk cannot become an array without a copy")
        return np.asarray(self.table.load(), dtype)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        """There is nothing to close."""


def _indices(key: Any, size: int) -> NDArray[np.intp]:
    if isinstance(key, slice):
        return np.arange(*key.indices(size))
    return np.asarray(np.arange(size)[key] if np.ndim(key) else range(size)[key])
