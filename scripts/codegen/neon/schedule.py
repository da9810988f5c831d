"""Orders straight-line Neon code for the pipes of a Cortex-A72, and gives it registers.

Only one of the two vector pipes multiplies, and a product holds it for two cycles. So the products
of several butterflies and layers follow each other without a gap, and each sum comes late enough
to go down the other pipe.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

FIRST_FREE = 6  # registers below this one are for values that name their own
_WIDEST_WINDOW = 48


class Pipe(Enum):
    """The cycles that an instruction holds the pipe, and those to allow for its result."""

    MULTIPLY = (2, 8)
    SIMPLE = (1, 3)
    LOAD = (2, 6)
    STORE = (4, 1)


@dataclass(eq=False)
class Value:
    """A vector that is assigned once. `bound` limits the size of its lanes."""

    bound: int = 0
    register: int | None = None


@dataclass(frozen=True, eq=False)
class Step:
    """An instruction, whose text has {} for the register of each result and then each source.

    Attributes:
        accumulates: The result takes the register of the first source, which the text leaves out.
        run: Values that need consecutive registers.
        pointer: Steps that move the same pointer stay in order.
    """

    pipe: Pipe
    text: str
    results: Sequence[Value]
    sources: Sequence[Value] = ()
    accumulates: bool = False
    run: Sequence[Value] = ()
    pointer: str | None = None


class _OutOfRegistersError(Exception):
    pass


def _order(steps: Sequence[Step], window: int) -> list[Step]:
    """In each cycle, every idle pipe takes the first ready step among the next `window`."""
    waiting, ordered = list(steps), []
    ready = {value: float("inf") for step in steps for value in step.results}
    idle = dict.fromkeys(Pipe, 0)
    cycle = 0
    while waiting:
        held: set[str] = set()
        for step in waiting[:window]:
            has_sources = all(ready.get(value, 0) <= cycle for value in step.sources)
            if has_sources and idle[step.pipe] <= cycle and step.pointer not in held:
                busy, latency = step.pipe.value
                idle[step.pipe] = cycle + busy
                ready |= dict.fromkeys(step.results, cycle + latency)
                waiting.remove(step)
                ordered.append(step)
            elif step.pointer:
                held.add(step.pointer)
        cycle += 1
    return ordered


def _allocate(steps: Sequence[Step]) -> list[str]:
    """Single values fill the registers from below, and runs from above."""
    uses = Counter(value for step in steps for value in step.sources)
    runs = {value: step.run for step in steps for value in step.run}
    place = {
        v: v.register for s in steps for v in (*s.results, *s.sources) if v.register is not None
    }
    free = set(range(FIRST_FREE, 32))
    lines = []
    for step in steps:
        uses.subtract(step.sources)
        sources = step.sources[step.accumulates :]
        if step.accumulates:
            assert not uses[step.sources[0]] and step.results[0] not in runs
            place[step.results[0]] = place[step.sources[0]]
        free |= {place[value] for value in sources if not uses[value] and value.register is None}
        for result in step.results:
            if result not in place:
                run = runs.get(result, [result])
                starts = [n for n in free if free.issuperset(range(n, n + len(run)))]
                if not starts:
                    raise _OutOfRegistersError
                place |= {v: n for n, v in enumerate(run, (max if run[1:] else min)(starts))}
                free -= {place[value] for value in run}
        lines.append(step.text.format(*(place[value] for value in (*step.results, *sources))))
    return lines


def schedule(steps: Sequence[Step]) -> list[str]:
    """The instructions, interleaved as far as the registers allow."""
    for window in range(_WIDEST_WINDOW, 0, -1):
        try:
            return _allocate(_order(steps, window))
        except _OutOfRegistersError:
            continue
    raise ValueError("the steps need more than 32 registers")
