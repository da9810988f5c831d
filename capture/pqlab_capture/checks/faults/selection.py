"""Chooses the executed instructions that get a fault."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_sim import Image
from pqlab_sim.glitches import Times

Mask = NDArray[np.bool_]

_RARE = 2  # a branch that goes one way at most so often makes a decision when it does
_BEFORE_DECISION = 400  # instructions


def scrambled(numbers: NDArray[Any], seed: int) -> NDArray[np.uint32]:
    """A random word for each number, which depends on nothing else but the seed (SplitMix64)."""
    x = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(x >> np.uint64(32), np.uint32)


def _pairs(high: NDArray[Any], low: NDArray[Any]) -> NDArray[np.int64]:
    pairs = high.astype(np.int64)
    pairs <<= 32
    pairs |= low
    return pairs


def by_address(addresses: NDArray[np.uint32], times: NDArray[Any]) -> tuple[Times, Times]:
    """The addresses at these times, sorted, and the times in that order."""
    pairs = _pairs(addresses[times], times)
    pairs.sort()
    return (pairs >> 32).astype(np.uint32), pairs.astype(np.uint32)


def where(addresses: NDArray[np.uint32], wanted: Callable[[int], bool]) -> Mask:
    """By time, whether the address is wanted."""
    distinct = np.unique(addresses, return_counts=True)[0].tolist()
    return np.isin(addresses, np.array([a for a in distinct if wanted(a)], np.uint32))


def _decisions(addresses: NDArray[np.uint32]) -> NDArray[np.intp]:
    """The times at which a conditional branch goes its rare way."""
    moves = _pairs(addresses[:-1], addresses[1:])
    distinct, counts = np.unique(moves, return_counts=True)
    sources, targets = distinct >> 32, distinct & 0xFFFF_FFFF
    onward = np.isin(targets - sources, (2, 4))
    branches = np.intersect1d(sources[onward], sources[1:][np.diff(sources) == 0])
    rare = distinct[np.isin(sources, branches) & (counts <= _RARE)]
    at_branch = np.flatnonzero(np.isin(addresses[:-1], (rare >> 32).astype(np.uint32)))
    return np.asarray(at_branch[np.isin(moves[at_branch], rare)])


def sample(addresses: NDArray[np.uint32], allowed: Mask, executions: int, seed: int) -> Times:
    """Each address at its first and last execution, at random others, and before each decision."""
    chosen = _executions(addresses, allowed, executions - 2, seed, with_ends=True)
    return _with_decisions(addresses, allowed, chosen)


def spread_sample(
    runs: Sequence[tuple[NDArray[np.uint32], Mask]], executions: int, seed: int
) -> list[Times]:
    """One sample for several runs, each given as its addresses and its allowed times.

    An address's first and last execution are those of the first run that has it, and the random
    others are those of the last run that has it. Each run keeps its own decisions.
    """
    distinct = [np.unique(addresses[allowed]) for addresses, allowed in runs]
    samples = []
    for number, (addresses, allowed) in enumerate(runs):
        earlier, later = (
            np.isin(addresses, np.concatenate([np.zeros(0, np.uint32), *others]))
            for others in (distinct[:number], distinct[number + 1 :])
        )
        inner = executions - 2
        chosen = _executions(addresses, allowed & ~earlier & ~later, inner, seed, with_ends=True)
        chosen |= _executions(addresses, allowed & ~earlier & later, 0, seed, with_ends=True)
        chosen |= _executions(addresses, allowed & earlier & ~later, inner, seed, with_ends=False)
        samples.append(_with_decisions(addresses, allowed, chosen))
    return samples


def _executions(
    addresses: NDArray[np.uint32], allowed: Mask, inner: int, seed: int, *, with_ends: bool
) -> Mask:
    """Of each address, one execution from each of `inner` equal parts, and maybe both ends."""
    ordered, times = by_address(addresses, np.flatnonzero(allowed))
    edges = np.flatnonzero(np.diff(ordered, prepend=-1, append=-1))
    starts, counts, ends = edges[:-1], np.diff(edges), 2 * with_ends
    chosen = np.zeros(len(addresses), bool)
    chosen[times[np.repeat(counts <= inner + ends, counts)]] = True
    starts, counts = starts[counts > inner + ends], counts[counts > inner + ends]
    if with_ends:
        chosen[times[starts]] = chosen[times[starts + counts - 1]] = True
    for part in range(inner if len(starts) else 0):
        low, high = (with_ends + (counts - ends) * edge // inner for edge in (part, part + 1))
        chosen[times[starts + low + scrambled(starts + part, seed) % (high - low)]] = True
    return chosen


def _with_decisions(addresses: NDArray[np.uint32], allowed: Mask, chosen: Mask) -> Times:
    for time in _decisions(addresses).tolist():
        backwards = addresses[max(time - _BEFORE_DECISION, 0) : time + 1][::-1]
        chosen[time - np.unique(backwards, return_index=True)[1]] = True
    return np.flatnonzero(chosen & allowed).astype(np.uint32)


@dataclass(frozen=True, kw_only=True)
class Restriction:
    """Where faults may strike. Each member that is given narrows it further."""

    stages: Sequence[str] = ()
    functions: Sequence[str] = ()
    sources: Sequence[str] = ()
    window: tuple[int, int | None] | None = None

    def __str__(self) -> str:
        named = {"stage": self.stages, "function": self.functions, "source": self.sources}
        parts = [f"{noun} {' or '.join(names)}" for noun, names in named.items() if names]
        if self.window:
            parts.append(f"window {self.window[0]}:{self.window[1] or ''}")
        return ", ".join(parts)

    def require_known(self, image: Image) -> None:
        """Refuse a function that the image lacks, as the others might then seem to be all."""
        names = {each.name.partition(".")[0] for each in image.functions}
        for name in self.functions:
            if name not in names:
                image.function(name)

    def admits(self, image: Image, address: int) -> bool:
        """By its function and its source file. A compiler's copy, such as f.part.0, counts as f."""
        function = image.function_at(address)
        if self.functions and not {function, function.partition(".")[0]} & {*self.functions}:
            return False
        return not self.sources or any(s in image.locate(address).file for s in self.sources)
