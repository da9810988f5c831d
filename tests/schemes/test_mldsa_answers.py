"""Known answers: the published digests, and the vector files if they lie beside the checkout."""

import json

import pytest

from support.library.known_answers import CtrDrbg, entry_digest
from support.library.mldsa_calls import DIGESTS, DILITHIUM, SETS, each
from support.paths import VECTORS


@each(DILITHIUM)
def test_published_digest(target, dsa):
    outer = CtrDrbg(bytes(range(48)))
    seed, message = outer.draw(48), outer.draw(33)
    pk, sk = dsa.keygen(target, CtrDrbg(seed).draw(32))
    sig = dsa.sign(target, sk, message)
    assert dsa.verify(target, pk, sig, message)
    fields = {"pk": pk, "sk": sk, "smlen": len(sig) + 33, "sm": sig + message}
    assert entry_digest(seed=seed, mlen=33, msg=message, **fields) == DIGESTS[dsa.name]


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.parametrize("operation", ["keygen", "sign", "verify"])
@each(SETS)
@pytest.mark.slow
def test_vector_files(target, dsa, operation):
    lines = (VECTORS / f"{dsa.name}.{operation}.jsonl").read_text().splitlines()
    assert lines
    if (operation, target.suffix) == ("sign", "_m4"):
        lines = lines[::5]  # the slowest by far; `pqlab kat` runs them all
    for case in map(json.loads, lines):
        keys = ("pk", "sk", "sig", "msg", "ctx", "mu")
        pk, sk, sig, message, context, mu = (bytes.fromhex(case.get(key, "")) for key in keys)
        coins = bytes.fromhex("".join(case.get("coins", [])))
        if case.get("interface") == "internal":
            mu = dsa.mu(target, pk or sk, [message])
        if operation == "keygen":
            assert dsa.keygen(target, coins) == (pk, sk), case["id"]
        elif operation == "sign" and mu:
            assert dsa.sign_mu(target, sk, mu, coins) == sig, case["id"]
        elif operation == "sign":
            assert dsa.sign(target, sk, message, context, coins) == sig, case["id"]
        elif mu:
            assert dsa.verify_mu(target, pk, sig, mu) == case["valid"], case["id"]
        else:
            assert dsa.verify(target, pk, sig, message, context) == case["valid"], case["id"]
