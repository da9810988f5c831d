"""NTRU and NTRU Prime against published digests, vector files and the plain definitions."""

import hashlib

import numpy as np
import pytest

from pqlab_capture.schemes.ntruprime.reference import NO_INVERSE
from support.library.calls import Tape
from support.library.known_answers import CtrDrbg, check_vector_file, entry_digest
from support.library.ntru_calls import DIGESTS, HPS677, HPS821, HRSS701, SETS, SNTRUP
from support.paths import VECTORS

each_set = pytest.mark.parametrize("kem", SETS, ids=str)


@each_set
def test_published_digest(any_target, kem):
    seed = CtrDrbg(bytes(range(48))).draw(48)
    drbg = CtrDrbg(seed)
    coins = b"".join(map(drbg.draw, kem.keygen_draws)), drbg.draw(kem.encaps_draw)
    keygen_tape, encaps_tape = map(Tape, coins)
    pk, sk = kem.keygen(any_target, keygen_tape)
    ct, ss = kem.encaps(any_target, pk, encaps_tape)
    assert (keygen_tape.requests, encaps_tape.requests) == ([*kem.keygen_draws], [kem.encaps_draw])
    assert kem.decaps(any_target, sk, ct) == ss
    assert entry_digest(seed=seed, pk=pk, sk=sk, ct=ct, ss=ss) == DIGESTS[kem.name]


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.parametrize("where", ["host", pytest.param("m4", marks=pytest.mark.slow)])
@pytest.mark.parametrize("operation", ["keygen", "encaps", "decaps"])
@each_set
def test_vector_files(request, where, kem, operation):
    check_vector_file(request.getfixturevalue(f"kernel_{where}"), kem, operation)


@pytest.mark.parametrize("byte", [0, 0xFF, None])
@each_set
def test_coins_and_inputs_at_their_extremes(kernel_host, kem, rng, byte):
    def some(count):
        return rng.bytes(count) if byte is None else bytes([byte]) * count

    coins = some(sum(kem.keygen_draws))
    pk, sk = kem.reference.keygen(coins)
    assert kem.keygen(kernel_host, Tape(coins)) == (pk, sk)
    for key in (some(kem.pk_bytes), pk):
        coins = some(kem.encaps_draw)
        sent, ss = kem.reference.encaps(key, coins)
        assert kem.encaps(kernel_host, key, Tape(coins)) == (sent, ss)
    for ct in (sent, some(kem.ct_bytes)):
        assert kem.decaps(kernel_host, sk, ct) == kem.reference.decaps(sk, ct)


@each_set
def test_a_changed_bit_in_any_part_is_rejected(kernel_host, kem, rng):
    pk, sk = kem.reference_keys(rng)
    ct, ss = kem.reference.encaps(pk, rng.bytes(kem.encaps_draw))
    for bit in (0, 4001, -8 * 32 - 1, -8 * 32, -5, -4, -1):  # with NTRU's spare bits
        changed = bytearray(ct)
        changed[bit // 8] ^= 1 << bit % 8
        got = kem.decaps(kernel_host, sk, bytes(changed))
        assert got == kem.reference.decaps(sk, bytes(changed)) != ss


@pytest.mark.parametrize(
    ("kem", "flaw"),
    [(kem, flaw) for kem in (HPS677, HPS821) for flaw in ("none", "weight", "r")]
    + [(HRSS701, "r")],
    ids=str,
)
def test_ntru_rejects_a_message_that_decrypts_but_is_never_sent(kernel_host, kem, rng, flaw):
    """Only the checks of r and m stand between these and acceptance."""
    ntru = kem.reference
    pk, sk = kem.reference_keys(rng)
    r, m = ntru._sample(rng.bytes(kem.encaps_draw))
    if flaw == "weight":
        m[[np.argmax(m), np.argmin(m)]] = 0
    elif flaw == "r":
        r[5] = 2
    ct = ntru._pack(ntru._multiply(r, ntru._unpack_sum_zero(pk)) + ntru._lift(m))
    rejection = hashlib.sha3_256(sk[-32:] + ct).digest()
    assert (kem.decaps(kernel_host, sk, ct) == rejection) == (flaw != "none")


def test_sntrup_draws_again_when_g_has_no_inverse(kernel_target, rng):
    coins = rng.bytes(sum(SNTRUP.keygen_draws))
    tape = Tape(NO_INVERSE + coins)
    keys = SNTRUP.keygen(kernel_target, tape)
    assert keys == SNTRUP.reference.keygen(coins) == SNTRUP.reference.keygen(NO_INVERSE + coins)
    assert tape.requests == [3044, *SNTRUP.keygen_draws]
