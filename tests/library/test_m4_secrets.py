"""On the Cortex-M4, neither the time taken nor the stack left behind depends on a secret."""

from functools import partial

import numpy as np

from library.saber_calls import ERROR_KEY, ERROR_RANDOM, Tape


def observe(m4, operations):
    """The distinct pairs of cycles and dead stack that the operations give."""
    return {(m4.stack_after(operation), m4.cycles) for operation in operations}


def test_control_a_copy_left_on_the_stack_is_seen(m4, rng):
    operations = [partial(m4.call, "support_leave_residue", rng.bytes(4)) for _ in range(2)]
    assert len(observe(m4, operations)) == 2


def test_control_a_comparison_that_stops_early_is_seen(m4):
    operations = [partial(m4.call, "pqlab_kem_find", name) for name in (b"saxxx\0", b"sabex\0")]
    assert len({cycles for _, cycles in observe(m4, operations)}) == 2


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
    operations = [
        partial(saber.decaps, m4, sk, ct),
        partial(saber.decaps, m4, bytes(size) + sk[size:-32] + rng.bytes(32), ct),
        partial(saber.decaps, m4, rng.bytes(size) + sk[size:], ct, ERROR_KEY),
    ]
    assert len(observe(m4, operations)) == 1


def test_masked_inner_product(m4, saber, rng):
    ct, outs = rng.bytes(saber.ct_bytes), np.zeros((2, 256), np.uint16)
    call = partial(m4.call, "pqlab_masked_saber_inner_product", saber.symbol, *outs)
    size = 416 * saber.rank
    operations = [partial(call, rng.bytes(size), rng.bytes(size), ct) for _ in range(3)]
    assert len(observe(m4, operations)) == 1
