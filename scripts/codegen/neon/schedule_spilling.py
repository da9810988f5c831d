"""Gives registers to a loop's body that may need more than there are, and then orders it.

The multipliers of NTRU Prime keep up to 50 vectors alive, which schedule.py refuses. Here the
value that is needed last makes room: a constant is loaded again, and anything else is spilled.
Ordering comes afterwards, so that it cannot add an instruction.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from codegen.neon.steps import LOAD, SIMPLE, STORE, WIDEN, Step, Timing, Value, issue, noted

_LOW = 16  # a product by a 16-bit lane takes it from a register below this
_KEPT_FOR_LANES = 4
_ISSUE_WIDTH = 3


class Instruction(NamedTuple):
    """It writes and reads registers, which are numbers, and places in memory."""

    timing: Timing
    text: str
    writes: Sequence[Hashable]
    reads: Sequence[Hashable]


def shorten_lives(steps: Sequence[Step]) -> list[Step]:
    """Stores as early and loads as late as can be, and drops what no store needs."""
    needed: set[Value] = set()
    kept = []
    for step in reversed(steps):
        if step.timing is STORE or needed.intersection(step.results):
            needed.update(step.sources)
            kept.append(step)
    kept.reverse()
    loads = {key: s for s in kept if s.timing is LOAD for key in (*s.results, *s.memory)}
    made = {value: index for index, step in enumerate(kept) for value in step.results}
    stores = defaultdict(list)
    for step in kept:
        if step.timing is STORE:
            stores[max(made[value] for value in step.sources)].append(step)
    ordered: dict[Step, None] = {}
    for index, step in enumerate(kept):
        for one in [step] * (step.timing not in (LOAD, STORE)) + stores[index]:
            before = [loads[key] for key in (*one.sources, *one.memory) if key in loads]
            ordered |= dict.fromkeys([*before, one])
    return list(ordered)


class Allocation:
    """The instructions of `steps`, with `slots` vectors spilled from sp + `spill_offset` on.

    `resident` is in register 0 throughout.
    """

    def __init__(self, steps: Sequence[Step], resident: Value, spill_offset: int) -> None:
        self.instructions: list[Instruction] = []
        self.slots = 0
        self._spill_offset = spill_offset
        self._resident = resident
        self._registers = {resident: 0}
        self._free = list(range(1, 32))  # the longest unused first, which leaves room to reorder
        self._spilled: dict[Value, str] = {}
        self._free_slots: list[str] = []
        self._uses: dict[Value, list[int]] = defaultdict(list)  # the next one last
        for index, step in reversed(list(enumerate(steps))):
            for value in step.sources:
                self._uses[value].append(index)
        for step in steps:
            self._place(step)

    def _place(self, step: Step) -> None:
        for value in step.sources:
            if value not in self._registers:
                address = value.address or self._spilled[value]
                register = self._take(value, step.sources)
                self._emit(
                    LOAD,
                    noted(
                        f"ldr q{register}, {address}", "constants" if value.address else "spilled"
                    ),
                    [register],
                    [address],
                )
        for value in step.sources:
            self._uses[value].pop()
        if step.accumulates:
            self._hand_over(step)
        sources = [self._registers[value] for value in step.sources[step.accumulates :]]
        self._release(step.sources)
        if not step.accumulates:
            for value in step.results:
                self._take(value, step.results)
        results = [self._registers[value] for value in step.results]
        self._release(step.results)
        text = step.line(*results, *sources)
        if step.timing is STORE:
            self._emit(STORE, text, step.memory, sources)
        else:
            reads = [*results * step.accumulates, *sources, *step.memory]
            self._emit(step.timing, text, results, reads)

    def _hand_over(self, step: Step) -> None:
        """Starts the result as the first source, or as a copy if that lives on."""
        first, result = step.sources[0], step.results[0]
        if self._uses[first] or first in step.sources[1:]:
            self._copy(self._take(result, step.sources), self._registers[first])
        else:
            self._registers[result] = self._registers.pop(first)

    def _take(self, value: Value, in_use: Sequence[Value]) -> int:
        end = _LOW if value.low else 32
        if not any(register < end for register in self._free):
            self._evict(end, in_use)
        allowed = [register for register in self._free if register < end]
        register = min(allowed, key=lambda number: (number < _KEPT_FOR_LANES) != value.low)
        self._free.remove(register)
        self._registers[value] = register
        return register

    def _evict(self, end: int, in_use: Sequence[Value]) -> None:
        others = [v for v, n in self._registers.items() if 0 < n < end and v not in in_use]
        victim = max(others, key=lambda value: self._uses[value][-1])
        register = self._registers.pop(victim)
        if victim.address is None and victim not in self._spilled:
            if self._free:
                self._copy(self._take(victim, in_use), register)
            else:
                self._spill(victim, register)
        self._free.append(register)

    def _spill(self, value: Value, register: int) -> None:
        if not self._free_slots:
            self._free_slots.append(f"[sp, #{self._spill_offset + 16 * self.slots}]")
            self.slots += 1
        address = self._spilled[value] = self._free_slots.pop(0)
        self._emit(STORE, noted(f"str q{register}, {address}", "spill"), [address], [register])

    def _release(self, values: Iterable[Value]) -> None:
        for value in values:
            if not self._uses[value] and value is not self._resident:
                if value in self._registers:
                    self._free.append(self._registers.pop(value))
                if value in self._spilled:
                    self._free_slots.append(self._spilled.pop(value))

    def _copy(self, target: int, source: int) -> None:
        self._emit(SIMPLE, f"mov v{target}.16b, v{source}.16b", [target], [source])

    def _emit(
        self, timing: Timing, text: str, writes: Sequence[Hashable], reads: Sequence[Hashable]
    ) -> None:
        self.instructions.append(Instruction(timing, text, writes, reads))


def _followers(instructions: Sequence[Instruction]) -> list[dict[int, int]]:
    """For each instruction, those that must come after it, and by how many cycles."""
    followers: list[dict[int, int]] = [{} for _ in instructions]
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = defaultdict(list)
    for index, instruction in enumerate(instructions):
        for place in instruction.writes:
            for earlier in readers.pop(place, []):
                followers[earlier][index] = 0
            if place in writer:
                followers[writer[place]][index] = 0
        for place in instruction.reads:
            readers[place].append(index)
            if place in writer:
                timing = instructions[writer[place]].timing
                chained = timing is instruction.timing is WIDEN and place in instruction.writes
                followers[writer[place]][index] = 1 if chained else timing.latency
        writer |= dict.fromkeys(instruction.writes, index)
    return followers


def interleave(instructions: Sequence[Instruction]) -> list[str]:
    """In each cycle, idle pipes take the ready instructions with the longest way to the end."""
    followers = _followers(instructions)
    way = [0] * len(instructions)
    for index in reversed(range(len(instructions))):
        for later, delay in followers[index].items():
            way[index] = max(way[index], way[later] + max(delay, 1))

    def longest_first(_left: list[int], ready: list[int]) -> list[int]:
        return sorted(ready, key=way.__getitem__, reverse=True)

    order = issue([each.timing for each in instructions], followers, longest_first, _ISSUE_WIDTH)
    return [instructions[index].text for index in order]
