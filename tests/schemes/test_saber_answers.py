"""Known answers: the published digests, and the vector files if they lie beside the checkout."""

import hashlib
import json

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from support.library.saber_calls import Tape
from support.paths import VECTORS

# PQClean's nistkat-sha256: SHA-256 of entry 0 of each round-3 known-answer file.
DIGESTS = {
    "lightsaber": "dc2233ae221cfabbb1db5ab1a76c93967d37de9f87a8092561f95ab28eff6061",
    "saber": "c9e2c16f41f162c607a1d5704107159e5e12713b9bb8c356b1d68b216e79096e",
    "firesaber": "937d9b2e139112e13d4093a6afe715deff476e4d578208b9e8e1809de43835cd",
}


class CtrDrbg:
    """AES-256 CTR_DRBG without a derivation function (SP 800-90A)."""

    def __init__(self, seed):
        self.key, self.counter = bytes(32), 0
        self.update(seed)

    def encrypt(self, data):
        first = ((self.counter + 1) % 2**128).to_bytes(16, "big")
        self.counter += (len(data) + 15) // 16
        return Cipher(algorithms.AES(self.key), modes.CTR(first)).encryptor().update(data)

    def update(self, data):
        fresh = self.encrypt(data)
        self.key, self.counter = fresh[:32], int.from_bytes(fresh[32:], "big")

    def draw(self, size):
        output = self.encrypt(bytes(size))
        self.update(bytes(48))
        return output


def entry_digest(**fields):
    """SHA-256 of the text of a known-answer file's entry 0."""
    lines = (f"{k} = {v if isinstance(v, int) else v.hex().upper()}\n" for k, v in fields.items())
    return hashlib.sha256(("count = 0\n" + "".join(lines)).encode()).hexdigest()


def check_vector_file(target, kem, operation):
    lines = (VECTORS / f"{kem.name}.{operation}.jsonl").read_text().splitlines()
    assert lines
    for case in map(json.loads, lines):
        pk, sk, ct, ss = (bytes.fromhex(case.get(key, "")) for key in ("pk", "sk", "ct", "ss"))
        draws = [bytes.fromhex(draw) for draw in case.get("coins", [])]
        tape = Tape(b"".join(draws))
        if operation == "keygen":
            assert kem.keygen(target, tape) == (pk, sk), case["id"]
        elif operation == "encaps":
            assert kem.encaps(target, pk, tape) == (ct, ss), case["id"]
        else:
            assert kem.decaps(target, sk, ct) == ss, case["id"]
        assert tape.requests == [len(draw) for draw in draws]


def test_published_digest(target, saber):
    seed = CtrDrbg(bytes(range(48))).draw(48)
    drbg = CtrDrbg(seed)
    keygen_tape = Tape(drbg.draw(32) + drbg.draw(32) + drbg.draw(32))
    encaps_tape = Tape(drbg.draw(32))
    pk, sk = saber.keygen(target, keygen_tape)
    ct, ss = saber.encaps(target, pk, encaps_tape)
    assert (keygen_tape.requests, encaps_tape.requests) == ([32, 32, 32], [32])
    assert saber.decaps(target, sk, ct) == ss
    assert entry_digest(seed=seed, pk=pk, sk=sk, ct=ct, ss=ss) == DIGESTS[saber.name]


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.parametrize("operation", ["keygen", "encaps", "decaps"])
def test_vector_files(target, saber, operation):
    check_vector_file(target, saber, operation)
