"""On a Cortex-M0+, where the portable code spills most, it leaves no secret in the stack."""

from functools import cache, partial

import pytest

from pqlab_sim import Image
from support.library import mldsa_calls, mlkem_calls, ntru_calls, saber_calls
from support.library.builds import cortex_m_image
from support.library.calls import Tape
from support.library.targets import CortexM3

pytestmark = pytest.mark.slow(shipped=True)


class CortexM0Plus(CortexM3):
    def build(self, *recipe):
        return Image(cortex_m_image("cortex-m0plus", *recipe), "cortex-m3")


@pytest.fixture(scope="module")
def m0_for(build_folder):
    return cache(lambda profile: CortexM0Plus(build_folder, "-O2", profile))


@pytest.fixture
def m0(m0_for, profile):
    return m0_for(profile)


def assert_no_residue(m0, operations):
    first, second = map(m0.stack_after, operations)
    depths = [
        len(first) - at
        for at, pair in enumerate(zip(first, second, strict=False))
        if pair[0] != pair[1]
    ]
    assert (len(first), depths[:1], depths[-1:]) == (len(second), [], [])


def test_control_a_copy_left_on_the_stack_is_seen(m0, rng):
    with pytest.raises(AssertionError):
        assert_no_residue(
            m0, [partial(m0.call, "support_leave_residue", rng.bytes(4)) for _ in "12"]
        )


@pytest.mark.parametrize(
    ("kem", "coins", "secret"),
    [(saber_calls.SETS[1], 96, 3 * 416), (mlkem_calls.ML_KEM[1], 64, 3 * 384)],
    ids=["saber", "ml-kem-768"],
)
def test_module_kems(m0, kem, coins, secret, rng):
    assert_no_residue(m0, [partial(kem.keygen, m0, Tape(rng.bytes(coins))) for _ in "12"])
    pk, sk = kem.keygen(m0, Tape(rng.bytes(coins)))
    assert_no_residue(m0, [partial(kem.encaps, m0, pk, Tape(rng.bytes(32))) for _ in "12"])
    ct, _ = kem.encaps(m0, pk, Tape(rng.bytes(32)))
    other = bytes(secret) + sk[secret:-32] + rng.bytes(32)
    assert_no_residue(m0, [partial(kem.decaps, m0, key, ct) for key in (sk, other)])


def test_ml_dsa(m0, rng):
    dsa = mldsa_calls.ML_DSA[0]
    assert_no_residue(m0, [partial(dsa.keygen, m0, rng.bytes(32)) for _ in "12"])
    _, sk = dsa.keygen(m0, rng.bytes(32))
    assert_no_residue(m0, [partial(dsa.sign, m0, sk, b"m", b"", rng.bytes(32)) for _ in "12"])


@pytest.mark.parametrize("kem", ntru_calls.SETS, ids=str)
def test_ntru_and_ntru_prime(m0_for, kem, rng):
    m0 = m0_for("speed")
    assert_no_residue(m0, [partial(kem.keygen, m0, kem.keygen_tape(rng)) for _ in "12"])
    (pk, sk), (_, other) = (kem.reference_keys(rng) for _ in "12")
    tapes = [Tape(rng.bytes(kem.encaps_draw)) for _ in "12"]
    assert_no_residue(m0, [partial(kem.encaps, m0, pk, tape) for tape in tapes])
    ct = kem.reference.encaps(pk, rng.bytes(kem.encaps_draw))[0]
    assert_no_residue(m0, [partial(kem.decaps, m0, key, ct) for key in (sk, other)])
