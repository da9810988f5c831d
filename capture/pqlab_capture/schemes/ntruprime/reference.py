"""NTRU Prime, round 3, as its specification defines it: plain, slow and not constant-time."""

import abc
import hashlib
from typing import ClassVar

import numpy as np

from pqlab_capture.schemes.packing import Numbers, first_numbers, to_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES
from pqlab_capture.schemes.rings import centred, inverse

P, Q = 761, 4591
WORDS_BYTES, SMALL_BYTES, ROUNDED_BYTES = 4 * P, 191, 1007
NO_INVERSE = (1 << 29).to_bytes(4, "little") * P
"""A draw that makes sntrup761's g zero, so that it draws again."""

_HALF = Q // 2
_MODULUS = np.array([-1, -1, *[0] * (P - 2), 1])


def _hash(domain: int, data: bytes) -> bytes:
    return hashlib.sha512(bytes([domain]) + data).digest()[:SEED_BYTES]


def multiply(a: Numbers, b: Numbers) -> Numbers:
    """The centred product mod (4591, x^761 - x - 1)."""
    low, high = np.append(np.convolve(a, b), 0).reshape(2, P)
    return centred(low + high + np.roll(high, 1), Q)


def _shortened(radix: int, limit: int = 1 << 14) -> tuple[int, int]:
    """How many bytes leave a number below `radix`, and the radix of what remains."""
    size = 0
    while radix >= limit:
        size, radix = size + 1, -(-radix // 256)
    return size, radix


def encode_digits(digits: list[int], radices: list[int]) -> bytes:
    """The specification's Encode."""
    if len(radices) == 1:
        return digits[0].to_bytes(_shortened(radices[0], 2)[0], "little")
    data, rests, smaller = b"", [], []
    for i in range(0, len(radices) - 1, 2):
        size, radix = _shortened(radices[i] * radices[i + 1])
        rest, low = divmod(digits[i] + radices[i] * digits[i + 1], 256**size)
        data += low.to_bytes(size, "little")
        rests.append(rest)
        smaller.append(radix)
    paired = 2 * len(rests)
    return data + encode_digits(rests + digits[paired:], smaller + radices[paired:])


def decode_digits(data: bytes, radices: list[int]) -> list[int]:
    """The specification's Decode, of exactly as many bytes as Encode makes."""
    if len(radices) == 1:
        return [int.from_bytes(data, "little") % radices[0]]
    lows, smaller = [], []
    for i in range(0, len(radices) - 1, 2):
        size, radix = _shortened(radices[i] * radices[i + 1])
        lows.append((int.from_bytes(data[:size], "little"), 256**size))
        smaller.append(radix)
        data = data[size:]
    rests, digits = decode_digits(data, smaller + radices[2 * len(lows) :]), []
    for i, (low, scale) in enumerate(lows):
        upper, lower = divmod(low + scale * rests[i], radices[2 * i])
        digits += [lower, upper % radices[2 * i + 1]]
    return digits + rests[len(lows) :]


def encode(polynomial: Numbers, step: int) -> bytes:
    """Each coefficient's nearest multiple of `step`, which is 1 or 3."""
    digits = (polynomial + _HALF + step // 2) // step
    return encode_digits(digits.tolist(), [(Q - 1) // step + 1] * P)


def decode(data: bytes, step: int) -> Numbers:
    """The inverse of `encode`, for any bytes."""
    return step * np.array(decode_digits(data, [(Q - 1) // step + 1] * P), np.int64) - _HALF


def _small(words: bytes) -> Numbers:
    return (3 * (first_numbers(words, P, 32) % 2**30) >> 30) - 1


def _encode_small(small: Numbers) -> bytes:
    return to_bits(small + 1, 2)


def _decode_small(data: bytes) -> Numbers:
    return first_numbers(data, P, 2) - 1


def _expand(key: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    return Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor().update(bytes(WORDS_BYTES))


class NtruPrime(abc.ABC):
    """A secret key is small polynomials || public key || rho || the public key's hash."""

    name: ClassVar[str]
    weight: ClassVar[int]
    s_bytes: ClassVar[int]
    public_key_bytes: ClassVar[int]
    rho_bytes: ClassVar[int]
    ciphertext_bytes: ClassVar[int]
    keygen_coin_bytes: ClassVar[int]
    encaps_coin_bytes: ClassVar[int]

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The public key and the secret key."""
        public_key, s = self._keygen(coins)
        return public_key, s + public_key + coins[-self.rho_bytes :] + self.key_hash(public_key)

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret."""
        message = self._message(coins)
        ciphertext = self._hide(public_key, self.key_hash(public_key), message)
        return ciphertext, _hash(1, self._tag(message) + ciphertext)

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        """The shared secret."""
        rho_start = self.s_bytes + self.public_key_bytes
        public_key, rho = secret_key[self.s_bytes : rho_start], secret_key[rho_start:-SEED_BYTES]
        message = self._decrypt(secret_key, decode(ciphertext[:ROUNDED_BYTES], 3), ciphertext)
        if self._hide(public_key, secret_key[-SEED_BYTES:], message) == ciphertext:
            return _hash(1, self._tag(message) + ciphertext)
        return _hash(0, self._tag(rho) + ciphertext)

    def key_hash(self, public_key: bytes) -> bytes:
        """The end of a secret key."""
        return _hash(4, public_key)

    def unrelated_secrets(self, coins: bytes) -> bytes:
        """The small polynomials, distributed as a real key's are, but without a public key."""
        both = _encode_small(self._short(coins)) + _encode_small(_small(coins[WORDS_BYTES:]))
        return both[: self.s_bytes]

    def objection(self, s: bytes) -> str | None:
        """Why a secret key could not hold these small polynomials, if so."""
        if any(_decode_small(s[at:]).max() > 1 for at in range(0, len(s), SMALL_BYTES)):
            return "a coefficient of its secret lies outside -1..1; take it from a secret key"
        return None

    def _short(self, coins: bytes) -> Numbers:
        words = first_numbers(coins, P, 32)
        words = np.where(np.arange(P) < self.weight, words & ~1, words & ~2 | 1)
        return np.asarray(np.sort(words) % 4 - 1)

    def _hide(self, public_key: bytes, key_hash: bytes, message: bytes) -> bytes:
        return self._encrypt(public_key, message) + _hash(2, self._tag(message) + key_hash)

    @abc.abstractmethod
    def _keygen(self, coins: bytes) -> tuple[bytes, bytes]: ...

    @abc.abstractmethod
    def _message(self, coins: bytes) -> bytes: ...

    @abc.abstractmethod
    def _tag(self, message: bytes) -> bytes:
        """What stands for a message, or for rho, in a hash."""

    @abc.abstractmethod
    def _encrypt(self, public_key: bytes, message: bytes) -> bytes: ...

    @abc.abstractmethod
    def _decrypt(self, s: bytes, c: Numbers, ciphertext: bytes) -> bytes: ...


class Streamlined(NtruPrime):
    """sntrup761."""

    name, weight = "sntrup761", 286
    s_bytes, public_key_bytes, rho_bytes = 2 * SMALL_BYTES, 1158, SMALL_BYTES
    ciphertext_bytes = ROUNDED_BYTES + SEED_BYTES
    keygen_coin_bytes, encaps_coin_bytes = 2 * WORDS_BYTES + SMALL_BYTES, WORDS_BYTES

    def retry_objection(self, coins: bytes) -> str | None:
        """Why coins for one draw of g would not be enough, if so."""
        if inverse(_small(coins), _MODULUS, 3) is None:
            return "its g has no inverse mod 3, so it would be drawn again; take other coins"
        return None

    def _keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        while (g_inverse := inverse(g := _small(coins), _MODULUS, 3)) is None:
            coins = coins[WORDS_BYTES:]
        f = self._short(coins[WORDS_BYTES:])
        reciprocal = inverse(3 * f, _MODULUS, Q)
        assert reciprocal is not None  # in a field
        return encode(multiply(g, reciprocal[:P]), 1), _encode_small(f) + _encode_small(
            g_inverse[:P]
        )

    def _message(self, coins: bytes) -> bytes:
        return _encode_small(self._short(coins))

    def _tag(self, message: bytes) -> bytes:
        return _hash(3, message)

    def _encrypt(self, public_key: bytes, message: bytes) -> bytes:
        return encode(multiply(decode(public_key, 1), _decode_small(message)), 3)

    def _decrypt(self, s: bytes, c: Numbers, ciphertext: bytes) -> bytes:
        e = centred(multiply(3 * _decode_small(s), c), 3)
        r = centred(multiply(e, _decode_small(s[SMALL_BYTES:])), 3)
        fallback = (np.arange(P) < self.weight).astype(np.int64)
        return _encode_small(r if np.count_nonzero(r) == self.weight else fallback)


class LPrime(NtruPrime):
    """ntrulpr761."""

    name, weight = "ntrulpr761", 250
    s_bytes, public_key_bytes, rho_bytes = SMALL_BYTES, SEED_BYTES + ROUNDED_BYTES, SEED_BYTES
    ciphertext_bytes = ROUNDED_BYTES + 128 + SEED_BYTES
    keygen_coin_bytes, encaps_coin_bytes = WORDS_BYTES + 2 * SEED_BYTES, SEED_BYTES

    def _times_generator(self, seed: bytes, small: Numbers) -> bytes:
        return encode(multiply(first_numbers(_expand(seed), P, 32) % Q - _HALF, small), 3)

    def _keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        seed, a = coins[:SEED_BYTES], self._short(coins[SEED_BYTES:])
        return seed + self._times_generator(seed, a), _encode_small(a)

    def _message(self, coins: bytes) -> bytes:
        return coins

    def _tag(self, message: bytes) -> bytes:
        return message

    def _encrypt(self, public_key: bytes, message: bytes) -> bytes:
        b = self._short(_expand(_hash(5, message)))
        shared = multiply(decode(public_key[SEED_BYTES:], 3), b)[:256]
        top = (
            114 * (centred(shared + _HALF * first_numbers(message, 256, 1), Q) + 2156) + 16384
        ) >> 15
        return self._times_generator(public_key[:SEED_BYTES], b) + to_bits(top, 4)

    def _decrypt(self, s: bytes, c: Numbers, ciphertext: bytes) -> bytes:
        right = 287 * first_numbers(ciphertext[ROUNDED_BYTES:], 256, 4) - 2007
        noisy = centred(right - multiply(c, _decode_small(s))[:256] + 4 * self.weight + 1, Q)
        return to_bits(noisy >> 63, 1)


NTRU_PRIME_SETS = (Streamlined(), LPrime())
