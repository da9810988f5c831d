"""A goal that the user states for a function of their own."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.campaign.simulated.function_subject import Function, find_array
from pqlab_capture.checks.faults.caller import drawn
from pqlab_capture.checks.faults.case import UNCHANGED, WRONG, Case, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.subject import run_fault_free
from pqlab_capture.errors import InputError
from pqlab_sim import Image, Machine

Predicate = Callable[[int, Mapping[str, bytes]], object]
"""Gets r0 and each output by its name, and is true if that is dangerous."""


@dataclass(frozen=True, kw_only=True)
class Rules:
    """Arrays are "SYMBOL" or "SYMBOL:BYTES". Values of r0 are unsigned."""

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
    value: int = 0
    outputs: Sequence[bytes] = ()

    def __call__(self, value: int, outputs: Sequence[bytes]) -> Verdict:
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


def _sized(machine: Machine, text: str, data: bytes) -> tuple[int, int]:
    """The array that is to hold `data`."""
    known = ":" in text or machine.image.symbol(text).size
    name, address, size = find_array(machine, text if known else f"{text}:{len(data)}")
    if size != len(data):
        raise InputError(
            f"{text!r} has {size} bytes, but its value has {len(data)}; "
            "give that many" + (f", or write {name}:{len(data)}" if 0 < len(data) < size else "")
        )
    return address, size


def own_goal(
    image: Image,
    function: Function,
    inputs: Mapping[str, bytes],
    rules: Rules,
    seed: int,
    max_cycles: int,
) -> Goal:
    """The function's secret, shared and random arrays get random bytes."""
    if not str(rules):
        raise InputError(
            "there is no goal; give --must-not-return, --must-not-equal or --must-not-change"
        )
    machine = Machine(image, boot=False)
    memory = [(_sized(machine, text, data)[0], data) for text, data in inputs.items()]
    for text in (*function.secret, *function.shared, *function.random):
        name, address, size = find_array(machine, text)
        memory.append((address, drawn(seed, name, size)))
    for (start, data), (following, _) in itertools.pairwise(sorted(memory)):
        if following < start + len(data):
            raise InputError(f"two of the arrays overlap at {following:#010x}; name each once")
    outputs = {t: find_array(machine, t)[1:] for t in (*rules.outputs, *rules.must_not_change)}
    outputs |= {text: _sized(machine, text, data) for text, data in rules.must_not_equal.items()}
    judge = _Judge(rules, list(outputs))
    case = Case(
        name="call",
        description=f"One call of {function.name}.",
        function=function.name,
        arguments=list(function.arguments),
        memory=memory,
        outputs=outputs,
        judge=judge,
    )
    call, results = run_fault_free(image, case, max_cycles)
    if call.value in rules.detected:
        raise InputError(
            f"{function.name} returns {call.value:#x} without any fault, so that cannot mean that "
            "one was detected; correct --detected"
        )
    return Goal(
        str(rules), [replace(case, judge=replace(judge, value=call.value, outputs=results))]
    )
