"""Chooses registers for a masked program and writes it so that no two shares meet.

core.py says what meets. The decoder reads registers that an offset or a rotation happens to
name, so a choice of register can turn out wrong long after it was made. Many drafts therefore go
forward side by side, each choosing at random, and copies of the cheapest replace the others. Where
no choice avoids a hazard, a draft puts a public value in between.
"""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import permutations

from codegen.common.asm import Assembly
from codegen.masked.core import Core, Instruction, Rule
from codegen.masked.program import Cell, Program, Step, Value
from codegen.masked.signals import PUBLIC, may_meet

DRAFTS = 48
# It is public throughout, and the register that most idle fields of an encoding name.
POINTER = "r0"
_MOST_CLEARINGS = 3


class HazardError(Exception):
    """Two shares would meet, and clearing cannot part them."""


@dataclass(frozen=True)
class _Draft:
    """Code up to some step. `last` is the code of that step, and `earlier` the draft before it."""

    core: Core
    holder: Mapping[Value, str]
    blank: frozenset[Cell]  # cells that hold a public value for now
    cycles: int = 0
    last: tuple[Instruction, ...] = ()
    earlier: "_Draft | None" = None


def emit(
    asm: Assembly,
    program: Program,
    registers: Sequence[str],
    memories: Mapping[str, str],
    home: Cell,
    rule: Rule = may_meet,
) -> None:
    """Write `program`, so that only signals that `rule` allows meet.

    `memories` names the memory that each base register points into: registers with the same name
    point into one object. `home` is a cell of the stack that clearing may overwrite. The core must
    hold only public values at the start, and `registers` may hold shares at the end.
    """
    steps = _without_reloads(program.steps, len(registers))
    _check_cells(program, rule)
    writer = _Writer(steps, registers, home)
    drafts = [_Draft(Core(cache(rule), memories, {}, {}), {}, frozenset())]
    for index, live in enumerate(_live_after(steps)):
        drafts = writer.advance(drafts, index, live)
    chosen, draft = [], drafts[0]
    while draft.earlier:
        chosen.append(draft.last)
        draft = draft.earlier
    for step, (*clearings, instruction) in zip(steps, reversed(chosen), strict=True):
        if step.comment:
            asm.comment(step.comment)
        for clearing in clearings:
            asm.comment("Clear: a public value keeps two shares apart.")
            clearing.write(asm)
        instruction.write(asm)


def clear_core(asm: Assembly, registers: Sequence[str], home: Cell) -> None:
    """Zero `registers`, and make every path and the stack's bus public. No field of these
    instructions names a register that still holds a share."""
    asm.comment("Leave no share in the core, and let interrupts in.")
    for register in registers:
        asm("mov", register, 0)
    zero = registers[0]
    asm("eor", zero, zero, zero, "ror #1")
    Instruction("ldr", zero, PUBLIC, cell=home).write(asm)
    Instruction("str", None, PUBLIC, (POINTER,), cell=home).write(asm)


def _check_cells(program: Program, rule: Rule) -> None:
    held = {cell: word.value.signal for cell, word in program.inputs.items()}
    for step in program.steps:
        if step.mnemonic == "str" and step.cell:
            if not rule(held.get(step.cell, PUBLIC), step.sources[0].signal):
                raise HazardError(f"str reveals a secret in {step.cell}")
            held[step.cell] = step.sources[0].signal


def _live_after(steps: Sequence[Step]) -> list[set[Value]]:
    """For each step, the values that must be in registers after it."""
    live: set[Value] = set()
    result = []
    for step in reversed(steps):
        result.append(live)
        live = {value for value in live if value is not step.result} | set(step.sources)
    return result[::-1]


def _without_reloads(steps: Sequence[Step], registers: int) -> list[Step]:
    """Drop loads of values that a spare register can keep, those with the shortest wait first."""
    pressure = [len(live) for live in _live_after(steps)]
    last_use: dict[Value, int] = {}
    waits = []
    for index, step in enumerate(steps):
        if step.mnemonic == "ldr" and step.result in last_use:
            waits.append(range(last_use[step.result], index))
        last_use.update(dict.fromkeys(step.sources, index))
    dropped = set()
    for wait in sorted(waits, key=len):
        if all(pressure[index] < registers for index in wait):
            dropped.add(wait.stop)
            for index in wait:
                pressure[index] += 1
    kept, comment = [], ""
    for index, step in enumerate(steps):
        comment = step.comment or comment
        if index not in dropped:
            kept.append(replace(step, comment=comment))
            comment = ""
    return kept


class _Writer:
    def __init__(self, steps: Sequence[Step], registers: Sequence[str], home: Cell) -> None:
        self._steps, self._registers, self._home = steps, registers, home
        self._chance = random.Random(0).random  # whose sequence Python never changes
        self._accesses: dict[Cell, list[int]] = defaultdict(list)
        for index, step in enumerate(steps):
            if step.cell:
                self._accesses[step.cell].append(index)

    def advance(self, drafts: Sequence[_Draft], index: int, live: set[Value]) -> list[_Draft]:
        """The cheapest drafts that are one step longer."""
        step = self._steps[index]
        drafts = [
            drafts[int(self._chance() * len(drafts))] for _ in range(DRAFTS - len(drafts))
        ] + [*drafts]
        for clearings in range(_MOST_CLEARINGS + 1):
            tries = (self._extend(draft, index, live, clearings) for draft in drafts)
            if found := [draft for draft in tries if draft]:
                least = min(draft.cycles for draft in found)
                return [draft for draft in found if draft.cycles == least]
        instruction = next(self._choices(drafts[0], step, live), None)
        if instruction is None:
            raise HazardError("no register is free")
        places = ", ".join(drafts[0].core.hazards(instruction))
        raise HazardError(f"{step.mnemonic} reveals a secret in: {places}")

    def _extend(self, draft: _Draft, index: int, live: set[Value], clearings: int) -> _Draft | None:
        """The step after so many clearing instructions, if that can be done."""
        step, longer = self._steps[index], []
        for instruction in self._choices(draft, step, live):
            candidates = self._clearings(draft, instruction, index) if clearings else []
            for before in permutations(candidates, clearings):
                if attempt := self._append(draft, (*before, instruction)):
                    longer.append(attempt)
            if longer:
                best = min(longer, key=lambda each: each.cycles)
                holder = {value: name for value, name in draft.holder.items() if value in live}
                if step.result and instruction.target:
                    holder[step.result] = instruction.target
                return replace(best, holder=holder)
        return None

    def _choices(self, draft: _Draft, step: Step, live: set[Value]) -> Iterator[Instruction]:
        """The instructions that do `step`, in a random order."""
        sources = tuple(draft.holder[source] for source in step.sources)
        if step.result is None:
            yield Instruction("str", None, step.sources[0].signal, sources, cell=step.cell)
            return
        busy = {name for value, name in draft.holder.items() if value in live}
        free = [name for name in self._registers if name not in busy]
        signal = step.result.signal
        while free:
            target = free.pop(int(self._chance() * len(free)))
            if step.mnemonic == "ldr":
                cell = step.cell or Cell(sources[0], step.amount)
                yield Instruction("ldr", target, signal, cell=cell)
                continue
            yield Instruction(step.mnemonic, target, signal, sources, step.amount)
            if step.mnemonic in ("eor", "and") and not step.amount:
                yield Instruction(step.mnemonic, target, signal, sources[::-1])

    def _clearings(self, draft: _Draft, instruction: Instruction, index: int) -> list[Instruction]:
        """Instructions on public values that may go before `instruction`."""
        read = (*instruction.sources, instruction.cell.base if instruction.cell else None)
        spare = instruction.target if instruction.target not in read else None
        idle = Instruction("orr", spare or POINTER, PUBLIC, (POINTER, POINTER))
        found = [idle]
        if instruction.rotation:
            found.append(idle._replace(rotation=1))
        if instruction.cell:
            for cell in dict.fromkeys((self._home, *self._idle_cells(draft, instruction, index))):
                found.append(Instruction("str", None, PUBLIC, (POINTER,), cell=cell))
                if spare:
                    found.append(Instruction("ldr", spare, PUBLIC, cell=cell))
        return found

    def _idle_cells(self, draft: _Draft, instruction: Instruction, index: int) -> list[Cell]:
        """Only an access to the same memory is sure to be on the same bus. These are cells there
        that nothing reads before they are written: a blank one, and the last to be written."""
        assert instruction.cell
        memories, waiting = draft.core.memories, {}
        for cell, accesses in self._accesses.items():
            coming = accesses[bisect_left(accesses, index) :]
            near = memories.get(cell.base) == memories.get(instruction.cell.base)
            if near and coming and self._steps[coming[0]].mnemonic == "str":
                waiting[cell] = coming[0]
        ordered = sorted(waiting, key=waiting.__getitem__, reverse=True)
        return [cell for cell in ordered if cell in draft.blank][:1] + ordered[:1]

    def _append(self, draft: _Draft, instructions: tuple[Instruction, ...]) -> _Draft | None:
        core, blank, cycles = draft.core, draft.blank, draft.cycles
        for instruction in instructions:
            cell, clears = instruction.cell, instruction is not instructions[-1]
            if clears and instruction.mnemonic == "ldr" and cell not in (self._home, *blank):
                return None
            if core.hazards(instruction):
                return None
            if cell and instruction.mnemonic == "str":
                blank = blank | {cell} if clears else blank - {cell}
            cycles += core.cycles(instruction)
            core = core.after(instruction)
        return _Draft(core, draft.holder, blank, cycles, instructions, draft)
