"""The unit of a simulated campaign's work, on a thread here or on a cluster's worker."""

from collections.abc import Callable

from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.slots import regions
from pqlab_sim.lockstep import LANES, Lockstep, Sums

Pending = Callable[[], dict[int, int]]
"""Waits for a task, and returns its tally."""

CHECKED_EVERY = 1024
"""The outputs of each group's first trace are checked, and then one in this many."""

_TASK_CYCLES = 64_000_000
_TASK_BYTES = 4 << 20
_MOST_BATCHES = 256


def batch_traces(lockstep: Lockstep, feed: Feed) -> int:
    """How many traces are best run in one call."""
    layout = lockstep.layout
    row_bytes = sum(size for _, size in regions(feed.input_slots))
    batches = min(_TASK_CYCLES // (layout.start + layout.cycles), _TASK_BYTES // row_bytes)
    return LANES * min(max(batches // LANES, 1), _MOST_BATCHES)


def run_traces(
    lockstep: Lockstep, feed: Feed, seed: int, group: int, ranks: range, sums: Sums
) -> dict[int, int]:
    """Add some traces of one group to `sums`, check their outputs, and return their tally."""
    values, rows = feed.draw(seed, group, ranks)
    checked = range(-ranks.start % CHECKED_EVERY, len(ranks), CHECKED_EVERY)
    numbers = draws.trace_numbers(group, ranks)
    keep_outputs = bool(checked) or feed.script is not None
    batch = lockstep.run(seed, numbers, rows, sums, keep_outputs=keep_outputs)
    if batch.outputs is not None:
        feed.audit(batch.outputs)
        for row in checked:
            feed.check(values, batch.outputs, row)
    return batch.counts
