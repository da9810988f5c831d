"""What experiments need from a plain definition of a KEM. ML-KEM and Saber share this shape."""

import abc
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.draws import Bytes
from pqlab_capture.schemes.packing import N, Numbers, from_bits, to_bits
from pqlab_capture.schemes.replay import Release, Tag, seed_checks
from pqlab_capture.sharing import unpack

SEED_BYTES = 32


def digest(data: bytes) -> bytes:
    """H of both families."""
    return hashlib.sha3_256(data).digest()


def hash_g(message: bytes, public_key: bytes) -> tuple[bytes, bytes]:
    """The pre-key and the seed of encryption."""
    derived = hashlib.sha3_512(message + digest(public_key)).digest()
    return derived[:SEED_BYTES], derived[SEED_BYTES:]


def binomial(data: bytes, eta: int) -> Numbers:
    """CBD_eta of FIPS 203, algorithm 8, with a row for each 64 eta bytes."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    counts = bits.reshape(-1, N, 2, eta).sum(axis=3, dtype=np.int64)
    return np.asarray(counts[..., 0] - counts[..., 1])


@dataclass(frozen=True)
class Kem(abc.ABC):
    """A parameter set. A secret key is s || public key || its hash || z."""

    name: str
    rank: int
    eta: int
    """The largest coefficient of s."""
    u_bits: int
    v_bits: int

    s_bits: ClassVar[int]
    key_bits: ClassVar[int]
    keygen_coin_bytes: ClassVar[int]

    @property
    def s_bytes(self) -> int:
        """The size of s."""
        return 32 * self.s_bits * self.rank

    @property
    def public_key_bytes(self) -> int:
        """The size of a public key."""
        return 32 * self.key_bits * self.rank + SEED_BYTES

    @property
    def u_bytes(self) -> int:
        """Where v starts in a ciphertext."""
        return 32 * self.u_bits * self.rank

    @property
    def ciphertext_bytes(self) -> int:
        """The size of a ciphertext."""
        return self.u_bytes + 32 * self.v_bits

    @property
    def secret_key_parts(self) -> tuple[slice, ...]:
        """Where a secret key has s and z."""
        return slice(self.s_bytes), slice(-SEED_BYTES, None)

    def small_coefficients(self, uniform: Bytes) -> NDArray[np.int16]:
        """Rows of `s_bytes` uniform bytes as coefficients of s, by its own distribution."""
        weights = np.array([(n % 2**self.eta).bit_count() for n in range(32)], np.int16)
        coins = unpack(uniform, self.s_bits)
        return np.asarray(weights[coins & 31] - weights[coins >> 5 & 31])

    def seal(self, public_key: bytes, message: bytes) -> tuple[bytes, bytes]:
        """The ciphertext that decapsulation accepts for a message, and its pre-key."""
        pre_key, seed = hash_g(message, public_key)
        return self.encrypt(public_key, message, seed), pre_key

    def keygen_releases(self, public_key: bytes) -> list[Release]:
        """Key generation's public transcript: the matrix seed, then each polynomial."""
        rows = from_bits(public_key[:-SEED_BYTES], self.key_bits)
        polynomials = (Release(Tag.PUBLIC_KEY, self._released(row)) for row in rows)
        seed = Release(Tag.MATRIX_SEED, public_key[-SEED_BYTES:])
        return [*seed_checks(self.keygen_coin_bytes), seed, *polynomials]

    def encaps_releases(self, ciphertext: bytes) -> list[Release]:
        """Encapsulation's public transcript: each polynomial. v is no longer than the others."""
        size = 32 * self.u_bits
        starts = range(0, len(ciphertext), size)
        parts = [Release(Tag.CIPHERTEXT, ciphertext[at : at + size]) for at in starts]
        return seed_checks(SEED_BYTES) + parts

    def any_public_key(self, uniform: bytes) -> bytes:
        """A valid public key, made from as many uniform bytes as it has."""
        return self.keygen(uniform[: self.keygen_coin_bytes])[0]

    def _released(self, polynomial: Numbers) -> bytes:
        return to_bits(polynomial, self.key_bits)

    @abc.abstractmethod
    def encode_secrets(self, coefficients: NDArray[np.int16]) -> Bytes:
        """Rows of small coefficients as s is stored in a key."""

    @abc.abstractmethod
    def objection(self, s: bytes) -> str | None:
        """Why a secret key could not hold this s, if so."""

    @abc.abstractmethod
    def public_key_of(self, s: bytes, seed: bytes) -> bytes:
        """A public key that belongs to s. `seed` decides the rest."""

    @abc.abstractmethod
    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The public key and the secret key."""

    @abc.abstractmethod
    def encrypt(self, public_key: bytes, message: bytes, seed: bytes) -> bytes:
        """The inner encryption."""

    @abc.abstractmethod
    def noise_streams(self, seed: bytes) -> list[bytes]:
        """For each small polynomial of `encrypt`, the 64 eta bytes that it is sampled from."""

    @abc.abstractmethod
    def encrypt_from(self, public_key: bytes, message: bytes, streams: Sequence[bytes]) -> bytes:
        """`encrypt`, with any `noise_streams`."""

    @abc.abstractmethod
    def key_polynomials(self, public_key: bytes, s: bytes) -> Numbers:
        """The small polynomials that a key pair was made from, each as s is stored."""

    @abc.abstractmethod
    def decrypt(self, s: bytes, ciphertext: bytes) -> bytes:
        """The inner decryption, which gives m'."""

    @abc.abstractmethod
    def message(self, coins: bytes) -> bytes:
        """What encapsulation encrypts."""

    @abc.abstractmethod
    def shared_secret(self, pre_key: bytes, ciphertext: bytes) -> bytes:
        """The last step of encapsulation."""

    @abc.abstractmethod
    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        """The shared secret."""

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret."""
        ciphertext, pre_key = self.seal(public_key, self.message(coins))
        return ciphertext, self.shared_secret(pre_key, ciphertext)
