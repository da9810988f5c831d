"""On the M4, neither the time taken nor what is left in the stack or FPU depends on a secret."""

from bisect import bisect_left
from copy import copy
from functools import partial

import numpy as np
import pytest

from pqlab_sim import Event, Machine
from support.library.calls import ERROR_KEY, ERROR_RANDOM, Tape
from support.library.residue import observe


@pytest.fixture
def m4(optimised_m4):
    return optimised_m4


def test_control_a_copy_left_on_the_stack_is_seen(m4, rng):
    operations = [partial(m4.call, "support_leave_residue", rng.bytes(4)) for _ in range(2)]
    assert len(observe(m4, operations)) == 2


def test_control_a_comparison_that_stops_early_is_seen(m4):
    operations = [partial(m4.call, "pqlab_kem_find", name) for name in (b"saxxx\0", b"sabex\0")]
    assert len({cycles for _, cycles, _ in observe(m4, operations)}) == 2


def test_keygen(m4, saber, rng):
    tapes = [Tape(coins) for coins in (bytes(96), rng.bytes(96), rng.bytes(96))]
    assert len(observe(m4, [partial(saber.keygen, m4, tape) for tape in tapes])) == 1


def test_keygen_after_randomness_fails(m4, saber, rng):
    tapes = [Tape(rng.bytes(96), failing_call=3) for _ in range(2)]
    assert len(observe(m4, [partial(saber.keygen, m4, tape, ERROR_RANDOM) for tape in tapes])) == 1


def test_encaps(m4, saber, rng):
    pk = rng.bytes(saber.pk_bytes)
    tapes = [Tape(coins) for coins in (bytes(32), rng.bytes(32), rng.bytes(32))]
    assert len(observe(m4, [partial(saber.encaps, m4, pk, tape) for tape in tapes])) == 1


def test_decaps_with_the_right_key_a_wrong_one_and_a_malformed_one(m4, saber, rng):
    pk, sk = saber.keygen(m4, Tape(rng.bytes(96)))
    ct, _ = saber.encaps(m4, pk, Tape(rng.bytes(32)))
    size = 416 * saber.rank
    sound = [sk, bytes(size) + sk[size:-32] + rng.bytes(32)]
    malformed = [rng.bytes(size) + sk[size:] for _ in range(2)]
    # The status is an output, so a saved copy of it may stay on the stack. The time may not tell.
    (accepted,) = observe(m4, [partial(saber.decaps, m4, key, ct) for key in sound])
    (refused,) = observe(m4, [partial(saber.decaps, m4, key, ct, ERROR_KEY) for key in malformed])
    assert accepted[1:] == refused[1:]


def test_masked_inner_product(m4, saber, rng):
    ct, outs = rng.bytes(saber.ct_bytes), np.zeros((2, 256), np.uint16)
    call = partial(m4.call, "pqlab_masked_saber_inner_product", saber.symbol, *outs)
    size = 416 * saber.rank
    operations = [partial(call, rng.bytes(size), rng.bytes(size), ct) for _ in range(3)]
    assert len(observe(m4, operations)) == 1


def test_share_0_is_gone_from_registers_and_stack_before_share_1_arrives(m4, saber, rng):
    ct, share0, other0, share1, other1 = (rng.bytes(416 * saber.rank) for _ in range(5))
    out0, out1, *inputs = range(0x10008000, 0x1000A800, 0x800)

    def state_at(cycle, *shares):
        """On a new machine: a run that stops half way leaves its state to the next one."""
        fresh = copy(m4)
        fresh.machine = machine = Machine(m4.image, boot=False)
        for address, data in zip(inputs, (*shares, ct), strict=True):
            machine.write(address, data)
        machine.enter("pqlab_masked_saber_inner_product", saber.symbol, out0, out1, *inputs)
        machine.run(cycle, Event.RETURNED)
        registers = [machine.native.register(number) for number in range(15)]
        return registers, machine.read(m4.STACK, m4.STACK_BYTES), fresh.fpu_registers()

    def holds_share0(cycle):
        return state_at(cycle, share0, share1) != state_at(cycle, other0, share1)

    def holds_share1(cycle):
        return state_at(cycle, share0, share1) != state_at(cycle, share0, other1)

    m4.call("pqlab_masked_saber_inner_product", saber.symbol, out0, out1, *inputs)
    cycles = range(m4.cycles * 9 // 10)  # up to a point where share 1 is still at work
    arrival = bisect_left(cycles, True, key=holds_share1)
    assert arrival in cycles
    assert holds_share0(arrival // 2)
    assert not holds_share0(arrival)
