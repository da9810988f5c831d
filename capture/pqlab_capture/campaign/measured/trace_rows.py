"""Measured traces as rows of a campaign's store, and what the bench keeps in its attributes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_analysis.traces.campaign.layout import ABSENT
from pqlab_capture.campaign.measured.sums import Trace
from pqlab_capture.campaign.store import Store

_CHUNK_SAMPLES = 1 << 19
_MOST_CHUNK_ROWS = 256


def first_attributes(calibration: Calibration) -> dict[str, Any]:
    """Those of a store that has no traces yet."""
    return {"calibration": calibration.to_json(), "retries": {}}


def bench_attributes(store: Store) -> tuple[Calibration, dict[str, int]]:
    """The calibration, and the count of each kind of retry."""
    try:
        calibration = Calibration.from_json(store.attribute("calibration"))
        return calibration, dict(store.attribute("retries"))
    except (KeyError, TypeError, ValueError) as error:
        raise store.damaged(f"its attributes lack {error}") from error


def read_traces(store: Store) -> Iterator[Trace]:
    """The saved traces, in order."""
    for numbers, block in store.read_traces():
        samples, triggers = block["traces"], block["trigger_samples"]
        # Version 1 has no checksums, but Zarr reads a lost chunk as the fill value.
        if samples.min() == ABSENT or triggers.min() < 0:
            raise store.damaged(f"traces from number {numbers.start} are missing")
        groups, clipped, faint = (block[n][:, 0].tolist() for n in ("groups", "clipped", "faint"))
        yield from map(Trace, samples, groups, triggers, clipped, faint)


def reserve_traces(store: Store, traces: int) -> int:
    """Make room for so many in all, and return how many are best written at a time."""
    store.remove_drafts()
    if traces > store.kept_traces:
        store.upgrade()
    coverage = bench_attributes(store)[0].coverage
    chunk_rows = min(max(_CHUNK_SAMPLES // coverage.samples, 1), _MOST_CHUNK_ROWS)
    facts = {"trigger_samples": (len(coverage.windows),), "clipped": (), "faint": ()}
    return store.reserve(traces, coverage.samples, chunk_rows, facts)


def write_traces(
    store: Store, first: int, traces: Sequence[Trace], retries: Mapping[str, int]
) -> None:
    """Save reserved traces, from number `first` on. Repeating the call does no harm."""
    if traces:
        checksums = store.write_samples(first, np.stack([trace.samples for trace in traces]))
        facts = {
            "groups": np.array([trace.klass for trace in traces]),
            "trigger_samples": np.stack([trace.trigger_samples for trace in traces]),
            "clipped": np.array([trace.clipped for trace in traces], np.uint8),
            "faint": np.array([trace.faint for trace in traces], np.uint8),
        }
        store.write_facts(first, checksums, facts)
    store.commit_traces(first + len(traces), retries=dict(retries))
