"""Register allocation for straight-line code, with FPU registers as spill space.

A move to or from the FPU takes one cycle wherever it stands, whereas a load is cheap only in a
group of loads. Values are assigned once and have names such as ``v12``.
"""

from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from codegen.asm import Assembly


@dataclass(frozen=True)
class Step:
    """``mnemonic result, sources..., tail``, where the tail is a shift, number or address."""

    mnemonic: str
    result: str | None
    sources: tuple[str, ...] = ()
    tail: str | int | None = None


class Program:
    """A list of steps under construction."""

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def compute(self, mnemonic: str, *sources: str, tail: str | int | None = None) -> str:
        result = f"v{len(self.steps)}"
        self.steps.append(Step(mnemonic, result, sources, tail))
        return result

    def store(self, source: str, address: str) -> None:
        self.steps.append(Step("str", None, (source,), address))


class Allocator:
    """Writes a program with real registers. `inputs` are values that start in FPU registers."""

    def __init__(
        self, asm: Assembly, core: Sequence[str], fpu: Sequence[str], inputs: Mapping[str, str]
    ) -> None:
        self._asm = asm
        self._free_core = list(core)
        self._free_fpu = list(fpu)
        self._core: dict[str, str] = {}
        self._fpu = dict(inputs)
        self._uses: defaultdict[str, deque[int]] = defaultdict(deque)

    def write(self, program: Program) -> None:
        steps = program.steps
        for index, step in enumerate(steps):
            for source in step.sources:
                self._uses[source].append(index)
        for index, step in enumerate(steps):
            if step.mnemonic == "ldr":
                self._make_room_for_loads(steps, index)
            operands: list[str | int] = [self._fetch(source, step) for source in step.sources]
            for source in step.sources:
                self._release(source)
            if step.result is not None:
                assert self._uses[step.result], f"{step} is dead code"
                operands.insert(0, self._claim(step.result, keep=()))
            if step.tail is not None:
                operands.append(step.tail)
            self._asm(step.mnemonic, *operands)

    def _make_room_for_loads(self, steps: Sequence[Step], start: int) -> None:
        """Spill ahead of a group of loads, since a spill inside it would split it."""
        end = start
        while steps[end].mnemonic == "ldr":
            end += 1
        while len(self._free_core) < end - start:
            self._evict(keep=steps[end].sources)

    def _fetch(self, value: str, step: Step) -> str:
        if value not in self._core:
            self._asm("vmov", self._claim(value, keep=step.sources), self._fpu[value])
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
        value = max(candidates, key=lambda candidate: self._uses[candidate][0])
        register = self._core.pop(value)
        if value not in self._fpu:
            self._fpu[value] = self._free_fpu.pop(0)
            self._asm("vmov", self._fpu[value], register)
        self._free_core.append(register)
