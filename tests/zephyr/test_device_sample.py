"""samples/masked_device: its answers, its clock, and its keys from one boot to the next."""

import re
import signal
import subprocess
import sys
import zlib

import numpy as np
import pytest

from pqlab_sim import Event, Image, Machine
from support.paths import ROOT
from support.zephyr.device_sample import (
    HALF,
    KEM_BYTES,
    MASKED_BYTES,
    PARTITION,
    SHARES,
    SLOTS_PER_HALF,
    Port,
    masked_keys,
    peer_function,
    public_keys,
    restart,
    run_to,
    slot_address,
    start,
    started,
)
from support.zephyr.images import build

LOADED = ["loaded the keys", "ready"]
DAMAGED = "a stored copy of the keys is damaged"
REPORT = r"uptime (\d+) ms; the 10 ms loop has run (\d+) times, at most (\d+) us apart"
LONGEST_HOLD = 10_000


@pytest.fixture
def elf():
    return build("device-sample").elf


def exchange(machine, keys=None):
    port = Port(machine)
    return peer_function("exchange")(port, *(keys or peer_function("read_public_keys")(port)))


def test_a_peer_gets_the_same_session_key_before_and_after_a_reset(elf):
    machine = started(elf)
    keys = peer_function("read_public_keys")(Port(machine))
    for _ in range(2):
        session_key = exchange(machine, keys)
        shares = np.frombuffer(machine.read("session_key", 64), np.uint8).reshape(2, 32)
        assert bytes(shares[0] ^ shares[1]) == session_key
        assert session_key not in machine.read(0x2000_0000, 128 << 10)
        assert restart(machine) == LOADED


def test_control_the_peer_refuses_other_keys(elf):
    machine, other = started(elf), Machine(Image(elf), seed=1)
    start(other)
    ours, theirs = (peer_function("read_public_keys")(Port(each)) for each in (machine, other))
    with pytest.raises(ValueError, match="another session key"):
        exchange(machine, (theirs[0], ours[1]))
    with pytest.raises(ValueError, match="signature is not valid"):
        exchange(machine, (ours[0], theirs[1]))


def test_bad_requests_get_an_error_and_do_no_harm(elf):
    machine = started(elf)
    for digits in ("00", "0" * 2175, "0" * 2177, "0" * 5000, "g" * 2176):
        assert Port(machine).ask(f"exchange {digits}") == "error: a ciphertext is 2176 hex digits"
    assert Port(machine).ask("\r\nhello").startswith("error: say keys")
    machine.fail_rng("seed", after=500)
    with pytest.raises(ValueError, match="status 2"):
        exchange(machine)
    machine.fail_rng(None)
    exchange(machine)


def clock(machine):
    """Simulated milliseconds, and then the device's uptime, turns and longest gap."""
    machine.uart_write(b"time\n")
    assert machine.run(10_000_000, Event.TRANSMITTED)
    now = 1000 * machine.cycles / machine.clock_hz
    return np.array([now, *map(int, re.search(REPORT, Port(machine).readline().decode()).groups())])


@pytest.mark.parametrize("name", ["device-sample", "device-sample-168"])
def test_the_clock_and_the_loop_keep_time_through_exchanges(name):
    machine = started(build(name).elf)
    before = clock(machine)
    for _ in range(2):
        exchange(machine)
    after = clock(machine)
    simulated, uptime, turns, _ = after - before
    assert uptime == pytest.approx(simulated, abs=2, rel=0.001)
    assert turns == pytest.approx(simulated / 10, abs=1, rel=0.002)
    assert 10_000 <= after[3] <= 10_000 + 1e6 * LONGEST_HOLD / machine.clock_hz


def test_control_the_clock_and_the_loop_lose_time_in_a_stall(elf):
    """An erase while the loop runs, which is what the sample avoids."""
    machine = started(elf)
    before = clock(machine)
    for key in (0x45670123, 0xCDEF89AB):
        machine.write_peripheral(0x40023C04, key)
    machine.write_peripheral(0x40023C10, 0x10202 | 11 << 3)
    machine.run(8_000_000)
    simulated, uptime, turns, _ = clock(machine) - before
    assert simulated - uptime > 950 and simulated / 10 - turns > 95


def test_an_erase_costs_the_clock_time_only_if_it_outlasts_the_system_timer():
    """SysTick counts 2.3 s at 7.37 MHz, and 0.1 s at 168 MHz. The first boot erases for 1 s."""

    def lost(name):
        machine = run_to(Machine(Image(build(name).elf)), "sys_clock_driver_init")
        began = 1000 * machine.cycles / machine.clock_hz
        start(machine)
        now, uptime, _, _ = clock(machine)
        assert now - began > 1000
        return now - began - uptime

    assert lost("device-sample") == pytest.approx(0, abs=2)
    assert 800 < lost("device-sample-168") < 1000


def test_each_boot_stores_new_shares_before_it_is_ready_and_every_tenth_erases(elf):
    machine = started(elf)
    identity, seen, erases = public_keys(machine), [], []
    for boot in range(2 * SLOTS_PER_HALF + 2):
        keys = masked_keys(machine)
        assert machine.read(slot_address(boot % (2 * SLOTS_PER_HALF)) + 4, MASKED_BYTES) == keys
        seen.append(np.frombuffer(keys, np.uint8))
        for earlier in seen[:-1]:
            assert all((earlier[share] == seen[-1][share]).mean() < 0.02 for share in SHARES)
        half = PARTITION + boot // SLOTS_PER_HALF % 2 * HALF
        erases += [boot] * (machine.read(half + slot_address(1) - PARTITION, 4) == b"\xff" * 4)
        assert restart(machine) == LOADED
        assert public_keys(machine) == identity
    assert erases == [0, 10, 20]
    exchange(machine)


def flip(machine, slot, offset):
    at = slot_address(slot) + 4 + offset
    machine.write_flash(at, bytes([machine.read(at, 1)[0] ^ 1]))


@pytest.mark.parametrize("offset", [0, 2368, KEM_BYTES + 32, MASKED_BYTES + 2000])
def test_an_older_record_stands_in_for_a_damaged_one(elf, offset):
    machine = started(elf, boots=2)
    identity = public_keys(machine)
    flip(machine, 1, offset)
    assert restart(machine) == [DAMAGED, *LOADED]
    assert restart(machine) == LOADED
    assert public_keys(machine) == identity


@pytest.mark.parametrize("offset", [2400, KEM_BYTES + 5000], ids=["ml-kem", "ml-dsa"])
def test_damage_under_a_right_checksum_is_found_in_the_shares_and_nothing_is_replaced(elf, offset):
    machine = started(elf)
    flip(machine, 0, offset)
    keys_bytes = MASKED_BYTES + len(public_keys(machine))
    crc = zlib.crc32(machine.read(PARTITION + 4, keys_bytes))
    machine.write_flash(PARTITION + 4 + keys_bytes, crc.to_bytes(4, "little"))
    stored = machine.read(PARTITION, 2 * HALF)
    assert restart(machine) == [DAMAGED, "cannot start: error -77"]
    assert masked_keys(machine) != stored[4 : 4 + MASKED_BYTES], "it got past the checksum"
    assert machine.read(PARTITION, 2 * HALF) == stored


@pytest.mark.parametrize("failure", ["rng", "flash"])
def test_it_does_not_start_without_storing_new_shares(elf, failure):
    machine = started(elf)
    stored = machine.read(PARTITION, 2 * HALF)
    machine.fail_rng("seed", after=100) if failure == "rng" else machine.protect_sectors([10])
    assert restart(machine) == ["cannot start: error -5"]
    assert machine.read(PARTITION, 2 * HALF) == stored


def test_the_readmes_commands_meet_the_same_device_twice(elf, tmp_path):
    def visit(seed):
        simulator = [sys.executable, "-m", "pqlab", "sim", elf, "--pty", "--seed", seed]
        with subprocess.Popen(
            [*simulator, "--flash", tmp_path / "flash.bin"], stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                port = re.search(r"/dev/[\w/]+", process.stderr.readline())[0]
                peer = [sys.executable, ROOT / "samples/masked_device/peer.py", port]
                return subprocess.run(peer, capture_output=True, text=True, check=True).stdout
            finally:
                process.send_signal(signal.SIGINT)

    first, second = (visit(seed).splitlines() for seed in "12")
    assert first[:2] == second[:2]
    assert first[1] == "the signature is valid, and the session keys match"
    assert re.fullmatch(REPORT, first[2])
