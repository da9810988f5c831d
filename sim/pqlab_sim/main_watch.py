"""Notices when a booted image's `main` returns."""

from contextlib import suppress

from pqlab_sim.errors import FaultError
from pqlab_sim.machine import HOST_ADDRESS, Call, Event, Machine

_R0, _LR, _PC = 0, 14, 15
_START_UP_CYCLES = 2_000_000  # in which it looks for the call of main
_QUIET_CYCLES = 1_000_000
_MOST_LAST_BYTES = 1 << 16


class MainWatch:
    """Runs a machine that has just been reset. Its `main` gets the host as its return address.

    Zephyr's `main` is one thread among others, so there its return ends nothing.

    Attributes:
        returned: Once it has: its result, and the cycles and instructions since power-on.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine, image = machine, machine.image
        mains = [each.address for each in image.symbols if each.name == "main" and each.is_code]
        self._is_zephyr = image.constant("CONFIG_MAIN_STACK_SIZE") is not None
        self._main = mains[-1] if mains and not self._is_zephyr else None
        self.returned: Call | None = None
        self._restart()

    def _restart(self) -> None:
        machine = self._machine
        self._caller: int | None = None
        self._look_until = 0 if self._main is None else machine.cycles + _START_UP_CYCLES
        if not self._is_zephyr:  # main may be the reset handler, or inlined in it
            machine.native.set_register(_LR, HOST_ADDRESS | 1)

    def run(self, cycles: int) -> None:
        """For so long, or until the return."""
        machine, native = self._machine, self._machine.native
        end = machine.cycles + cycles
        try:
            while machine.cycles < end:
                if machine.cycles < self._look_until and native.register(_PC) == self._main:
                    self._caller, self._look_until = native.register(_LR), 0
                    native.set_register(_LR, HOST_ADDRESS | 1)
                looking = machine.cycles < self._look_until
                if machine.run(1 if looking else end - machine.cycles, Event.RESET):
                    self._restart()
        except FaultError:
            if native.register(_PC) != HOST_ADDRESS:
                raise
            self.returned = Call(native.register(_R0), machine.cycles, machine.instructions)
            self._run_out()

    def _run_out(self) -> None:
        """Let the start-up code send what is left, as `exit` does. It may stop in any way."""
        machine = self._machine
        if self._caller is not None:
            with suppress(FaultError):
                machine.native.jump(self._caller)
                for _ in range(_MOST_LAST_BYTES):
                    if not machine.run(_QUIET_CYCLES, Event.TRANSMITTED | Event.RETURNED):
                        break
