"""Reorders straight-line code for the Cortex-M4's memory pipeline.

A run of loads costs one cycle more than its length, and a store directly after it costs nothing.
So loads move up to join a run and stores move down to end one, as far as registers are free. The
code must not load what it stores.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise

from codegen.common.allocate import Step


def is_load(step: Step) -> bool:
    return step.mnemonic.startswith("ldr")


def is_store(step: Step) -> bool:
    return step.result is None


def cycles(steps: Sequence[Step]) -> int:
    """By rules 1 to 3 of docs/reference/cycle-model.md."""
    total = len(steps)
    for before, step in pairwise(steps):
        if is_load(step) and not is_load(before):
            total += 1 + is_store(before)
        total -= is_store(step) and is_load(before)
    return total


def live_counts(steps: Sequence[Step]) -> list[int]:
    """How many values are live after each step."""
    changes = [int(not is_store(step)) for step in steps]
    last_use = {source: index for index, step in enumerate(steps) for source in step.sources}
    for index in last_use.values():
        changes[index] -= 1
    return list(accumulate(changes))


def hasten(original: Sequence[Step]) -> list[Step]:
    """Takes a step early if it is the last use of a value, so that it needs no new register."""
    uses = Counter(source for step in original for source in set(step.sources))
    waiting, steps = list(original), []
    known: set[str | None] = set()
    while waiting:
        ready = (step for step in waiting if known.issuperset(step.sources))
        step = next((s for s in ready if any(uses[v] == 1 for v in s.sources)), waiting[0])
        waiting.remove(step)
        steps.append(step)
        known.add(step.result)
        uses.subtract(set(step.sources))
    return steps


def raise_loads(original: Sequence[Step], registers: int) -> list[Step]:
    """Moves each load into the run before it, unless a store already pays for its own run."""
    steps, live = list(original), live_counts(original)
    run_end = 0
    for index, step in enumerate(original):
        if not is_load(step):
            continue
        paid = is_store(original[index + 1]) and not is_load(steps[index - 1])
        if run_end and not paid and max(live[run_end - 1 : index]) < registers:
            steps.insert(run_end, steps.pop(index))
            live[run_end : index + 1] = [count + 1 for count in live[run_end - 1 : index]]
            run_end += 1
        else:
            run_end = index + 1
    return steps


def lower_stores(original: Sequence[Step], registers: int) -> list[Step]:
    """Ends each run of loads with the nearest earlier store, and with all that would delay it."""
    steps = list(original)
    for end in range(1, len(steps)):
        if is_load(steps[end]) or not is_load(steps[end - 1]):
            continue
        for index in reversed(range(1, end)):
            if not is_store(steps[index]) or is_load(steps[index - 1]):
                continue
            if is_store(steps[end]) and not is_load(steps[index + 1]):
                break
            moved = [*steps[:index], *steps[index + 1 : end], steps[index], *steps[end:]]
            if max(live_counts(moved)[index:end]) > registers:
                break
            steps, end = moved, end - 1
    return steps


def schedule(steps: Sequence[Step], registers: int) -> list[Step]:
    """The better of giving the free registers to the loads first, or to the stores."""
    loads_first = lower_stores(raise_loads(steps, registers), registers)
    stores_first = raise_loads(lower_stores(steps, registers), registers)
    return min(loads_first, stores_first, key=cycles)
