"""Finds out which shares of the secret the traced cycles handle.

The same traces run twice, with a secret changed through one of its shares alone. The cycles handle
that share, or something computed from it, if any sample changes.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.draws import Bytes
from pqlab_capture.slots import Slot, regions
from pqlab_sim.lockstep import LANES, Lockstep

# A changed share can keep its weight, and a path can be rare, so one trace is not enough.
_CYCLES = 16_000_000
_FEWEST_TRACES = 2 * LANES
_MOST_TRACES = 16_384
_BYTES = 16 << 20  # of inputs at a time


@dataclass(frozen=True)
class Secret:
    """An input that differs between the classes."""

    slot: Slot
    missed: list[int]
    """The numbers of the shares on which no sample depends. A clear secret is its own share 0."""

    @property
    def name(self) -> str:
        """The array or buffer, in quotes."""
        buffers = self.slot.buffers
        return repr(buffers[0].removesuffix(".0") if buffers else self.slot.value)

    @property
    def untouched(self) -> bool:
        """Whether every share is missed."""
        return len(self.missed) == self.slot.shares

    @property
    def whole_name(self) -> str:
        """Such as "both shares of 'x'"."""
        shares = {1: "", 2: "both shares of "}.get(self.slot.shares)
        return (
            f"all {self.slot.shares} shares of {self.name}"
            if shares is None
            else shares + self.name
        )

    @property
    def missed_name(self) -> str:
        """Such as "share 1 of 'x'"."""
        return self.name if self.untouched else f"share {self.missed[0]} of {self.name}"


def _rounds(cycles: int, feed: Feed) -> Iterator[range]:
    """Ranks of traces. The first round is a single trace, which nearly always settles it."""
    total = min(max(_CYCLES // cycles, _FEWEST_TRACES), _MOST_TRACES)
    at_once = max(_BYTES // sum(size for _, size in regions(feed.input_slots)), LANES)
    done = 0
    while done < total:
        ranks = range(done, min(4 * done + 1, done + at_once, total))
        yield ranks
        done = ranks.stop


def _changed(feed: Feed, rows: Bytes, slot: Slot, share: int, values: dict[str, Bytes]) -> Bytes:
    """`rows` with one share of `slot` rewritten, so that the slot holds its part of `values`."""
    earlier = feed.input_slots[: feed.input_slots.index(slot)]
    first = sum(size for _, size in regions(earlier))
    columns = [
        slice(first + k * slot.size, first + (k + 1) * slot.size) for k in range(slot.shares)
    ]
    changed, rows = columns.pop(share), rows.copy()
    shares = slot.split(slot.part_of(values[slot.value]), [rows[:, other] for other in columns])
    rows[:, changed] = shares[:, : slot.size]
    return rows


def find_secrets(lockstep: Lockstep, subject: Subject, seed: int) -> Iterator[Secret]:
    """Each secret in turn, whether or not the subject's classes are identical."""
    feed = replace(subject.feed, inputs=subject.feed.inputs.distinct())
    cycles = max(lockstep.layout.start + lockstep.layout.cycles, subject.lead_cycles)
    seed = draws.derive_seed(seed, "shares")

    def digest(ranks: range, rows: Bytes) -> int:
        sums = lockstep.new_sums()
        lanes = LANES if len(ranks) > 1 else 1
        lockstep.run(seed, draws.trace_numbers(1, ranks), rows, sums, lanes=lanes)
        return zlib.crc32(np.ascontiguousarray(sums).data)

    @cache
    def unchanged(ranks: range) -> int:
        return digest(ranks, feed.draw(seed, 1, ranks)[1])

    def shows(slot: Slot, share: int, ranks: range) -> bool:
        rows, fixed = feed.draw(seed, 1, ranks)[1], feed.inputs.draw(seed, 0, ranks)
        return digest(ranks, _changed(feed, rows, slot, share, fixed)) != unchanged(ranks)

    for slot in feed.secret_slots:
        missed = [
            share
            for share in range(slot.shares)
            if not any(shows(slot, share, ranks) for ranks in _rounds(cycles, feed))
        ]
        yield Secret(slot, missed)
