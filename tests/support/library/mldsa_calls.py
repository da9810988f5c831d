"""The parameter sets of FIPS 204 and of Dilithium 3.1, and the signature calls on a target."""

from dataclasses import dataclass

import numpy as np
import pytest

OK, ERROR_ARGUMENT, ERROR_RANDOM, ERROR_KEY, ERROR_SIGNATURE = range(5)
Q = 8380417


def source(coins, fails=False):
    """The `source` of support_sig.c. Without coins it stands for pqlab_deterministic."""
    return bytearray([fails, len(coins), 0, *coins])


def dirty(size):
    return bytearray(b"\xee" * size)


def sized(data):
    """A buffer and its length, as two arguments. An empty one is null."""
    return (data or 0, len(data))


def kernel(target, name, *arguments):
    """Calls the target's own version of a kernel."""
    return target.call(f"pqlab_{name}{target.suffix}", *arguments)


def packed(fields, width):
    number = sum(int(field) << width * i for i, field in enumerate(fields))
    return number.to_bytes(len(fields) * width // 8, "little")


def new_hash():
    return np.zeros(27, np.uint64)


@dataclass(frozen=True)
class Mldsa:
    name: str
    rows: int
    columns: int
    eta: int
    omega: int
    pk_bytes: int
    sk_bytes: int
    sig_bytes: int

    @property
    def symbol(self):
        return f"pqlab_{self.name.replace('-', '_')}"

    @property
    def round3(self):
        return self.name.startswith("dilithium")

    @property
    def coin_bytes(self):
        return 64 if self.round3 else 32

    @property
    def short_at(self):
        return 96 if self.round3 else 128

    @property
    def t0_at(self):
        return self.sk_bytes - 416 * self.rows

    def keygen(self, target, coins, status=OK):
        pk, sk, random = dirty(self.pk_bytes), dirty(self.sk_bytes), source(coins, status != OK)
        result = target.call("support_sig_keygen", self.symbol, *sized(pk), *sized(sk), random)
        assert result == status
        return bytes(pk), bytes(sk)

    def sign(self, target, sk, message, context=b"", coins=b"", status=OK):
        sig, random = dirty(self.sig_bytes), source(coins, status == ERROR_RANDOM)
        buffers = (*sized(sig), *sized(message), *sized(context), *sized(sk))
        assert target.call("support_sig_sign", self.symbol, *buffers, random) == status
        return bytes(sig)

    def sign_mu(self, target, sk, mu, coins=b""):
        sig = dirty(self.sig_bytes)
        buffers = (*sized(sig), mu, *sized(sk))
        assert target.call("support_sig_sign_mu", self.symbol, *buffers, source(coins)) == OK
        return bytes(sig)

    def verify(self, target, pk, sig, message, context=b""):
        buffers = (*sized(sig), *sized(message), *sized(context), *sized(pk))
        status = target.call("pqlab_sig_verify", self.symbol, *buffers)
        return {OK: True, ERROR_SIGNATURE: False}[status]

    def verify_mu(self, target, pk, sig, mu):
        status = target.call("pqlab_sig_verify_mu", self.symbol, *sized(sig), mu, *sized(pk))
        return {OK: True, ERROR_SIGNATURE: False}[status]

    def mu(self, target, key, pieces, context=None):
        """Hashes the pieces after `context`, or with no prefix at all if that is None."""
        state, mu = new_hash(), dirty(64)
        if context is None:
            status = target.call("pqlab_sig_hash_start_internal", self.symbol, state, *sized(key))
        else:
            buffers = (*sized(context), *sized(key))
            status = target.call("pqlab_sig_hash_start", self.symbol, state, *buffers)
        assert status == OK
        for piece in pieces:
            assert target.call("pqlab_sig_hash_update", state, *sized(piece)) == OK
        assert target.call("pqlab_sig_hash_finish", state, mu) == OK
        return bytes(mu)


ML_DSA = [
    Mldsa("ml-dsa-44", 4, 4, 2, 80, 1312, 2560, 2420),
    Mldsa("ml-dsa-65", 6, 5, 4, 55, 1952, 4032, 3309),
    Mldsa("ml-dsa-87", 8, 7, 2, 75, 2592, 4896, 4627),
]
DILITHIUM = [
    Mldsa("dilithium2", 4, 4, 2, 80, 1312, 2528, 2420),
    Mldsa("dilithium3", 6, 5, 4, 55, 1952, 4000, 3293),
    Mldsa("dilithium5", 8, 7, 2, 75, 2592, 4864, 4595),
]
SETS = ML_DSA + DILITHIUM


def each(sets):
    """Runs a test once for each set, which it gets as `dsa`."""
    return pytest.mark.parametrize("dsa", sets, ids=lambda dsa: dsa.name)


# PQClean's nistkat-sha256: SHA-256 of entry 0 of each round-3 known-answer file.
DIGESTS = {
    "dilithium2": "faa8998108fa541309c9df5044018c5d26cc23654594bef639dd64b838646cbd",
    "dilithium3": "8439f580566c46b99449b2cbbd597ce59bcd5d184b90c1108b79a08f6bdbbcb1",
    "dilithium5": "984ea5f06b13778292f60ecc07301af76e375f1bb9f4a39d676513439e1e83a2",
}
