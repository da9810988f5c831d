"""Which instruction, term and cycle each sample of a campaign belongs to."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_sim.native import core

POWER_TERM = len(core.TERMS)
TERMS = (*core.TERMS, "power")

_ADDRESS_BITS = 0x7FFF_FFFE  # of a site; the others tell its variants apart
_EXCEPTION_BITS = 0x8000_0001
_SKIPPED_BIT = 1

Indices = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Segment:
    """One run of one stage, over the cycles start <= cycle < end."""

    stage: int
    start: int
    end: int
    steps: range
    """Its main path."""


class Layout:
    """The pilot traces' instructions. A step is one execution of one of them.

    Cycles count from the trigger. Where traces differ in length, each stage gets the cycles of
    its slowest pilot.
    """

    def __init__(self, campaign: core.Campaign, per_cycle: int) -> None:
        self.per_cycle = per_cycle
        """The power model's samples in a cycle; 0 if each term has its own."""
        self.start = campaign.first_cycle
        self.cycles = campaign.cycles
        self.segments = [
            Segment(stage, self.start + first, self.start + first + cycles, range(begin, end))
            for stage, first, cycles, begin, end in campaign.segments
            if cycles
        ]
        self._site = campaign.site
        self._decision = campaign.decision
        self._cycle = campaign.cycle
        self._cost = campaign.cost
        self._first_sample = campaign.first_sample
        self._term = campaign.term
        self.steps = len(self._site)
        self.samples = self.cycles * per_cycle if per_cycle else len(self._term)

    @property
    def fingerprint(self) -> str:
        """Changes when the samples change their meaning."""
        crc = 0
        for column in (self._site, self._cycle, self._term):
            crc = zlib.crc32(column.data, crc)
        return f"{self.samples}-{crc:08x}"

    @cached_property
    def addresses(self) -> Indices:
        """Those of all instructions that run, in rising order."""
        parts = [np.unique(self._site[i : i + 2**20]) for i in range(0, self.steps, 2**20)]
        return np.asarray(np.unique(np.concatenate(parts) & _ADDRESS_BITS))

    def address_of(self, steps: Indices) -> Indices:
        """The address of each step's instruction."""
        addresses: Indices = self._site[steps] & _ADDRESS_BITS
        return addresses

    def in_interrupt(self, steps: Indices) -> NDArray[np.bool_]:
        """Whether each step is an exception's entry or return, or in the tick's handler.

        Its address is then that of the interrupted instruction.
        """
        return np.asarray(self._site[steps] & _EXCEPTION_BITS == _EXCEPTION_BITS)

    def executes(self, steps: Indices) -> NDArray[np.bool_]:
        """Whether each step is its instruction's own work: no interrupt, and not skipped by IT."""
        return np.asarray(self._site[steps] & _SKIPPED_BIT == 0)

    def first_access(self, address: int, size: int) -> int | None:
        """The first cycle at which a pilot may have accessed these bytes, if any.

        A step moves at most a word a cycle.
        """
        near = np.flatnonzero(
            (self._decision < address + size) & (self._decision >= max(address - 256, 16))
        )
        words = np.maximum(self._cost[near].astype(np.int64) - 1, 1)
        steps = near[self._decision[near] + 4 * words > address]
        return int(self.cycle_of(steps).min()) if len(steps) else None

    def cycle_of(self, steps: Indices) -> Indices:
        """The first cycle of each step."""
        return np.minimum(self._cycle[steps], self.cycles - 1).astype(np.int64) + self.start

    def describe(self, start: int, stop: int) -> tuple[Indices, Indices, Indices]:
        """The step, term and cycle of each sample in a range."""
        if self.per_cycle:
            cycles = np.arange(start, stop, dtype=np.uint32) // self.per_cycle
            steps, first_cycles = self._main_path
            found = np.maximum(np.searchsorted(first_cycles, cycles, "right") - 1, 0)
            terms = np.full(stop - start, POWER_TERM, np.uint8)
            return steps[found], terms, cycles.astype(np.int64) + self.start
        bounds = np.array([start, stop - 1], np.uint32)
        first, last = np.searchsorted(self._first_sample, bounds, "right") - 1
        edges = np.clip(self._first_sample[first : last + 2], start, stop)
        sizes: Indices = edges[1:] - edges[:-1]
        steps = np.arange(first, last + 1)
        return (
            np.repeat(steps, sizes),
            self._term[start:stop],
            np.repeat(self.cycle_of(steps), sizes),
        )

    def cycles_spanned(self, steps: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each cycle, whether one of the chosen steps runs in it."""
        starts = self._cycle[steps].astype(np.int64)
        ends = np.minimum(starts + self._cost[steps], self.cycles)
        edges = np.bincount(starts, minlength=self.cycles + 1)
        edges -= np.bincount(ends, minlength=self.cycles + 1)
        return np.asarray(np.cumsum(edges[:-1]), np.bool_)

    @cached_property
    def _main_path(self) -> tuple[Indices, Indices]:
        steps = np.concatenate([np.arange(s.steps.start, s.steps.stop) for s in self.segments])
        return steps, self._cycle[steps]
