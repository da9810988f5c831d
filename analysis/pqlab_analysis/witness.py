"""Proves that a cluster's workers read the traces that this machine has.

A task comes back with the SHA-256 of every block that it read from a table. This machine reads the
same blocks, and uses the task's result only if all agree. So the proof is of the very values that
were tested, on whichever worker, whenever that joined and whatever became of its file since.
"""

import hashlib
import io
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from pqlab_analysis.cluster import Cluster, this_worker
from pqlab_analysis.errors import ClusterError
from pqlab_analysis.traces.table import Block, Table


class _Read(NamedTuple):
    table: int
    rows: range
    columns: range
    digest: bytes | None
    failure: str | None = None


@dataclass
class _Testimony:
    worker: str
    reads: list[_Read] = field(default_factory=list)
    value: Any = None
    error: Exception | None = None


def _digest(block: Block) -> bytes:
    digest = hashlib.sha256(f"{block.dtype.str}{block.shape}".encode())
    digest.update(np.ascontiguousarray(block).view(np.uint8).data)
    return digest.digest()


def _pack(task: Callable[[], Any]) -> tuple[bytes, list[Table]]:
    """A pickle of the task and then of the tables in it, wherever they lie; and those tables."""
    tables: list[Table] = []

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: object) -> Any:
            if isinstance(item, Table):
                tables.append(item)
            return super().reducer_override(item)

    file = io.BytesIO()
    pickler = Finder(file, protocol=pickle.HIGHEST_PROTOCOL)
    pickler.dump(task)
    pickler.dump(tuple(tables))  # The pickler's memo makes these the objects in the task.
    return file.getvalue(), tables


def _testify(packed: bytes) -> _Testimony:
    """Run a task on a worker. Its tables are its own copies, so their `read` can be wrapped."""
    unpickler = pickle.Unpickler(io.BytesIO(packed))
    task, tables = unpickler.load(), unpickler.load()
    testimony, state = _Testimony(this_worker()), threading.local()

    def noted(number: int, read: Callable[..., Block], rows: range, columns: range) -> Block:
        if getattr(state, "reading", False):  # for another table, whose block is noted
            return read(rows, columns)
        state.reading = True
        try:
            block = read(rows, columns)
        except Exception as error:
            testimony.reads.append(_Read(number, rows, columns, None, str(error)))
            raise
        finally:
            state.reading = False
        testimony.reads.append(_Read(number, rows, columns, _digest(block)))
        return block

    for number, table in enumerate(tables):
        vars(table)["read"] = partial(noted, number, table.read)
    try:
        testimony.value = task()
    except (MemoryError, ImportError):  # the worker's own faults, whatever it has read
        raise
    except Exception as error:
        testimony.error = error
    finally:
        for table in tables:  # Without the cycle, they are freed at once.
            del vars(table)["read"]
    return testimony


class Witnessed:
    """A cluster as `Workers`. The threads of `pool` repeat the workers' reads."""

    def __init__(self, cluster: Cluster, pool: Executor) -> None:
        self._cluster = cluster
        self._pool = pool

    @property
    def slots(self) -> int:
        """The cluster's threads."""
        return self._cluster.slots

    def submit(self, task: Callable[..., Any], *arguments: object) -> tuple[Any, list[Table]]:
        """Begin a task."""
        packed, tables = _pack(partial(task, *arguments))
        return self._cluster.submit(partial(_testify, packed)), tables

    def result(self, handle: tuple[Any, list[Table]]) -> Any:
        """Wait for a task. Even its error counts only if it read what this machine reads."""
        future, tables = handle
        testimony: _Testimony = self._cluster.result(future)
        list(self._pool.map(partial(_verify, testimony.worker, tables), testimony.reads))
        if testimony.error is not None:
            raise testimony.error
        return testimony.value


def _verify(worker: str, tables: list[Table], read: _Read) -> None:
    table = tables[read.table]
    if _digest(table.read(read.rows, read.columns)) == read.digest:
        return
    files = [str(file) for file in table.files]
    source = f"{files[0]}{' or the files beside it' * (len(files) > 1)}" if files else "the traces"
    if read.digest is None:
        cause = f"fails to read what this machine can ({read.failure})"
    else:
        cause = (
            f"reads other values than this machine from {source}, "
            f"in traces {read.rows.start:,} to {read.rows.stop - 1:,}"
        )
    raise ClusterError(
        f"the worker {worker} {cause}; give every worker this machine's file at the same path"
    )
