"""Orders straight-line Neon code, and then gives it registers. It never spills."""

from collections import Counter
from collections.abc import Hashable, Sequence

from codegen.neon.steps import MULTIPLY, STORE, Step, issue

FIRST_FREE = 6  # registers below this one are for values that name their own
_WIDEST_WINDOW = 48
_PIPES = 4
# A sum waits longer than it must, so that it goes down the pipe that does not multiply. A store
# here may take four vectors.
_CAUTIOUS = {MULTIPLY: MULTIPLY._replace(latency=8), STORE: STORE._replace(busy=4)}


class _OutOfRegistersError(Exception):
    pass


def _order(steps: Sequence[Step], window: int) -> list[Step]:
    """In each cycle, every idle pipe takes the first ready step among the next `window`."""
    timings = [_CAUTIOUS.get(step.timing, step.timing) for step in steps]
    followers: list[dict[int, int]] = [{} for _ in steps]
    last: dict[Hashable, int] = {}  # the step that made a value, or last moved a pointer
    for index, step in enumerate(steps):
        if step.pointer and step.pointer in last:
            followers[last[step.pointer]][index] = 0
        for maker in (last[value] for value in step.sources if value in last):
            followers[maker][index] = timings[maker].latency
        last |= dict.fromkeys((*step.results, step.pointer), index)
    return [
        steps[index] for index in issue(timings, followers, lambda left, _: left[:window], _PIPES)
    ]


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
        lines.append(step.line(*(place[value] for value in (*step.results, *sources))))
    return lines


def schedule(steps: Sequence[Step]) -> list[str]:
    """The instructions, interleaved as far as the registers allow."""
    for window in range(_WIDEST_WINDOW, 0, -1):
        try:
            return _allocate(_order(steps, window))
        except _OutOfRegistersError:
            continue
    raise ValueError("the steps need more than 32 registers")
