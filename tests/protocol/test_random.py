"""The TRNG driver, masks off, and failing closed, on the simulated M4."""

import pytest

from pqlab_capture.device import StatusError
from pqlab_capture.protocol import Status
from protocol.exchanges import assert_works, random_inputs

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


@pytest.mark.parametrize("kind", ["seed", "clock", "stuck"])
@pytest.mark.parametrize("after", [0, 1, 20, 50])
@pytest.mark.parametrize("masks", [True, False])
def test_a_failing_rng_fails_closed_and_recovers(target, keccak, kind, after, masks):
    expected = recombined(keccak())
    target.machine.fail_rng(kind, after=after)
    with pytest.raises(StatusError, match="health checks") as caught:
        keccak(masks=masks)
    assert caught.value.status == Status.RANDOM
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


def test_jitter_does_not_move_the_window_and_a_late_word_is_an_error(target, keccak):
    keccak()
    steady = target.machine.window
    target.machine.rng_jitter(6)
    for _ in range(10):
        keccak()
        assert target.machine.window == steady
    target.machine.rng_jitter(40)
    with pytest.raises(StatusError, match="health checks"):
        keccak()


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
        for length in range(10):
            assert draw(length, offset)[0] == (bytes(offset) + stream[:length]).ljust(1024, b"\0")


def test_a_word_takes_little_more_than_the_rng_needs(draw):
    assert 20 < (draw(800)[1] - draw(400)[1]) / 100 <= 25


def test_no_word_stays_in_a_register_or_on_the_stack(target, draw):
    machine = target.machine
    drawn = draw(64)[0]
    stack_top = machine.image.symbol("stack_top").address
    left = machine.read(stack_top - 256, 256)
    left += b"".join(machine.native.register(n).to_bytes(4, "little") for n in range(15))
    assert not [offset for offset in range(0, 64, 4) if drawn[offset : offset + 4] in left]
