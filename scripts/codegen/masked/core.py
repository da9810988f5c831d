"""What an instruction drives in the core, after `strict` in docs/reference/leakage-models.md.

`Core` knows the last signal on every path, port and bus, and in every register. A new signal is a
hazard unless a rule lets it meet the one that it follows.

The core reaches each memory over one of two buses, and a generator cannot know which. So an access
follows the last one to its own memory, and any later one to another memory may be on its bus too.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from codegen.common.asm import Assembly, at
from codegen.masked.program import Cell
from codegen.masked.signals import PUBLIC, Signal

Rule = Callable[[Signal, Signal], bool]
# The memories that were accessed, each with its last signal; the latest comes first.
History = tuple[tuple[str, Signal], ...]


class Instruction(NamedTuple):
    """A 32-bit instruction. It leaves `signal` in `target`, or else stores its source to `cell`."""

    mnemonic: str
    target: str | None
    signal: Signal
    sources: tuple[str, ...] = ()
    rotation: int = 0
    cell: Cell | None = None

    def fields(self) -> tuple[str | None, str, str]:
        """The registers that bits 19:16, 3:0 and 15:12 name, whatever those bits mean."""
        if self.cell:
            return self.cell.base, _named(self.cell.offset % 16), self.target or self.sources[0]
        first = self.sources[0] if len(self.sources) == 2 else None
        return first, self.sources[-1] if self.sources else "r0", _named(self.rotation // 4)

    def read_port(self) -> str | None:
        """The register that the second read port reads: a load's is the one that it overwrites."""
        if self.mnemonic == "ldr":
            return self.target
        return self.sources[-1] if self.sources else None

    def write(self, asm: Assembly) -> None:
        operands: list[str | int] = [*filter(None, [self.target]), *self.sources]
        if self.cell:
            operands.append(at(*self.cell))
        elif self.mnemonic in ("mov", "ror"):
            operands.append(self.rotation)
        elif self.rotation and self.mnemonic == "orr":
            operands.append("lsr #32")  # a clearing: it drives the shifter, and adds no bit
        elif self.rotation:
            operands.append(f"ror #{self.rotation}")
        asm(self.mnemonic, *operands)


def _named(number: int) -> str:
    return {13: "sp", 14: "lr"}.get(number, f"r{number}")


@dataclass(frozen=True)
class Core:
    """`memories` gives the memory that each base register points into. A load through any other
    register reads a public table. What `held` does not list is public."""

    may_meet: Rule
    memories: Mapping[str, str]
    held: Mapping[str, Signal]
    buses: Mapping[str, History]
    previous: Instruction | None = None

    def hazards(self, instruction: Instruction) -> list[str]:
        """Where `instruction` would reveal a secret."""
        held, may_meet = self.held, self.may_meet
        found = [
            place
            for place, signal in self._drives(instruction).items()
            if not may_meet(held.get(place, PUBLIC), signal)
        ]
        operands = [held.get(source, PUBLIC) for source in instruction.sources]
        if not all(may_meet(held.get("write-back bus", PUBLIC), each) for each in operands):
            found.append("forwarding")
        if len(operands) == 2 and not may_meet(*operands):
            found.append("operands")
        # Straight behind a load of its data, a store would show what the register held before.
        before = self.previous
        if (
            not instruction.target
            and before
            and before.cell
            and before.target in instruction.sources
        ):
            found.append("read port")
        memory, latches = self._access(instruction)
        for latch in latches:
            for where, signal in self.buses.get(latch, ()):
                if not may_meet(signal, instruction.signal):
                    found.append(latch)
                if where == memory:
                    break
        return found

    def after(self, instruction: Instruction) -> "Core":
        buses = dict(self.buses)
        memory, latches = self._access(instruction)
        for latch in latches:
            others = (entry for entry in buses.get(latch, ()) if entry[0] != memory)
            buses[latch] = ((memory, instruction.signal), *others)
        held = {**self.held, **self._drives(instruction)}
        return replace(self, held=held, buses=buses, previous=instruction)

    def cycles(self, instruction: Instruction) -> int:
        """By rules 1 to 5 of docs/reference/cycle-model.md."""
        if not instruction.cell:
            return 1
        before = self.previous.mnemonic if self.previous else None
        waits = self.previous is not None and self.previous.target == instruction.cell.base
        loads = instruction.mnemonic == "ldr"
        if before == "ldr":
            return loads + waits
        return 1 + loads + (loads if before == "str" else waits)

    def _drives(self, instruction: Instruction) -> dict[str, Signal]:
        """Path C follows the stores, and the path behind the shifter follows path B."""
        held = self.held
        drives = {
            port: held.get(register, PUBLIC)
            for port, register in zip(
                ("port 1", "port 2", "port 3"), instruction.fields(), strict=True
            )
            if register
        }
        if read := instruction.read_port():
            drives["read port"] = held.get(read, PUBLIC)
        if instruction.target is None:
            drives["path C"] = instruction.signal
            return drives
        drives[instruction.target] = drives["write-back bus"] = instruction.signal
        if not instruction.cell:
            drives["result bus"] = instruction.signal
            for path, source in zip(("path B", "path A"), instruction.sources[::-1], strict=False):
                drives[path] = held.get(source, PUBLIC)
            if instruction.rotation:
                drives["shifter"] = drives["path B"]
        return drives

    def _access(self, instruction: Instruction) -> tuple[str, tuple[str, ...]]:
        """The memory that `instruction` reaches, and the latches of its bus that it drives."""
        if not instruction.cell or instruction.cell.base not in self.memories:
            return "", ()
        latch = "load bus" if instruction.target else "store bus"
        return self.memories[instruction.cell.base], (latch, "data bus")
