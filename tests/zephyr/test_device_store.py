"""samples/masked_device's store: power cuts while it writes, and what it does with shares."""

import re
import struct

import numpy as np
import pytest

from pqlab_sim import Event, Image, Machine
from pqlab_sim.lockstep import Lockstep, Recording
from pqlab_sim.machine import HOST_ADDRESS
from support.sim.snippets import machine_for, numbers
from support.zephyr.device_sample import (
    MASKED_BYTES,
    PARTITION,
    RECORD_BYTES,
    SHARES,
    SLOTS_PER_HALF,
    masked_keys,
    public_keys,
    restart,
    run_to,
    start,
    started,
)
from support.zephyr.images import build

LOADED, MADE = ["loaded the keys", "ready"], ["made new keys", "ready"]
WORDS = RECORD_BYTES // 4
ERASE_CYCLES, PROGRAM_CYCLES = 7_372_800, 118
LR = 14


def moments(machine, erases):
    """Copies of a booting machine: all through its erase, and before, in and after many writes."""

    def during(cycles, count):
        for after in np.linspace(0, cycles, count, dtype=int):
            moment = machine.copy()
            moment.run(int(after))
            yield moment

    if erases:
        assert machine.run(50_000_000, Event.FLASH_BUSY)
        yield from during(ERASE_CYCLES // 1000, 4)
        yield from during(ERASE_CYCLES - 100, 16)
        yield from during(ERASE_CYCLES, 2)
    for word in range(WORDS):
        assert machine.run(50_000_000, Event.FLASH_BUSY)
        if word in (0, WORDS - 1):  # the serial number and the seal
            yield from during(PROGRAM_CYCLES, 12)
        elif word % 400 == 1 or word >= WORDS - 3:
            yield from during(PROGRAM_CYCLES, 2)
    assert not machine.run(1_000_000, Event.FLASH_BUSY), "the sweep has covered every write"


def survives(moment, identity):
    cut = masked_keys(moment)
    if restart(moment) != LOADED or public_keys(moment) != identity:
        return False
    assert masked_keys(moment) != cut
    assert masked_keys(moment) in moment.read(PARTITION, 256 << 10), "the next write is whole"
    return True


@pytest.mark.parametrize("boots", [1, 2 * SLOTS_PER_HALF], ids=["append", "erase"])
def test_the_keys_survive_a_power_cut_at_any_moment(boots):
    machine = started(build("device-sample").elf, boots)
    identity = public_keys(machine)
    machine.reset()
    results = [survives(moment, identity) for moment in moments(machine, erases=boots > 1)]
    assert len(results) >= 40 and all(results)


def test_a_first_boot_that_is_cut_short_begins_again():
    machine = Machine(Image(build("device-sample").elf))
    results = [restart(moment) for moment in moments(machine, erases=True)]
    before_the_seal, in_it = results[:-12], results[-12:]
    assert all(result == MADE for result in before_the_seal)
    assert all(result in (MADE, LOADED) for result in in_it) and in_it[-1] == LOADED


def test_the_keys_survive_cuts_in_a_row_that_use_up_the_slots():
    machine = started(build("device-sample").elf)
    identity = public_keys(machine)
    for _ in range(2 * SLOTS_PER_HALF + 2):
        machine.reset()
        for _ in range(3):
            assert machine.run(50_000_000, Event.FLASH_BUSY)
    assert survives(machine, identity)


def test_control_keys_are_lost_if_the_next_slot_shares_their_sector():
    """Half a sector lower, the erase before a write takes the last record, as with one slot."""
    machine = Machine(Image(build("device-sample").elf))
    area = next(s for s in machine.image.symbols if s.name.startswith("global_fixed_partition"))
    assert machine.read(area.address + 4, 8) == struct.pack("<II", 0xC0000, 256 << 10)
    machine.write_flash(area.address + 4, struct.pack("<I", 0xB0000))
    start(machine)
    identity = public_keys(machine)
    for _ in range(SLOTS_PER_HALF - 1):
        restart(machine)
    assert survives(machine.copy(), identity), "it works while the power holds"
    machine.reset()
    assert not all(survives(moment, identity) for moment in moments(machine, erases=True))


def largest_t(places, traces):
    """Saves and loads shares, which lie at `places`, of all zeros and of all ones."""
    machine = run_to(Machine(Image(build("device-sample").elf)), "store_load_next")
    save, load = (machine.image.function(f"store_{n}").address | 1 for n in ("save", "load_next"))
    both = f"push {{r0, lr}}; ldr r3, ={save}; blx r3; pop {{r0, lr}}; ldr r3, ={load}; bx r3"
    machine.write_flash(PARTITION - 64, machine_for(both).read("f", 64))
    machine.native.set_register(LR, HOST_ADDRESS | 1)
    machine.native.jump(PARTITION - 64)
    keys = (machine.image.symbol("keys").address, MASKED_BYTES)
    lockstep = Lockstep(machine, [keys], [], is_call=True, recording=Recording(model="strict"))

    rng = np.random.default_rng(0)
    lockstep.survey(0, numbers(1), rng.integers(0, 256, (1, MASKED_BYTES), np.uint8))
    means, variances = [], []
    for secret in (0x00, 0xFF):
        inputs = np.zeros((traces, MASKED_BYTES), np.uint8)
        inputs[:, places[0]] = rng.integers(0, 256, (traces, len(places[0])), np.uint8)
        inputs[:, places[1]] = inputs[:, places[0]] ^ secret
        sums = lockstep.new_sums()
        lockstep.run(0, numbers(traces), inputs, sums, lanes=1)
        mean, square = sums.T / traces
        means.append(mean)
        variances.append(square - mean**2)
    t = np.abs(means[0] - means[1]) / np.sqrt(sum(variances) / (traces - 1) + 1e-9)
    return t.max()


# By chance, one of ten million samples passes this in under one run of 10,000.
THRESHOLD = 7.5


def test_shares_do_not_meet_as_they_are_saved_and_loaded():
    assert largest_t(SHARES, traces=100) < THRESHOLD


def test_control_shares_in_neighbouring_words_meet():
    words = np.arange(MASKED_BYTES).reshape(-1, 2, 4)
    assert largest_t([words[:, 0].ravel(), words[:, 1].ravel()], traces=24) > 1000


def shares_in_registers_at_an_interrupt(machine):
    """Ask for an interrupt now, and count the words of shares that it finds."""
    machine.write_peripheral(0xE000ED04, 1 << 26)
    run_to(machine, "sys_clock_isr")
    keys = np.frombuffer(masked_keys(machine), np.uint8)
    stored = np.frombuffer(machine.read(PARTITION + 4, MASKED_BYTES), np.uint8)
    words = {word for each in (keys, stored) for word in each[np.r_[*SHARES]].view("<u4").tolist()}
    return len((words - {0, 2**32 - 1}) & {machine.native.register(n) for n in range(13)})


@pytest.mark.parametrize("locks", [True, False], ids=["as it is", "control without the lock"])
def test_no_interrupt_finds_a_share_in_a_register(locks):
    machine = started(build("device-sample").elf)
    if not locks:
        for name in ("store_save", "store_load_next"):
            function = machine.image.function(name)
            code = machine.read(name, function.size)
            code, count = re.subn(rb"[\x80-\x8c]\xf3\x12\x88", b"\xaf\xf3\x00\x80", code)
            assert count == 1, "MSR BASEPRI_MAX becomes a NOP"
            machine.write_flash(function.address, code)
    machine.reset()
    for _ in range(10):
        assert machine.run(50_000_000, Event.FLASH_BUSY)
    assert (shares_in_registers_at_an_interrupt(machine) == 0) == locks
