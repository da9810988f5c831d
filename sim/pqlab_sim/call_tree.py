"""Shares out the modelled cycles of a call among the functions that it runs."""

from collections import Counter
from dataclasses import dataclass, field

from pqlab_sim.image import Symbol
from pqlab_sim.machine import HOST_ADDRESS
from pqlab_sim.stepping import Stepper


@dataclass
class CallTree:
    """Totals by function, over every call that `follow` has seen.

    Attributes:
        own: Cycles in a function's own instructions, those inlined into it included.
        inclusive: Cycles from its entry to its return. A tail call counts as a call.
    """

    calls: Counter[Symbol] = field(default_factory=Counter)
    own: Counter[Symbol] = field(default_factory=Counter)
    inclusive: Counter[Symbol] = field(default_factory=Counter)

    def follow(self, stepper: Stepper, caller: Symbol | None) -> int:
        """From a function's first instruction, run until `caller` resumes; return the cycles.

        None stands for the host, after `Machine.enter`.
        """
        machine = stepper.machine
        start = machine.cycles
        active: list[Symbol] = []
        while stepper.pc != HOST_ADDRESS and (function := stepper.function) != caller:
            if stepper.pc == function.address or function not in active:
                active.append(function)
                self.calls[function] += 1
            while active[-1] != function:
                active.pop()
            before = machine.cycles
            stepper.leave()
            spent = machine.cycles - before
            self.own[function] += spent
            for outer in set(active):
                self.inclusive[outer] += spent
        return machine.cycles - start
