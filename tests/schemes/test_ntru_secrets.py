"""Neither the time taken nor what is left in the stack or FPU depends on a secret.

test_m4_secrets.py has the controls.
"""

from functools import partial

import pytest

from support.library.calls import Tape
from support.library.ntru_calls import SETS
from support.library.residue import observe

pytestmark = pytest.mark.parametrize("kem", SETS, ids=str)
SLOW = [("m4", "-O3"), ("m4", "-Os"), ("m3", "-O2"), ("m3", "-Os")]


@pytest.fixture(
    params=[("m4", "-O2"), *(pytest.param(build, marks=pytest.mark.slow) for build in SLOW)],
    ids="".join,
)
def core(request):
    cpu, level = request.param
    return request.getfixturevalue(f"{cpu}_for")("speed", level)


def test_keygen(core, kem, rng):
    operations = [partial(kem.keygen, core, kem.keygen_tape(rng)) for _ in range(2)]
    assert len(observe(core, operations)) == 1


def test_encaps(core, kem, rng):
    pk, size = rng.bytes(kem.pk_bytes), kem.encaps_draw
    tapes = [Tape(coins) for coins in (bytes(size), rng.bytes(size))]
    assert len(observe(core, [partial(kem.encaps, core, pk, tape) for tape in tapes])) == 1


def test_decaps_that_accepts_and_that_rejects_and_the_key_check(core, kem, rng):
    (pk, sk), (_, other) = (kem.reference_keys(rng) for _ in range(2))
    ct = kem.reference.encaps(pk, rng.bytes(kem.encaps_draw))[0]
    assert len(observe(core, [partial(kem.decaps, core, key, ct) for key in (sk, other)])) == 1
    check = partial(core.call, "pqlab_kem_check_secret_key", kem.symbol)
    assert len(observe(core, [partial(check, key, len(key)) for key in (sk, other)])) == 1
