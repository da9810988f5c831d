"""Chooses registers for a masked program and writes it so that no two shares meet.

The writer knows the last value on every path of the core, and in every register and cell. Each new
value must be independent of the secrets jointly with the one it follows. Where the program's order
does not see to that, the writer puts a public value in between.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from codegen.asm import Assembly, at
from codegen.masked_program import Cell, Program, Step, Value
from codegen.masked_signals import PUBLIC, Signal, may_meet

# A path of the core, a register or a cell.
Place = str | Cell
Rule = Callable[[Signal, Signal], bool]

_ALU_PATHS = ("operand A", "operand B", "result bus", "write-back bus")
_LOAD_PATHS = ("load bus", "data bus", "write-back bus")
# The store bus always follows operand C here, since nothing else drives C.
_STORE_PATHS = ("store bus", "data bus")


class HazardError(Exception):
    """Two shares would meet, and clearing cannot part them."""


def emit(
    asm: Assembly,
    program: Program,
    registers: Sequence[str],
    pointer: str,
    home: Cell,
    rule: Rule = may_meet,
) -> None:
    """Write `program`, so that only signals that `rule` allows meet.

    All paths and `registers` must hold public values at the start. The register `pointer` and the
    cell `home` must hold the same public value, which is what clears the paths.
    """
    steps = _without_reloads(program.steps, len(registers))
    writer = _Writer(asm, registers, pointer, home, rule)
    writer.last.update({cell: word.value.signal for cell, word in program.inputs.items()})
    for step, live in zip(steps, _live_after(steps), strict=True):
        writer.write(step, live)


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


def _drives(step: Step) -> dict[Place, Signal]:
    """What a step puts on each path and cell."""
    sources = [source.signal for source in step.sources]
    if step.result is None:
        assert step.cell
        return dict.fromkeys((*_STORE_PATHS, step.cell), sources[0])
    result = step.result.signal
    if step.mnemonic == "ldr":
        return dict.fromkeys(_LOAD_PATHS, result)
    signals = [*sources, result, result]
    return dict(zip(_ALU_PATHS[-len(signals) :], signals, strict=True))


class _Writer:
    def __init__(
        self, asm: Assembly, registers: Sequence[str], pointer: str, home: Cell, rule: Rule
    ) -> None:
        self._may_meet = rule
        self.last: dict[Place, Signal] = {}
        self._asm = asm
        self._registers = registers
        self._pointer = pointer
        self._home = home
        self._holder: dict[Value, str] = {}

    def write(self, step: Step, live: set[Value]) -> None:
        if step.comment:
            self._asm.comment(step.comment)
        drives = _drives(step)
        operands = [self._holder[source] for source in step.sources]
        dying = [name for value, name in self._holder.items() if value not in live]
        self._holder = {value: name for value, name in self._holder.items() if value in live}
        if step.result:
            target = self._choose_target(step.result.signal, dying, operands)
            self._holder[step.result] = target
            drives[target] = step.result.signal
            operands.insert(0, target)
        if step.result and step.mnemonic != "ldr":
            self._part_operands(step)
        self._clear_paths(drives)
        if hazards := self._hazards(drives):
            raise HazardError(f"{step.mnemonic} reveals a secret in {hazards[0]}")
        self.last.update(drives)
        self._write_instruction(step, operands)

    def _hazards(self, drives: dict[Place, Signal]) -> list[Place]:
        return [
            place
            for place, signal in drives.items()
            if not self._may_meet(self.last.get(place, PUBLIC), signal)
        ]

    def _choose_target(self, signal: Signal, dying: list[str], operands: list[str]) -> str:
        """A register whose old value may meet `signal`, the youngest dying operand's first."""
        busy = set(self._holder.values())
        free = [name for name in (*dying[::-1], *self._registers) if name not in busy]
        for name in free:
            if not self._hazards({name: signal}):
                return name
        spare = [name for name in free if name not in operands]
        if not spare:
            raise HazardError("no register is free")
        self._clear((spare[0], "result bus", "write-back bus"), "mov", spare[0], 0)
        return spare[0]

    def _part_operands(self, step: Step) -> None:
        """Operands may also meet each other, and the result before them as it is forwarded."""
        signals = [source.signal for source in step.sources]
        if not self._may_meet(signals[0], signals[-1]):
            raise HazardError(f"the operands of {step.mnemonic} reveal a secret")
        if any(self._hazards({"result bus": signal}) for signal in signals):
            self._clear(_ALU_PATHS, "orr", *[self._pointer] * 3)

    def _clear_paths(self, drives: dict[Place, Signal]) -> None:
        pointer, home = self._pointer, at(*self._home)
        if "load bus" in self._hazards(drives):
            self._clear(_LOAD_PATHS, "ldr", pointer, home)
        if set(_STORE_PATHS) & set(self._hazards(drives)):
            self._clear(_STORE_PATHS, "str", pointer, home)
        if set(_ALU_PATHS) & set(self._hazards(drives)):
            self._clear(_ALU_PATHS, "orr", pointer, pointer, pointer)

    def _clear(self, places: Sequence[Place], mnemonic: str, *operands: str | int) -> None:
        self._asm.comment("clear")
        self._asm(mnemonic, *operands)
        self.last.update(dict.fromkeys(places, PUBLIC))

    def _write_instruction(self, step: Step, operands: list[str]) -> None:
        if step.cell:
            self._asm(step.mnemonic, operands[0], at(*step.cell))
        elif step.mnemonic == "ldr":
            self._asm("ldr", operands[0], at(operands[1], step.amount))
        elif step.mnemonic == "ror":
            self._asm("ror", *operands, step.amount)
        else:
            self._asm(step.mnemonic, *operands, *([f"ror #{step.amount}"] if step.amount else []))
