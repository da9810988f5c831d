"""A goal that the user states for a function of their own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.checks.faults.case import UNCHANGED, WRONG, Case, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.subject import run_fault_free
from pqlab_capture.described.description import Description
from pqlab_capture.described.placing import Placed
from pqlab_capture.described.program import Program, joined, require_apart, seeded
from pqlab_capture.errors import InputError
from pqlab_capture.slots import regions
from pqlab_sim import Image, Machine

Predicate = Callable[[int, Mapping[str, bytes]], object]
"""Gets r0 and each output by its name, and is true if that is dangerous."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Arrays are "SYMBOL" or "SYMBOL:BYTES", or described outputs. Values of r0 are unsigned."""

    must_not_return: Sequence[int]
    must_not_equal: Mapping[str, bytes]
    must_not_change: Sequence[str]
    predicate: Predicate | None
    outputs: Sequence[str]
    detected: Sequence[int]

    def __str__(self) -> str:
        rules = [f"it returns {value:#x}" for value in self.must_not_return]
        rules += [f"{name} equals {data.hex()}" for name, data in self.must_not_equal.items()]
        rules += [f"{name} differs from the fault-free result" for name in self.must_not_change]
        return ", or ".join(rules + ["your Python function says so"] * bool(self.predicate))


@dataclass(frozen=True)
class _Judge:
    rules: Rules
    names: Sequence[str]
    described: Mapping[str, Placed]
    value: int = 0
    outputs: Sequence[bytes] = ()

    def plain(self, outputs: Sequence[bytes]) -> tuple[bytes, ...]:
        """With the shares of each described output joined, so that other masks are no change."""
        return tuple(
            _plain(self.described[name], data) if name in self.described else data
            for name, data in zip(self.names, outputs, strict=True)
        )

    def __call__(self, value: int, outputs: Sequence[bytes]) -> Verdict:
        outputs = self.plain(outputs)
        rules, named = self.rules, dict(zip(self.names, outputs, strict=True))
        if value in rules.must_not_return:
            return dangerous(f"it returns {value:#x}")
        for name, data in rules.must_not_equal.items():
            if named[name] == data:
                return dangerous(f"{name} has the forbidden value")
        if rules.predicate and rules.predicate(value, named):
            return dangerous("the goal is met")
        if (value, tuple(outputs)) == (self.value, self.outputs):
            return UNCHANGED
        reported = value in rules.detected
        for name in rules.must_not_change:
            wiped = reported and not any(named[name])
            if named[name] != self.outputs[self.names.index(name)] and not wiped:
                return dangerous(f"{name} is different")
        return Verdict(Outcome.DETECTED, f"it returns {value:#x}") if reported else WRONG


def _extent(placed: Placed) -> tuple[int, int]:
    """The address and size of the bytes that hold all its shares."""
    addresses = placed.slot.addresses
    return min(addresses), max(addresses) + placed.slot.span - min(addresses)


def _plain(placed: Placed, extent: bytes) -> bytes:
    start = min(placed.slot.addresses)
    pieces = (extent[at - start : at - start + size] for at, size in regions([placed.slot]))
    return joined(placed, b"".join(pieces))


def _require_size(text: str, size: int, data: bytes) -> None:
    if size != len(data):
        shorter = f", or write {text.partition(':')[0]}:{len(data)}" * (0 < len(data) < size)
        raise InputError(
            f"{text!r} has {size} bytes, but its value has {len(data)}; give that many{shorter}"
        )


def _sized(program: Program, text: str, data: bytes) -> tuple[int, int]:
    """The array that is to hold `data`."""
    address, size = program.memory.region(text, len(data))
    _require_size(text, size, data)
    return address, size


def _chip(description: Description, seed: int, max_cycles: int, image: Image) -> Machine:
    return Program(description, image, seed, max_cycles).loaded({})


def with_inputs(description: Description, inputs: Mapping[str, bytes]) -> Description:
    """Those of `inputs` that name a public array become its value."""
    public = {
        name: replace(array, value=inputs[name], file=None, one_of=None)
        if name in inputs
        else array
        for name, array in description.arrays("public").items()
    }
    return replace(description, public=public)


def own_goal(program: Program, inputs: Mapping[str, bytes], rules: Rules) -> Goal:
    """Of a program that is described `with_inputs`. An input without a value gets random bytes."""
    if not str(rules):
        raise InputError(
            "there is no goal; give --must-not-return, --must-not-equal or --must-not-change"
        )
    image, function, max_cycles = program.image, program.call, program.max_cycles
    given = {each.name for each in program.inputs if each.kind == "public"}
    memory = [(_sized(program, t, data)[0], data) for t, data in inputs.items() if t not in given]
    memory += program.writes(program.draw(seeded(program.seed), program.fixed))
    require_apart([(address, len(data)) for address, data in memory])
    described = {each.name: each for each in program.outputs}
    outputs = {name: _extent(placed) for name, placed in described.items()}
    for text in (*rules.outputs, *rules.must_not_change):
        outputs[text] = outputs.get(text) or program.memory.region(text)
    for text, data in rules.must_not_equal.items():
        if text in described:
            _require_size(text, described[text].slot.size, data)
        else:
            outputs[text] = _sized(program, text, data)
    judge = _Judge(rules, list(outputs), described)
    case = Case(
        name="call",
        description=f"One call of {function.function}.",
        function=function.function,
        arguments=list(function.arguments),
        memory=memory,
        outputs=outputs,
        judge=judge,
        chip=partial(_chip, program.without_files(None), program.seed, max_cycles),
    )
    call, results = run_fault_free(image, case, max_cycles)
    if call.value in rules.detected:
        raise InputError(
            f"{function.function} returns {call.value:#x} without any fault, so that cannot "
            "mean that one was detected; correct --detected"
        )
    judge = replace(judge, value=call.value, outputs=judge.plain(results))
    return Goal(str(rules), [replace(case, judge=judge)])
