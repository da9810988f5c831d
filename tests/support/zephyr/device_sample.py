"""samples/masked_device in the simulator."""

import runpy

import numpy as np

from pqlab_sim import Event, Image, Machine
from support.paths import ROOT

PC = 15
PARTITION, HALF = 0x080C_0000, 128 << 10
# `struct keys`, and `struct record` around it.
KEM_BYTES, SIG_BYTES, PUBLIC_BYTES = 3584, 5472, 1184 + 1952
MASKED_BYTES = KEM_BYTES + SIG_BYTES
RECORD_BYTES = 4 + MASKED_BYTES + PUBLIC_BYTES + 8
SLOTS_PER_HALF = HALF // RECORD_BYTES
# Where share 0 and share 1 of ML-KEM's s and z, and ML-DSA's K and s, lie in the keys.
SHARES = [
    np.r_[0:1152, 2368:2400, KEM_BYTES + np.r_[32:64, 128:1536]],
    np.r_[2400:KEM_BYTES, KEM_BYTES + 4032 : MASKED_BYTES],
]


def peer_function(name):
    return runpy.run_path(ROOT / "samples/masked_device/peer.py")[name]


def slot_address(slot):
    return PARTITION + slot // SLOTS_PER_HALF * HALF + slot % SLOTS_PER_HALF * RECORD_BYTES


class Port:
    """The machine's UART, with as much of a serial port as the sample's peer uses."""

    def __init__(self, machine):
        self.machine = machine

    def write(self, data):
        self.machine.uart_write(data)

    def readline(self):
        line = b""
        while not line.endswith(b"\n"):
            assert self.machine.run(600_000_000, Event.TRANSMITTED), self.machine.whereabouts()
            line += self.machine.uart_read()
        return line

    def ask(self, request):
        self.write(request.encode() + b"\n")
        return self.readline().decode().strip()


def start(machine):
    """Run until the device is ready or gives up. Return what it says after Zephyr's banner."""
    lines = []
    while not lines or not lines[-1].startswith(("ready", "cannot start")):
        lines.append(Port(machine).readline().decode().strip())
    return [line for line in lines if "Booting Zephyr" not in line]


def restart(machine):
    """Cut the power: only the flash keeps its contents."""
    machine.reset()
    machine.write(0x2000_0000, bytes(128 << 10))
    machine.uart_read()
    return start(machine)


def started(elf, boots=1):
    machine = Machine(Image(elf))
    assert start(machine) == ["made new keys", "ready"]
    for _ in range(boots - 1):
        assert restart(machine) == ["loaded the keys", "ready"]
    return machine


def run_to(machine, function):
    address = machine.image.function(function).address
    for _ in range(5_000_000):
        if machine.native.register(PC) == address:
            return machine
        machine.run(1)
    raise AssertionError(f"{function} is not reached")


def masked_keys(machine):
    return machine.read("keys", MASKED_BYTES)


def public_keys(machine):
    return machine.read(f"keys+{MASKED_BYTES}", PUBLIC_BYTES)
