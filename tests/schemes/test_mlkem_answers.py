"""Known answers: published digests, and the vector files that lie beside the checkout."""

import json

import pytest

from support.library.calls import ERROR_KEY, OK, Tape
from support.library.known_answers import CtrDrbg, check_vector_file, entry_digest
from support.library.mlkem_calls import DIGESTS, KYBER, ML_KEM, each
from support.paths import VECTORS

needs_vectors = pytest.mark.skipif(
    not VECTORS.is_dir(), reason="no vector files beside the checkout"
)


def cases(kem, operation):
    lines = (VECTORS / f"{kem.name}.{operation}.jsonl").read_text().splitlines()
    assert lines
    return map(json.loads, lines)


@each(KYBER)
def test_published_digest(target, kem):
    seed = CtrDrbg(bytes(range(48))).draw(48)
    drbg = CtrDrbg(seed)
    keygen_tape, encaps_tape = Tape(drbg.draw(32) + drbg.draw(32)), Tape(drbg.draw(32))
    pk, sk = kem.keygen(target, keygen_tape)
    ct, ss = kem.encaps(target, pk, encaps_tape)
    assert (keygen_tape.requests, encaps_tape.requests) == ([32, 32], [32])
    assert kem.decaps(target, sk, ct) == ss
    assert entry_digest(seed=seed, pk=pk, sk=sk, ct=ct, ss=ss) == DIGESTS[kem.name]


@needs_vectors
@each()
@pytest.mark.parametrize("operation", ["keygen", "encaps", "decaps"])
def test_vector_files(target, kem, operation):
    check_vector_file(target, kem, operation)


@needs_vectors
@each(ML_KEM)
def test_key_check_files(target, kem):
    for case in cases(kem, "keycheck"):
        expected = OK if case["valid"] else ERROR_KEY
        kind, key = ("public", case["pk"]) if "pk" in case else ("secret", case["sk"])
        assert kem.check(target, kind, bytes.fromhex(key)) == expected, case["id"]
        if kind == "public":
            kem.encaps(target, bytes.fromhex(key), Tape(bytes(32)), expect=expected)
