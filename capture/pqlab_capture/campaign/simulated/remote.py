"""Runs a simulated campaign's traces on a Dask cluster.

A worker gets the image and the design, and repeats the survey. The seed decides both that and each
trace, and sums are integers, so a task gives the same sums wherever and however often it runs.

A set of sums is as large for one trace as for a million. So a task grows with the cluster: it has
a part for each thread, the workers add up the parts' sums, and one set travels to this machine.
"""

import hashlib
import itertools
import tempfile
import threading
import uuid
from collections import OrderedDict, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pqlab_analysis.cluster import Cluster
from pqlab_analysis.errors import ClusterError
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.campaign.simulated.tasks import Pending, batch_traces, run_traces
from pqlab_capture.errors import InputError
from pqlab_sim.lockstep import LANES, MODEL_VERSION, Lockstep, Recording, Sums
from pqlab_sim.tally import Tally

# A part's sums travel to another worker, which costs as much as running some batches.
_PART_CYCLES = 2_000_000_000
_FEWEST_BATCHES = 32
_SHORTEST_SHARE = 4  # A small task is cut into parts of at least a quarter of the usual size.
_KEPT = 2  # campaigns that a worker stays ready for, as the matrix runs two at once


@dataclass(frozen=True)
class _Recipe:
    """What a worker needs besides the image."""

    prepare: Callable[..., Subject]
    image_name: str
    recording: Recording
    seed: int
    scouts: int | None
    fingerprint: tuple[int, str]
    key: str = field(default_factory=lambda: uuid.uuid4().hex)


_Totals = tuple[Sums, dict[int, int]]

_ready: OrderedDict[str, tuple[Lockstep, Feed]] = OrderedDict()
_preparing = threading.Lock()


def _fingerprint(lockstep: Lockstep) -> tuple[int, str]:
    return MODEL_VERSION, lockstep.layout.fingerprint


def _prepare(recipe: _Recipe, image: bytes) -> tuple[Lockstep, Feed]:
    with _preparing:
        if recipe.key not in _ready:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, recipe.image_name)
                path.write_bytes(image)
                subject = recipe.prepare(image=path)
            lockstep = survey(subject, recipe.recording, recipe.seed, recipe.scouts)
            if _fingerprint(lockstep) != recipe.fingerprint:
                raise ClusterError("its simulator differs from ours; install this pqlab there")
            _ready[recipe.key] = lockstep, subject.feed
            while len(_ready) > _KEPT:
                _ready.popitem(last=False)
        _ready.move_to_end(recipe.key)
        return _ready[recipe.key]


def _part(recipe: _Recipe, seed: int, group: int, ranks: range, image: bytes) -> _Totals:
    lockstep, feed = _prepare(recipe, image)
    sums, tally, step = lockstep.new_sums(), Tally(), batch_traces(lockstep, feed)
    for first in range(0, len(ranks), step):
        tally.add(run_traces(lockstep, feed, seed, group, ranks[first : first + step], sums))
    return sums, dict(tally.rows().tolist())


def _add(first: _Totals, second: _Totals) -> _Totals:
    tally = Tally()
    tally.add(first[1])
    tally.add(second[1])
    return first[0] + second[0], dict(tally.rows().tolist())


class Remote:
    """One subject on a cluster. `seed` and `scouts` are those of the survey behind `lockstep`."""

    def __init__(
        self, cluster: Cluster, subject: Subject, lockstep: Lockstep, seed: int, scouts: int | None
    ) -> None:
        assert subject.prepare_again is not None
        image, layout = subject.machine.image, lockstep.layout
        content = image.path.read_bytes()
        if hashlib.sha256(content).hexdigest() != image.sha256:
            raise InputError(f"{image.path} changed as the campaign began; run this again")
        self._cluster = cluster
        # As a task's result, the image is sent once, and comes back if its worker is lost.
        self._image = cluster.submit(partial(bytes, content))
        self._recipe = _Recipe(
            subject.prepare_again,
            image.path.name,
            lockstep.recording,
            seed,
            scouts,
            _fingerprint(lockstep),
        )
        batches = _PART_CYCLES // (LANES * (layout.start + layout.cycles))
        self._part_batches = max(batches, _FEWEST_BATCHES)

    @property
    def task_traces(self) -> int:
        """How many traces make a task, on the cluster as it is now."""
        return LANES * self._part_batches * self._cluster.slots

    def _parts(self, ranks: range) -> list[range]:
        batches = -(-len(ranks) // LANES)
        shortest = self._part_batches // _SHORTEST_SHARE
        count = max(min(self._cluster.slots, batches // shortest), 1)
        edges = [LANES * (batches * number // count) for number in range(count + 1)]
        return [ranks[start:stop] for start, stop in itertools.pairwise(edges)]

    def begin(self, seed: int, group: int, ranks: range, sums: Sums) -> Pending:
        """Start these traces. Calling the result waits for them, and adds them to `sums`."""
        submit = self._cluster.submit
        handles = deque(
            submit(partial(_part, self._recipe, seed, group, part), self._image)
            for part in self._parts(ranks)
        )
        while len(handles) > 1:
            handles.append(submit(_add, handles.popleft(), handles.popleft()))
        handle = handles.pop()

        def finish() -> dict[int, int]:
            theirs, counts = self._cluster.result(handle)
            sums[...] += theirs
            return dict(counts)

        return finish
