"""Where tasks run: on this machine's threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from pqlab_analysis.cluster import Cluster

T = TypeVar("T")


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers(Protocol):
    """Something that runs tasks."""

    @property
    def slots(self) -> int:
        """How many tasks run at a time. A cluster's number can change."""

    def submit(self, task: Callable[..., Any], *arguments: object) -> Any:
        """Begin a task, and return a handle for `result`."""

    def result(self, handle: Any) -> Any:
        """Wait for a task, and return what it returned or raise what it raised."""


class Threads:
    """Workers in this process."""

    def __init__(self, pool: ThreadPoolExecutor, slots: int) -> None:
        self._pool = pool
        self.slots = slots

    def submit(self, task: Callable[..., T], *arguments: object) -> "Future[T]":
        """Begin a task."""
        return self._pool.submit(task, *arguments)

    def result(self, handle: "Future[T]") -> T:
        """Wait for a task."""
        return handle.result()


@contextmanager
def open_cluster(scheduler: str | None) -> Iterator["Cluster | None"]:
    """The cluster at this address. Without one, Dask is not even imported."""
    if scheduler is None:
        yield None
        return
    from pqlab_analysis.cluster import connect

    with connect(scheduler) as cluster:
        yield cluster


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """The cluster at `scheduler`, or else `jobs` threads; by default one for each core.

    With a cluster, the threads check that its workers read this machine's traces.
    """
    jobs = jobs or available_cores()
    with open_cluster(scheduler) as cluster, ThreadPoolExecutor(jobs) as pool:
        if cluster is None:
            yield Threads(pool, jobs)
        else:
            from pqlab_analysis.witness import Witnessed

            yield Witnessed(cluster, pool)


def in_order(workers: Workers, tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """The tasks' results. Few tasks run ahead of the reader, which bounds the memory."""
    running: deque[Any] = deque()
    for task in tasks:
        running.append(workers.submit(task))
        if len(running) > workers.slots:
            yield workers.result(running.popleft())
    while running:
        yield workers.result(running.popleft())
