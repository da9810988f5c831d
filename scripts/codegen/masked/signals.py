"""What a word of a masked computation means, and whether two words may meet.

A group is a set of up to five secret bits, each shared with a uniform mask of its own. A signal is
one bit of a word, as a truth table over the secrets and masks of its group. All bits of a word have
the same table, each over variables of its own, so the answers hold however a word is rotated.

Signals of different groups are taken to be independent: whoever names the groups must see to that.

>>> x0, x1, y0 = share("g", 0, 0), share("g", 0, 1), share("g", 1, 0)
>>> may_meet(x0, y0), may_meet(x0, x1), may_meet(x0 & y0, x1)
(True, False, False)
"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cache

VARIABLES = 5
# Row `secrets * _MASKINGS + masks` of a table is bit number that of an integer.
_MASKINGS = 1 << VARIABLES
_ROWS = _MASKINGS * _MASKINGS


@dataclass(frozen=True, eq=False)
class Signal:
    group: Hashable
    table: int

    def __xor__(self, other: "Signal") -> "Signal":
        return Signal(self._group_with(other), self.table ^ other.table)

    def __and__(self, other: "Signal") -> "Signal":
        return Signal(self._group_with(other), self.table & other.table)

    def __or__(self, other: "Signal") -> "Signal":
        return Signal(self._group_with(other), self.table | other.table)

    def __invert__(self) -> "Signal":
        return Signal(self.group, self.table ^ ((1 << _ROWS) - 1))

    def _group_with(self, other: "Signal") -> Hashable:
        if self.group != other.group:
            raise ValueError(f"a result of groups {self.group} and {other.group} needs a name")
        return self.group


PUBLIC = Signal(None, 0)


def share(group: Hashable, variable: int, index: int) -> Signal:
    """Share `index` of a group's secret number `variable`. Share 1 is the mask."""
    mask = column(variable)
    return Signal(group, mask if index else mask ^ column(VARIABLES + variable))


def may_meet(first: Signal, second: Signal) -> bool:
    """Whether the joint distribution of two signals is the same for all values of the secrets."""
    if first.group != second.group:
        return _balanced(first.table) and _balanced(second.table)
    return all(map(_balanced, (first.table, second.table, first.table & second.table)))


@cache
def column(bit: int) -> int:
    """The table of one bit of the row's number."""
    return sum(1 << row for row in range(_ROWS) if row >> bit & 1)


@cache
def _balanced(table: int) -> bool:
    """Whether as many maskings give a 1 for every value of the secrets."""
    blocks = (table >> start & ((1 << _MASKINGS) - 1) for start in range(0, _ROWS, _MASKINGS))
    return len({block.bit_count() for block in blocks}) == 1
