"""The TRNG driver, masks off, and failing closed, on the simulated M4."""

import pytest

from pqlab_capture.device import StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.firmware import build_firmware
from pqlab_sim import Image, Machine
from support.server.exchanges import assert_works, random_inputs
from support.server.rng_failures import RNG_FAILURES

SRAM = 0x2000_0000
FREE_RAM = 0x2001_F000
ALL_BITS = 0xFFFF_FFFF


@pytest.fixture
def keccak(target):
    """Runs the masked permutation on fixed shares."""
    operation = target.device.find("keccak", "f1600", True)
    return lambda **options: target.device.run(operation, random_inputs(operation), **options)


def recombined(result):
    return bytes(a ^ b for a, b in zip(*result.outputs.values(), strict=True))


def test_masks_off_changes_the_shares_and_nothing_else(keccak):
    on, again, off, off_again = keccak(), keccak(), keccak(masks=False), keccak(masks=False)
    assert on.outputs != again.outputs
    assert off.outputs == off_again.outputs
    assert recombined(on) == recombined(again) == recombined(off)
    assert (on.cycles, on.random_bytes) == (off.cycles, off.random_bytes)
    assert on.random_bytes == 200


def test_masks_off_leaves_coins_random(target):
    keygen = target.device.find("lightsaber", "keygen")
    first, second = (target.device.run(keygen, {}, trng_coins=True, masks=False) for _ in range(2))
    assert first.outputs["pk"] != second.outputs["pk"]
    assert first.random_bytes == 96


@pytest.mark.parametrize("kind", RNG_FAILURES)
@pytest.mark.parametrize("after", [0, 1, 20, 51])
@pytest.mark.parametrize("masks", [True, False])
def test_a_failing_rng_fails_closed_and_recovers(target, keccak, kind, after, masks):
    expected = recombined(keccak())
    target.machine.fail_rng(kind, after=after)
    status, text = RNG_FAILURES[kind]
    with pytest.raises(StatusError, match=text) as caught:
        keccak(masks=masks)
    assert caught.value.status == status
    operation = target.device.find("keccak", "f1600", True)
    assert {target.device.read(operation, f"output.{share}") for share in "01"} == {bytes(200)}
    assert_works(target.device)  # needs no random words
    target.machine.fail_rng(None)
    assert recombined(keccak()) == expected


def test_no_key_comes_of_a_failing_rng(target):
    keygen = target.device.find("saber", "keygen")
    target.machine.fail_rng("stuck", after=20)
    with pytest.raises(StatusError, match="health checks"):
        target.device.run(keygen, {}, trng_coins=True)
    assert not any(target.device.read(keygen, "sk"))


@pytest.mark.parametrize("after", [1, 2, 3, 20, 52])
def test_one_repeated_word_is_no_alarm_and_does_not_move_the_window(target, keccak, after):
    expected, steady = recombined(keccak()), target.machine.window
    target.machine.fail_rng("repeat", after=after)
    assert (recombined(keccak()), target.machine.window) == (expected, steady)


def test_an_error_flagged_with_the_last_word_fails_the_run(target, keccak):
    """A run discards 3 words, and this one then uses 50."""
    target.machine.fail_rng("seed", after=54)
    keccak()
    target.machine.fail_rng("seed", after=53)
    with pytest.raises(StatusError) as caught:
        keccak()
    assert caught.value.status == Status.RANDOM_FLAGGED


def test_the_wait_covers_51_clocks_and_a_later_word_is_an_error(target, keccak):
    keccak()
    steady = target.machine.window
    target.machine.rng_jitter(51 - 42)
    for _ in range(10):
        keccak()
        assert target.machine.window == steady
    target.machine.rng_jitter(56 - 42)
    with pytest.raises(StatusError) as caught:
        keccak()
    assert caught.value.status == Status.RANDOM_LATE


@pytest.mark.slow
def test_the_wait_is_no_shorter_on_a_scopes_clock():
    machine = Machine(Image(build_firmware(external_clock_hz=7_372_800)), hse_hz=7_372_800)
    machine.run(1_000_000)
    machine.rng_jitter(51 - 42)
    machine.call("port_random_restart")
    assert machine.clock_hz == 7_372_800
    assert machine.call("port_random", FREE_RAM, 1024, ALL_BITS).value == 0


@pytest.fixture
def draw(target):
    """Calls the driver itself, with the same words each time."""
    machine = target.machine

    def call(length, offset=0):
        machine.call("port_random_restart")
        machine.seed_rng(5)
        machine.write(FREE_RAM, bytes(1024))
        result = machine.call("port_random", FREE_RAM + offset, length, ALL_BITS)
        assert result.value == 0
        return machine.read(FREE_RAM, 1024), result.cycles

    return call


def test_any_length_and_alignment(draw):
    stream = draw(16)[0][:16]
    assert len(set(stream)) > 8
    for offset in range(4):
        for length in range(16):
            discarded = 8 if length <= 4 else 4 if length <= 8 else 0
            expected = bytes(offset) + stream[discarded:][:length]
            assert draw(length, offset)[0] == expected.ljust(1024, b"\0")


def test_the_simulated_rng_repeats_one_word_on_request(target, draw):
    target.machine.fail_rng("repeat", after=2)
    words = memoryview(draw(20)[0][:20]).cast("I").tolist()
    assert words[1] == words[2]
    assert len(set(words)) == 4


@pytest.mark.parametrize("length", [1, 4, 5, 8, 9, 12])
def test_even_a_short_draw_sees_a_stuck_rng(target, draw, length):
    draw(length)
    target.machine.fail_rng("stuck")
    assert target.machine.call("port_random", FREE_RAM, length, ALL_BITS).value == 1


@pytest.mark.parametrize("length", [4, 8])
def test_a_short_draw_waits_as_long_as_any(target, draw, length):
    draw(length)
    target.machine.rng_jitter(51 - 42)
    for _ in range(100):
        assert target.machine.call("port_random", FREE_RAM, length, ALL_BITS).value == 0


def test_a_word_takes_little_more_than_the_rng_needs(draw):
    assert 21 < (draw(800)[1] - draw(400)[1]) / 100 <= 28


def test_no_word_stays_in_a_register_or_in_memory(target, draw):
    machine = target.machine
    drawn = draw(64)[0]
    left = machine.read(SRAM, FREE_RAM - SRAM)
    left += b"".join(machine.native.register(n).to_bytes(4, "little") for n in range(15))
    assert not [offset for offset in range(0, 64, 4) if drawn[offset : offset + 4] in left]
