"""Register allocation for straight-line code, with FPU registers as spill space.

A move to or from the FPU takes one cycle wherever it stands, whereas a load is cheap only in a
group of loads. Values are assigned once and have names such as ``v12``.
"""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from codegen.common.asm import Assembly


@dataclass(frozen=True)
class Step:
    """``mnemonic result, sources..., tail``, where the tail is a shift, number or address."""

    mnemonic: str
    result: str | None
    sources: tuple[str, ...] = ()
    tail: str | int | None = None
    comment: str = field(default="", compare=False)


class Program:
    """A list of steps under construction."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._comment = ""

    def comment(self, text: str) -> None:
        """It rides on the next step, so no scheduler or allocator sees it."""
        self._comment = text

    def append(self, step: Step) -> None:
        self.steps.append(replace(step, comment=self._comment))
        self._comment = ""

    def compute(self, mnemonic: str, *sources: str, tail: str | int | None = None) -> str:
        result = f"v{len(self.steps)}"
        self.append(Step(mnemonic, result, sources, tail))
        return result

    def store(self, source: str, address: str) -> None:
        self.append(Step("str", None, (source,), address))


@dataclass
class Line:
    """An instruction, and the registers that are free between its reading and its writing."""

    mnemonic: str
    result: list[str]
    sources: list[str]
    tail: str | int | None
    free: set[str]
    comment: str = ""


class Allocator:
    """Writes steps with real registers. `inputs` says where values start, in either bank."""

    def __init__(
        self, asm: Assembly, core: Sequence[str], fpu: Sequence[str], inputs: Mapping[str, str]
    ) -> None:
        self._asm = asm
        self._bank = set(core)
        self._free_core = [name for name in core if name not in inputs.values()]
        self._free_fpu = [name for name in fpu if name not in inputs.values()]
        self._core = {value: name for value, name in inputs.items() if name in core}
        self._fpu = {value: name for value, name in inputs.items() if name not in core}
        self._uses: defaultdict[str, deque[int]] = defaultdict(deque)
        self._lines: list[Line] = []

    def write(
        self, program: Program, start: int = 0, outputs: Mapping[str, str] | None = None
    ) -> None:
        """Writes the steps from `start` on. `outputs` says where values must end."""
        steps, outputs = program.steps[start:], outputs or {}
        for index, step in enumerate(steps):
            for source in step.sources:
                self._uses[source].append(index)
        for value, register in outputs.items():
            self._uses[value].append(len(steps) + (register not in self._bank))
        for index, step in enumerate(steps):
            first = len(self._lines)
            if step.mnemonic == "ldr":
                self._make_room_for_loads(steps, index)
            sources = [self._fetch(source, step.sources) for source in step.sources]
            for source in step.sources:
                self._release(source)
            result = []
            if step.result is not None:
                assert self._uses[step.result], f"{step} is dead code"
                result.append(self._claim(step.result, keep=()))
            self._emit(step.mnemonic, result, sources, step.tail)
            self._lines[first].comment = step.comment
        self._deliver(outputs)
        for line in self._lines:
            if line.comment:
                self._asm.comment(line.comment)
            self._print(line)

    def _print(self, line: Line) -> None:
        tail = [] if line.tail is None else [line.tail]
        self._asm(line.mnemonic, *line.result, *line.sources, *tail)

    def _emit(
        self, mnemonic: str, result: list[str], sources: list[str], tail: str | int | None = None
    ) -> None:
        free = {*self._free_core, *self._free_fpu, *result}
        self._lines.append(Line(mnemonic, result, sources, tail, free))

    def _deliver(self, outputs: Mapping[str, str]) -> None:
        """Needs no moves within a bank: two registers trade roles from where both were free."""
        for value, wanted in outputs.items():
            if wanted not in self._bank and value in self._core:
                self._spill(value)
        for value, wanted in outputs.items():
            if wanted in self._bank:
                self._fetch(value, keep=list(outputs))
        for value, wanted in outputs.items():
            places = self._core if wanted in self._bank else self._fpu
            trade = {places[value]: wanted, wanted: places[value]}
            self._trade(trade)
            places.update({other: trade.get(name, name) for other, name in places.items()})

    def _trade(self, trade: Mapping[str, str]) -> None:
        start = max(i for i, line in enumerate(self._lines) if trade.keys() <= line.free)
        for index, line in enumerate(self._lines[start:]):
            line.result = [trade.get(name, name) for name in line.result]
            line.free = {trade.get(name, name) for name in line.free}
            if index:
                line.sources = [trade.get(name, name) for name in line.sources]

    def _make_room_for_loads(self, steps: Sequence[Step], start: int) -> None:
        """Spill ahead of a group of loads, since a spill inside it would split it."""
        end = start
        while steps[end].mnemonic == "ldr":
            end += 1
        while len(self._free_core) < end - start:
            self._evict(keep=steps[end].sources)

    def _fetch(self, value: str, keep: Sequence[str]) -> str:
        if value not in self._core:
            self._emit("vmov", [self._claim(value, keep)], [self._fpu[value]])
        return self._core[value]

    def _claim(self, value: str, keep: Sequence[str]) -> str:
        if not self._free_core:
            self._evict(keep)
        self._core[value] = self._free_core.pop(0)
        return self._core[value]

    def _release(self, value: str) -> None:
        self._uses[value].popleft()
        if not self._uses[value]:
            self._free_core.append(self._core.pop(value))
            if value in self._fpu:
                self._free_fpu.append(self._fpu.pop(value))

    def _evict(self, keep: Sequence[str]) -> None:
        """Belady's rule: evict the value that is needed last."""
        candidates = [value for value in self._core if value not in keep]
        self._spill(max(candidates, key=lambda candidate: self._uses[candidate][0]))

    def _spill(self, value: str) -> None:
        register = self._core.pop(value)
        self._free_core.append(register)
        if value not in self._fpu:
            self._fpu[value] = self._free_fpu.pop(0)
            self._emit("vmov", [self._fpu[value]], [register])
