"""Runs tasks on a Dask cluster, which repeats those of a worker that it loses."""

import logging
import pickle
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from pqlab_analysis.errors import ClusterError, InputError

CONNECT_SECONDS = 10.0
PATIENCE_SECONDS = 60.0
"""How long the cluster may be without any worker."""

_POLL_SECONDS = 1.0


def this_worker() -> str:
    """In a task: the address of the worker that runs it."""
    from distributed import get_worker

    return str(get_worker().address)


def _guard(release: str) -> Callable[..., Any]:
    """What runs each pickled task, and names the worker in any error.

    It is nested and uses nothing of pqlab, so that a worker without pqlab can run it. Each task is
    guarded, as a worker may join at any time.
    """

    def guarded(packed: bytes, *arguments: object) -> Any:
        from distributed import get_worker

        try:
            try:
                found = f"pqlab {version('pqlab')}"
            except PackageNotFoundError:
                found = "no pqlab"
            if found != f"pqlab {release}":
                raise ImportError(f"it has {found}; install {release} there")
            return pickle.loads(packed)(*arguments)
        except Exception as error:
            vars(error)["worker"] = get_worker().address
            raise

    return guarded


class Cluster:
    """Use `connect`. A task must give the same result however often it runs."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError:
            raise self._deserted() from None
        self._guarded = _guard(version("pqlab"))

    @property
    def slots(self) -> int:
        """The threads that the cluster has now; at least 1."""
        with self._translated():
            return max(int(sum(self._client.nthreads().values())), 1)

    def _deserted(self) -> ClusterError:
        return ClusterError(
            f"the cluster at {self._address} has had no worker for {PATIENCE_SECONDS:g} s; "
            f"start one with `dask worker {self._address}`"
        )

    def submit(self, task: Callable[..., Any], *arguments: object) -> Any:
        """Begin a task. An argument may be another task's handle, which stands for its result."""
        import cloudpickle

        packed = cloudpickle.dumps(task)
        key = f"{getattr(task, 'func', task).__name__.strip('_')}-{uuid.uuid4().hex}"
        with self._translated():  # Dask learns how long a task takes by the start of its key.
            return self._client.submit(self._guarded, packed, *arguments, key=key)

    def wait(self, handle: Any) -> None:
        """Wait until a task has ended, and leave its result on the cluster."""
        staffed = time.monotonic()
        with self._translated():
            while not handle.done():
                with suppress(TimeoutError):
                    handle.exception(timeout=_POLL_SECONDS)
                if handle.done() or self._client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > PATIENCE_SECONDS:
                    raise self._deserted()

    def result(self, handle: Any) -> Any:
        """Wait for a task, and return what it returned or raise what it raised."""
        self.wait(handle)
        with self._translated():
            try:
                return handle.result(timeout=PATIENCE_SECONDS)
            except TimeoutError:  # its worker was lost since, and it runs again
                return self.result(handle)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"one task has ended several workers, last {error.last_worker.address}; "
                "they may need more memory"
            ) from None
        except Exception as error:
            worker = vars(error).get("worker")
            if worker and isinstance(error, ClusterError | ImportError | MemoryError | OSError):
                cause = "it is out of memory" if isinstance(error, MemoryError) else error
                raise ClusterError(f"the worker {worker} failed: {cause}") from None
            if self._client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise ClusterError(
                f"the cluster at {self._address} failed ({error!r}); check it, and run this again"
            ) from None


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask logs one for each lost connection, of which a `ClusterError` says enough."""

    def plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    handlers = list(logging.getLogger("distributed").handlers)
    for handler in handlers:
        handler.addFilter(plain)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(plain)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Connect to a scheduler, such as "tcp://host:8786", once it has a worker."""
    if not address.strip():
        raise InputError("the scheduler's address is empty; write it as tcp://HOST:PORT")
    try:
        from distributed import Client
    except ImportError:
        raise ClusterError(
            "--scheduler needs Dask; install it: pip install 'pqlab[dask]'"
        ) from None
    try:
        client = Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{address!r} is no scheduler's address ({error}); write it as tcp://HOST:PORT"
        ) from None
    except OSError:
        raise ClusterError(
            f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
        ) from None
    with _without_tracebacks(), client:
        yield Cluster(client, address)
