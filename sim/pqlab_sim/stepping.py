"""Follows a running machine from function to function."""

import bisect
from collections.abc import Iterator
from contextlib import contextmanager

from pqlab_sim import memory_map
from pqlab_sim.errors import FaultError
from pqlab_sim.image import Symbol
from pqlab_sim.machine import HOST_ADDRESS, MAX_CYCLES, Call, Event, Machine, located_faults

_SP, _LR, _PC = 13, 14, 15
_FPU_REGISTERS = range(16, 48)
_PAINT = bytes.fromhex("e396acc5")
_PAINTED_BYTES = 8192
_STEPS_PER_LOOK = 100_000  # at the cycle count, for an endless loop


class Stepper:
    """Moves `machine` on, for at most `max_cycles`. Stepping costs the code no modelled cycle."""

    def __init__(self, machine: Machine, max_cycles: int = 10 * MAX_CYCLES) -> None:
        self.machine = machine
        self._max_cycles = max_cycles
        self._deadline = machine.cycles + max_cycles
        self._functions = machine.image.functions
        self._starts = [function.address for function in self._functions]
        self._ends = [
            function.address + function.size if function.size else following
            for function, following in zip(
                self._functions, [*self._starts[1:], memory_map.FLASH.stop], strict=True
            )
        ]

    @property
    def pc(self) -> int:
        """The address of the next instruction."""
        return self.machine.native.register(_PC)

    @property
    def function(self) -> Symbol:
        """The function that holds the next instruction."""
        return self._functions[self._index()]

    def _index(self) -> int:
        pc = self.pc
        index = bisect.bisect_right(self._starts, pc) - 1
        if index < 0 or pc >= self._ends[index]:
            raise FaultError(
                f"no function of {self.machine.image.path} holds {pc:#010x}; "
                "link it with its symbols"
            )
        return index

    def leave(self) -> None:
        """Run until the core is in another function: a callee or a caller."""
        index = self._index()
        start, end = self._starts[index], self._ends[index]
        native = self.machine.native
        step, register = native.step, native.register
        with located_faults(self.machine.image):
            while native.cycles < self._deadline:
                for _ in range(_STEPS_PER_LOOK):
                    step()
                    if not start <= register(_PC) < end:
                        return
        raise self.machine.endless_loop(self._max_cycles)

    def finish_call(self, instead: Symbol | None = None) -> Call:
        """At a function's first instruction, run it at full speed to its return.

        With `instead`, that function gets the call and its arguments.
        """
        machine, native = self.machine, self.machine.native
        caller = native.register(_LR)
        cycles, instructions = machine.cycles, machine.instructions
        native.set_register(_LR, HOST_ADDRESS | 1)
        native.jump(instead.address if instead else self.pc)
        if not machine.run(max(self._deadline - cycles, 1), Event.RETURNED):
            raise machine.endless_loop(self._max_cycles)
        native.jump(caller)
        return Call(
            native.register(0), machine.cycles - cycles, machine.instructions - instructions
        )

    def finish_call_on_painted_stack(self, most: int = _PAINTED_BYTES) -> tuple[Call, int]:
        """Like `finish_call`, and also give the bytes of stack that it wrote, up to `most`.

        It overwrites that much below the stack pointer, so the stack must reach that far or start
        where its RAM does.
        """
        top = self.machine.native.register(_SP)
        ram = memory_map.CCM if top - 1 in memory_map.CCM else memory_map.SRAM
        size = min(most, top - ram.start)
        self.machine.write(top - size, _PAINT * (size // 4))
        call = self.finish_call()
        stack = self.machine.read(top - size, size)
        lowest = next((i for i in range(0, size, 4) if stack[i : i + 4] != _PAINT), size)
        return call, size - lowest

    @contextmanager
    def undone(self) -> Iterator[None]:
        """Put RAM and the registers back afterwards. Time and the peripherals go on."""
        machine, native = self.machine, self.machine.native
        memories = [
            (ram.start, machine.read(ram.start, len(ram)))
            for ram in memory_map.ram_of(machine.image.core)
        ]
        registers = {number: native.register(number) for number in (*range(_PC), *_FPU_REGISTERS)}
        pc = self.pc
        yield
        for address, data in memories:
            machine.write(address, data)
        for number, value in registers.items():
            native.set_register(number, value)
        native.jump(pc)
