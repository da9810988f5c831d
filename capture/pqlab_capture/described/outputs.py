"""Checks a function's outputs, which catches a description that does not match the code."""

import operator
import runpy
import sys
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqlab_capture.described.derived import require_nothing_derived
from pqlab_capture.described.description import Reference, under
from pqlab_capture.described.placing import Placed
from pqlab_capture.described.program import Contents, Program, joined, read_array, seeded
from pqlab_capture.described.statement import layout_of
from pqlab_capture.errors import InputError

RETURNED = "return"
"""Among the expected outputs: the function's return value."""

_MASKINGS = 3  # of each set of inputs
_CYCLES = 4_000_000  # for all calls, as far as these limits allow:
_FEWEST_INPUTS, _MOST_INPUTS = 3, 24


def _failure(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"


def _load(text: str) -> Reference:
    path, _, name = text.rpartition(":")
    if not path or not name.isidentifier():
        raise InputError(f"{text!r} names no function; write FILE.py:FUNCTION")
    folder = str(Path(path).resolve().parent)
    sys.path.insert(0, folder)  # as for any script, so that it can import the files beside it
    try:
        function: Reference | None = runpy.run_path(path).get(name)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} does not run: {_failure(error)}") from None
    finally:
        sys.path.remove(folder)
    if not callable(function):
        raise InputError(f"{path} has no function {name!r}")
    return function


@dataclass(frozen=True)
class Expectation:
    """A user's function, from plain bytes to plain bytes."""

    function: Reference
    inputs: Sequence[Placed]
    outputs: Sequence[Placed]

    @classmethod
    def of(cls, program: Program) -> "Expectation | None":
        """None if the description has no `expect`."""
        if (expect := program.description.expect) is None:
            return None
        with under("expect"):
            function = _load(expect) if isinstance(expect, str) else expect
        return cls(function, [e for e in program.inputs if e.kind != "random"], program.outputs)

    def __call__(self, values: Mapping[str, bytes]) -> dict[str, bytes]:
        with under("expect"):
            try:
                results = self.function({e.name: e.for_python(values[e.name]) for e in self.inputs})
            except (Exception, SystemExit) as error:
                raise InputError(f"it fails with {_failure(error)}") from None
            if not isinstance(results, Mapping) or not results:
                raise InputError(f"it must return a dict of outputs by name, not {results!r:.60}")
            return {name: self._encoded(name, result) for name, result in results.items()}

    def _encoded(self, name: str, result: Any) -> bytes:
        placed = next((each for each in self.outputs if each.name == name), None)
        if placed is None and name != RETURNED:
            raise InputError(f"it returns {name!r}, which is no output; describe that under output")
        try:
            if placed is None:
                return (operator.index(result) % 2**32).to_bytes(4, "little")
            if isinstance(result, bytes | bytearray):
                if len(result) == placed.slot.size:
                    return placed.elements.reduced(bytes(result))
            elif len(numbers := list(map(operator.index, result))) == placed.count:
                return placed.elements.encode(numbers)
        except TypeError:
            pass
        wanted = f"{placed.slot.size} bytes or {placed.count} integers" if placed else "an integer"
        raise InputError(f"its {name!r} must be {wanted}, not {result!r:.60}")


class _Check:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._expectation = Expectation.of(program)
        self.calls = self.cycles = 0
        self.expected: set[str] = set()

    def results(self, first: Contents, label: str | None = None) -> dict[str, bytes]:
        """The plain outputs for these inputs, which other masks must give too.

        `label` names the call if it returns a wrong status.
        """
        program, values = self._program, self._program.plain(first)
        results = self._call(first, label)
        expected = self._expectation(values) if self._expectation else {}
        self.expected |= expected.keys()
        names = [each.name for each in program.outputs] + [RETURNED] * (RETURNED in expected)
        for _ in range(_MASKINGS - 1):
            masked = program.draw(seeded(program.seed, "masks", self.calls), values)
            other = self._call(masked, label)
            for name in names:
                if other[name] != results[name]:
                    raise self._error(name, results, other, "changes with the masks alone")
        for name in expected:
            if expected[name] != results[name]:
                raise self._error(name, results, expected, "is not what expect gives")
        return {name: results[name] for name in names}

    def _call(self, contents: Contents, label: str | None) -> dict[str, bytes]:
        program = self._program
        run = program.run(contents, self.calls)
        self.calls, self.cycles = self.calls + 1, self.cycles + run.cycles
        plain = program.plain(contents)
        others = [repr(name) for name, value in program.fixed.items() if plain[name] != value]
        with under(label or (f"call, with a random {' and '.join(others)}" if others else "call")):
            program.require_return(program.call, run.value)
        results = {e.name: joined(e, read_array(run.machine, e)) for e in program.outputs}
        return {RETURNED: run.value.to_bytes(4, "little")} | results

    def _error(
        self, name: str, got: Mapping[str, bytes], other: Mapping[str, bytes], cause: str
    ) -> InputError:
        program = self._program
        placed = [each for each in program.outputs if each.name == name]
        numbers = (
            placed[0].elements.numbers if placed else lambda r0: [int.from_bytes(r0, "little")]
        )
        pairs = enumerate(zip(numbers(got[name]), numbers(other[name]), strict=True))
        index, (ours, theirs) = next(each for each in pairs if each[1][0] != each[1][1])
        shared = [each for each in program.inputs if each.kind == "shared"]
        assumed = "; ".join(f"{each.name!r} as {layout_of(each)}" for each in shared + placed)
        return InputError(
            f"{f'output.{name}: element {index}' if placed else 'the return value'} {cause} "
            f"({ours} against {theirs}), so the description does not match {program.call.function}"
            ", or the code is wrong" + (f". Check {assumed}" if assumed else "")
        )


def check_outputs(program: Program, fixed_class: Mapping[str, bytes] | None = None) -> str | None:
    """Raise InputError unless the outputs are as described. Returns what was checked, in words.

    The first inputs differ in their secrets alone, which shows whether the outputs can tell.
    `fixed_class` has the plain inputs of a trace of a campaign's fixed class.
    """
    description = program.description
    require_nothing_derived(program)
    if not (program.outputs or description.expect or program.call.returns is not None):
        if description.buffers or description.setup:  # for the errors that a call can give
            program.run(program.draw(seeded(program.seed, "inputs"), program.fixed))
        return None
    check, secrets = _Check(program), [each for each in program.inputs if each.is_secret]
    first = program.draw(seeded(program.seed, "inputs"), program.fixed)
    seen = [check.results(first)]
    if description.setup:  # the code's own shares, which a wrong layout would join to another value
        seen.append(
            check.results(first | {e.name: read_array(program.machine, e) for e in secrets})
        )
    count = min(max(_CYCLES * len(seen) // check.cycles, _FEWEST_INPUTS), _MOST_INPUTS)
    for number in range(len(seen), count):
        drawn = program.draw(seeded(program.seed, "inputs", number), program.constants)
        if number % 2 or number < _FEWEST_INPUTS:
            seen.append(check.results(first | {each.name: drawn[each.name] for each in secrets}))
        else:
            check.results(drawn)
    if fixed_class and any(fixed_class[e.name] != program.fixed.get(e.name) for e in secrets):
        names = " and ".join(repr(each.name) for each in secrets)
        drawn = program.draw(seeded(program.seed, "fixed class"), fixed_class)
        check.results(drawn, f"call, with the fixed class's {names}")
    facts = [f"{', '.join(map(repr, sorted(check.expected)))} as expected"] * bool(check.expected)
    if others := [repr(each.name) for each in program.outputs if each.name not in check.expected]:
        facts.append(f"{', '.join(others)} independent of the masks")
    facts += [f"it returns {program.call.returns}"] * (program.call.returns is not None)
    text = f"{'; '.join(facts)}, in {check.calls} calls beforehand"
    if secrets and all(each == seen[0] for each in seen):
        text += ". No secret changed them, so they do not confirm its layout"
    return text
