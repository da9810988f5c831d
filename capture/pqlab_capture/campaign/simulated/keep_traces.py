"""Writes a simulated campaign's traces to its store, in the order of the class draws.

The statistics never need the traces, so this runs them again: the seed gives the same ones.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.result import StageRun
from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.progress import PhaseProgress
from pqlab_capture.campaign.store import Store
from pqlab_capture.campaign.store_fields import FieldWriter
from pqlab_sim.lockstep import LANES, Lockstep

_BLOCK_BYTES = 128 << 20
_BLOCK_SAMPLES = 1 << 18  # short traces go in blocks of many batches
_UNCHECKED = "The campaign has not shown that its traces could find a leak. Let it finish."


def simulate_traces(
    lockstep: Lockstep, feed: Feed, seed: int, traces: range
) -> tuple[NDArray[np.int16], NDArray[np.uint8]]:
    """The samples and the class of each of these traces."""
    order, numbers, rows = [], [], []
    for group, members, ranks in draws.by_group(seed, traces):
        order.append(members)
        numbers.append(draws.trace_numbers(group, ranks))
        rows.append(feed.draw(seed, group, ranks)[1])
    back = np.argsort(np.concatenate(order))
    batch = lockstep.run(seed, np.hstack(numbers)[back], np.vstack(rows)[back], keep_traces=True)
    assert batch.traces is not None
    return batch.traces, draws.classes(seed, traces)


def describe(
    store: Store, first_cycle: int, stages: Sequence[StageRun], setup: Mapping[str, str]
) -> None:
    """Record what an analysis of the traces needs to know without the firmware."""
    runs = [[run.name, run.start, run.end] for run in stages]
    store.update({"first_cycle": first_cycle, "stages": runs, "setup": {**setup}})
    record_defects(store, [_UNCHECKED], feigning=False)


def record_defects(store: Store, defects: Sequence[str], *, feigning: bool) -> None:
    """Record why the kept traces support no pass; if `feigning`, no verdict at all."""
    store.update({"defects": list(defects), "feigning": feigning})


def keep(
    lockstep: Lockstep,
    feed: Feed,
    seed: int,
    store: Store,
    traces: int,
    pool: Executor,
    jobs: int,
    progress: PhaseProgress,
) -> None:
    """Store the first `traces` traces and their inputs, less those that are there already."""
    samples = lockstep.layout.samples
    batches = max(_BLOCK_SAMPLES // (LANES * samples), 1)
    block = max(min(LANES * batches, _BLOCK_BYTES // (2 * samples)), 1)
    for _ in store.read_traces():  # which refuses damaged ones
        pass
    block = store.reserve(traces, samples, block, {})
    fields = FieldWriter(store, feed, seed, traces)

    def write(start: int) -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
        rows = range(start, min(start + block, traces))
        values, classes = simulate_traces(lockstep, feed, seed, rows)
        return classes, store.write_samples(start, values)

    while (done := store.kept_traces) < traces:
        start = done - done % block
        stop = min(start + jobs * block, traces)
        classes, checksums = zip(*pool.map(write, range(start, stop, block)), strict=True)
        store.write_facts(start, np.concatenate(checksums), {"groups": np.concatenate(classes)})
        fields.cover(stop)
        store.commit_traces(stop)
        progress(stop, None)
