"""NIST's known-answer files: their generator of coins, their digests, and the vector files."""

import hashlib
import json

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from support.library.calls import Tape
from support.paths import VECTORS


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
