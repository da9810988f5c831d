"""A rule for which words may meet that asks nothing of how a gate's inputs were shared.

Signals are truth tables over a gate's input shares and one fresh random bit. Two may meet if their
joint distribution over that bit depends on the inputs of one share alone. This is probe isolation
(Cassiers and Standaert's PINI), with a transition counted as one probe on both of its values.

>>> x0, y0, y1, r = given("g", 0, 0), given("g", 1, 0), given("g", 1, 1), fresh("g")
>>> isolated(x0, y0), isolated(x0, y1), isolated(y0 ^ r, y1), isolated(y0 ^ r ^ y1, r)
(True, False, True, False)
"""

from collections.abc import Hashable
from functools import cache

from codegen.masked.signals import Signal, column

INPUTS = 3
_ROWS = range(0, 2 << 2 * INPUTS, 2)  # bit 0 of a row is the fresh bit


def fresh(group: Hashable) -> Signal:
    """The random bit of a group. Each group has its own."""
    return Signal(group, column(0))


def given(group: Hashable, variable: int, index: int) -> Signal:
    """Share `index` of input number `variable`."""
    return Signal(group, column(_position(variable, index)))


def isolated(first: Signal, second: Signal) -> bool:
    """Whether two signals together need the inputs of at most one share."""
    tables = [first.table, second.table]
    if first.group == second.group:
        tables.append(first.table & second.table)
    return len(frozenset().union(*map(_shares_needed, tables))) <= 1


def _position(variable: int, index: int) -> int:
    return 1 + INPUTS * index + variable


@cache
def _shares_needed(table: int) -> frozenset[int]:
    def ones(row: int) -> int:
        return (table >> row & 3).bit_count()

    return frozenset(
        index
        for index in range(2)
        for variable in range(INPUTS)
        if any(ones(row) != ones(row ^ 1 << _position(variable, index)) for row in _ROWS)
    )
