"""Masked Saber on hostile public keys, and against its limits."""

import numpy as np
import pytest

from support.library import shares
from support.library.calls import Tape
from support.library.masked_calls import Masked
from support.library.saber_calls import SETS
from support.library.shares import boolean_value
from support.oracles.polynomials import pack

# Decapsulation of the Saber set: modelled cycles with the tests' source of masks, and stack bytes.
LIMITS = {"speed": (1_500_000, 16_000), "stack": (2_200_000, 8_400)}


@pytest.mark.parametrize("coefficient", [0, 511, 512])
def test_a_hostile_public_key_gives_the_unmasked_answer(target, saber, rng, coefficient):
    shares.start_masks(target)
    pk = pack(np.full(256, coefficient), 10) * saber.rank + rng.bytes(32)
    coins = rng.bytes(32)
    ct, secret = Masked(saber, target, rng).encaps(pk, coins)
    assert (ct, boolean_value(secret)) == saber.encaps(target, pk, Tape(coins))


def test_decapsulation_keeps_its_limits(m4, rng):
    shares.start_masks(m4)
    kem = Masked(next(saber for saber in SETS if saber.name == "saber"), m4, rng)
    _, key = kem.keygen(rng.bytes(96))
    cycles, stack = LIMITS[m4.profile]
    assert len(m4.stack_after(lambda: kem.decaps(key, rng.bytes(kem.kem.ct_bytes)))) <= stack
    assert m4.cycles <= cycles
