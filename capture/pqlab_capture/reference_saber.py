"""Round-3 Saber, plainly: schoolbook products in NumPy."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.draws import Bytes
from pqlab_capture.schemes.packing import N, Numbers, from_bits, to_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem, binomial, digest
from pqlab_capture.sharing import pack

_H1 = 4


def _shake(seed: bytes, size: int) -> bytes:
    return hashlib.shake_128(seed).digest(size)


def dot(left: Numbers, right: Numbers) -> Numbers:
    """The sum of the rows' products, modulo x^256 + 1."""
    product = np.zeros(2 * N, np.int64)
    for a, b in zip(left, right, strict=True):
        product[:-1] += np.convolve(a, b)
    return product[:N] - product[N:]


@dataclass(frozen=True)
class Saber(Kem):
    """A parameter set. The methods are described in `Kem`."""

    s_bits = 13
    key_bits = 10
    keygen_coin_bytes = 3 * SEED_BYTES

    def _matrix(self, seed: bytes) -> Numbers:
        rows = from_bits(_shake(seed, self.rank * self.s_bytes), 13)
        return rows.reshape(self.rank, self.rank, N)

    def _secret(self, seed: bytes) -> Numbers:
        return binomial(b"".join(self.noise_streams(seed)), self.eta)

    def noise_streams(self, seed: bytes) -> list[bytes]:
        """Pieces of one stream."""
        size = 64 * self.eta
        stream = _shake(seed, size * self.rank)
        return [stream[at : at + size] for at in range(0, len(stream), size)]

    def key_polynomials(self, public_key: bytes, s: bytes) -> Numbers:
        """Only s, as rounding takes the place of noise."""
        return from_bits(s, 13)

    def _rounded(self, matrix: Numbers, secret: Numbers) -> bytes:
        return to_bits(np.array([dot(row, secret) + _H1 for row in matrix]) >> 3, 10)

    def encode_secrets(self, coefficients: NDArray[np.int16]) -> Bytes:
        """As 13 bits each."""
        return pack(coefficients.astype(np.uint16), 13)

    def objection(self, s: bytes) -> str | None:
        """The firmware's products need a small s."""
        most = self.eta
        if np.all((from_bits(s, 13) + most) % 8192 <= 2 * most):
            return None
        return f"s needs 13-bit coefficients from -{most} to {most}; take it from a secret key"

    def public_key_of(self, s: bytes, seed: bytes) -> bytes:
        """`seed` is the matrix seed."""
        return self._rounded(self._matrix(seed).swapaxes(0, 1), from_bits(s, 13)) + seed

    def any_public_key(self, uniform: bytes) -> bytes:
        """Any bytes will do."""
        return uniform

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The coins are the matrix seed before its hash, the noise seed and z."""
        s = to_bits(self._secret(coins[32:64]), 13)
        public_key = self.public_key_of(s, _shake(coins[:32], SEED_BYTES))
        return public_key, s + public_key + digest(public_key) + coins[64:]

    def encrypt(self, public_key: bytes, message: bytes, seed: bytes) -> bytes:
        """Saber.PKE.Enc."""
        return self.encrypt_from(public_key, message, self.noise_streams(seed))

    def encrypt_from(self, public_key: bytes, message: bytes, streams: Sequence[bytes]) -> bytes:
        """The streams are those of s'."""
        secret = binomial(b"".join(streams), self.eta)
        v = dot(from_bits(public_key[:-SEED_BYTES], 10), secret) + _H1 - 512 * from_bits(message, 1)
        u = self._rounded(self._matrix(public_key[-SEED_BYTES:]), secret)
        return u + to_bits(v >> 10 - self.v_bits, self.v_bits)

    def decrypt(self, s: bytes, ciphertext: bytes) -> bytes:
        """Saber.PKE.Dec."""
        h2 = 2**8 - 2 ** (9 - self.v_bits) + _H1
        v = from_bits(ciphertext[self.u_bytes :], self.v_bits) << 10 - self.v_bits
        return to_bits(
            dot(from_bits(ciphertext[: self.u_bytes], 10), from_bits(s, 13)) + h2 - v >> 9, 1
        )

    def message(self, coins: bytes) -> bytes:
        """The hash of the coins."""
        return digest(coins)

    def shared_secret(self, pre_key: bytes, ciphertext: bytes) -> bytes:
        """H(pre-key || H(ciphertext))."""
        return digest(pre_key + digest(ciphertext))

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        """Saber.KEM.Decaps."""
        message = self.decrypt(secret_key[: self.s_bytes], ciphertext)
        derived = hashlib.sha3_512(message + secret_key[-64:-32]).digest()
        again = self.encrypt(secret_key[self.s_bytes : -64], message, derived[32:])
        pre_key = derived[:32] if again == ciphertext else secret_key[-32:]
        return self.shared_secret(pre_key, ciphertext)


SABER_SETS = (
    Saber("lightsaber", 2, 5, 10, 3),
    Saber("saber", 3, 4, 10, 4),
    Saber("firesaber", 4, 3, 10, 6),
)
