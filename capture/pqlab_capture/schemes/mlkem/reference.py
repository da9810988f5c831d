"""ML-KEM and round-3 Kyber, by kyber-py.

Experiments need the inner encryption and the matrix, which that package keeps private. So its major
version is pinned, and the tests hold this file to the known answers.
"""

import copy
import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.draws import Bytes
from pqlab_capture.schemes.packing import N, Numbers, from_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem, digest
from pqlab_capture.sharing import Q, pack


@cache
def _ntt_matrix() -> NDArray[np.float32]:
    """FIPS 203 (4.12), for the even coefficients and alike for the odd. Its sums stay exact."""
    roots = [pow(17, 2 * int(f"{i:07b}"[::-1], 2) + 1, Q) for i in range(128)]
    return np.array([[pow(root, j, Q) for root in roots] for j in range(128)], np.float32)


@lru_cache(maxsize=4)
def _matrix(rho: bytes, rank: int) -> Numbers:
    """Algorithm 7 for each entry. Of 512 candidates, too few pass with a chance below 2^-170."""

    def entry(row: int, column: int) -> Numbers:
        candidates = from_bits(hashlib.shake_128(rho + bytes([column, row])).digest(3 * N), 12)
        return np.asarray(candidates[candidates < Q][:N])

    return np.array([[entry(row, column) for column in range(rank)] for row in range(rank)])


@dataclass(frozen=True)
class MlKem(Kem):
    """A parameter set. The methods are described in `Kem`."""

    round3: bool

    s_bits = 12
    key_bits = 12
    keygen_coin_bytes = 2 * SEED_BYTES

    def _package(self, round3: bool = False) -> Any:
        """The inner encryption is the same in both variants, so by default it is ML-KEM's."""
        from kyber_py import kyber, ml_kem

        size = 256 * self.rank
        return getattr(kyber, f"Kyber{size}") if round3 else getattr(ml_kem, f"ML_KEM_{size}")

    def _released(self, polynomial: Numbers) -> bytes:
        return polynomial.astype("<u2").tobytes()

    def encode_secrets(self, coefficients: NDArray[np.int16]) -> Bytes:
        """Transformed, as 12 bits each."""
        halves = coefficients.reshape(-1, 128, 2).swapaxes(1, 2).reshape(-1, 128)
        transformed = (halves.astype(np.float32) @ _ntt_matrix()).astype(np.int32) % Q
        pairs = transformed.astype(np.uint16).reshape(-1, 2, 128).swapaxes(1, 2)
        return pack(pairs.reshape(len(coefficients), -1), 12)

    def objection(self, s: bytes) -> str | None:
        """A coefficient must be reduced."""
        if np.all(from_bits(s, 12) < Q):
            return None
        return f"s needs 12-bit coefficients below {Q}; take it from a secret key"

    def public_key_of(self, s: bytes, seed: bytes) -> bytes:
        """The hash of `seed` gives the matrix seed and the noise."""
        package, seeds = self._package(), hashlib.sha3_512(seed).digest()
        matrix = package._generate_matrix_from_seed(seeds[:SEED_BYTES])
        noise = package._generate_error_vector(seeds[SEED_BYTES:], self.eta, 0)[0]
        t = matrix @ package.M.decode_vector(s, self.rank, 12, is_ntt=True) + noise.to_ntt()
        return bytes(t.encode(12)) + seeds[:SEED_BYTES]

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The coins are d and z."""
        package = copy.copy(self._package(self.round3))
        package.random_bytes = io.BytesIO(coins).read
        public_key, secret_key = package.keygen()
        return public_key, secret_key

    def encrypt(self, public_key: bytes, message: bytes, seed: bytes) -> bytes:
        """K-PKE.Encrypt."""
        return bytes(self._package()._k_pke_encrypt(public_key, message, seed))

    def noise_streams(self, seed: bytes) -> list[bytes]:
        """The PRF for each nonce: y, e1 and e2. The last two may need only the start of theirs."""
        nonces = range(2 * self.rank + 1)
        return [hashlib.shake_256(seed + bytes([n])).digest(64 * self.eta) for n in nonces]

    def encrypt_from(self, public_key: bytes, message: bytes, streams: Sequence[bytes]) -> bytes:
        """The streams take the place of the PRF."""
        package = copy.copy(self._package())
        package._prf = lambda eta, _seed, nonce: streams[nonce[0]][: 64 * eta]
        return bytes(package._k_pke_encrypt(public_key, message, bytes(SEED_BYTES)))

    def key_polynomials(self, public_key: bytes, s: bytes) -> Numbers:
        """s, and e = t - A s by algorithm 12."""
        a, secret = _matrix(public_key[-SEED_BYTES:], self.rank), from_bits(s, 12)
        (a0, a1), (s0, s1) = ((x[..., ::2], x[..., 1::2]) for x in (a, secret))
        even = a0 * s0 + a1 * s1 * _ntt_matrix()[1].astype(np.int64)
        product = np.stack([even, a0 * s1 + a1 * s0], axis=-1).sum(axis=1).reshape(-1, N)
        return np.vstack([secret, from_bits(public_key[:-SEED_BYTES], 12) - product]) % Q

    def decrypt(self, s: bytes, ciphertext: bytes) -> bytes:
        """K-PKE.Decrypt."""
        return bytes(self._package()._k_pke_decrypt(s, ciphertext))

    def message(self, coins: bytes) -> bytes:
        """The coins, which round 3 hashes."""
        return digest(coins) if self.round3 else coins

    def shared_secret(self, pre_key: bytes, ciphertext: bytes) -> bytes:
        """The pre-key, which round 3 binds to the ciphertext."""
        if not self.round3:
            return pre_key
        return hashlib.shake_256(pre_key + digest(ciphertext)).digest(SEED_BYTES)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        """ML-KEM.Decaps, or round 3's."""
        return bytes(self._package(self.round3).decaps(secret_key, ciphertext))


MLKEM_SETS = tuple(
    MlKem(f"{'kyber' if round3 else 'ml-kem-'}{256 * rank}", rank, eta, u_bits, v_bits, round3)
    for round3 in (False, True)
    for rank, eta, u_bits, v_bits in ((2, 3, 10, 4), (3, 2, 10, 4), (4, 2, 11, 5))
)
