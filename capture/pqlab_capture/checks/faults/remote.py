"""Runs a campaign's faults on a Dask cluster. A worker repeats the fault-free runs for itself."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pqlab_analysis.errors import ClusterError
from pqlab_capture.checks.faults.store import fingerprint
from pqlab_capture.checks.faults.subject import Judged, Model, Subject
from pqlab_sim import Image
from pqlab_sim.glitches import MODEL_VERSION, Times

if TYPE_CHECKING:
    from pqlab_analysis.cluster import Cluster

_preparing = threading.Lock()


def _paths(subjects: Sequence[Subject]) -> tuple[int, str]:
    return MODEL_VERSION, fingerprint(*(each.call.addresses.tobytes() for each in subjects))


@lru_cache(maxsize=2)
def _prepare(recipe: bytes) -> list[Subject]:
    content, cpu, cases, model, paths = pickle.loads(recipe)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "image.elf")
        path.write_bytes(content)
        image = Image(path, cpu)
    subjects = [Subject(image, case, model) for case in cases]
    if _paths(subjects) != paths:
        raise ClusterError("its simulator differs from ours; install this pqlab there")
    return subjects


def faults(case: int, times: Times, recipe: bytes) -> Judged:
    """The task that `Remote` takes, once it has its first two arguments."""
    with _preparing:
        subjects = _prepare(recipe)
    return subjects[case].judge(times)


class Remote:
    """A cluster as `Workers`. It gives each task the recipe of these subjects."""

    def __init__(
        self, cluster: "Cluster", image: Image, subjects: Sequence[Subject], model: Model
    ) -> None:
        import cloudpickle

        cases = [subject.case for subject in subjects]
        recipe = cloudpickle.dumps((image.content, image.cpu, cases, model, _paths(subjects)))
        self._cluster = cluster
        # As a task's result, it is sent once, and comes back if its worker is lost.
        self._recipe = cluster.submit(partial(bytes, recipe))

    @property
    def slots(self) -> int:
        """Twice the threads, so that a task is always waiting for each."""
        return 2 * self._cluster.slots

    def submit(self, task: Callable[..., Any], *arguments: object) -> Any:
        """Begin a task."""
        return self._cluster.submit(task, *arguments, self._recipe)

    def result(self, handle: Any) -> Any:
        """Wait for a task."""
        return self._cluster.result(handle)
