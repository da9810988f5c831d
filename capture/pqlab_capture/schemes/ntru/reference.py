"""NTRU, round 3, as its specification defines it: plain, slow and not constant-time."""

from dataclasses import dataclass

import numpy as np

from pqlab_capture.schemes.packing import Numbers, first_numbers, to_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES, digest
from pqlab_capture.schemes.rings import centred, inverse

_POWERS_OF_3 = 3 ** np.arange(5)


@dataclass(frozen=True)
class Ntru:
    """A parameter set. HRSS has no `weight`."""

    name: str
    n: int
    q_bits: int
    weight: int | None

    @property
    def trit_bytes(self) -> int:
        """The size of a packed ternary polynomial."""
        return (self.n + 3) // 5

    @property
    def public_key_bytes(self) -> int:
        """The size of a public key."""
        return ((self.n - 1) * self.q_bits + 7) // 8

    @property
    def ciphertext_bytes(self) -> int:
        """The size of a ciphertext."""
        return self.public_key_bytes

    @property
    def secret_key_bytes(self) -> int:
        """The size of a secret key: f, 1/f, 1/h and the key of rejections."""
        return 2 * self.trit_bytes + self.public_key_bytes + SEED_BYTES

    @property
    def encaps_coin_bytes(self) -> int:
        """What encapsulation draws."""
        return (self.n - 1) * (38 if self.weight else 16) // 8

    @property
    def keygen_coin_bytes(self) -> int:
        """What key generation draws."""
        return self.encaps_coin_bytes + SEED_BYTES

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        """The public key and the secret key."""
        f, g = self._sample(coins)
        if not self.weight:
            f, g = _correlated(f), _correlated(g)
            g = np.roll(g, 1) - g
        g = 3 * g
        product = self._multiply(g, f)
        v = self._inverse(product, 2)
        for _ in range(4):
            v = 2 * v - self._multiply(v, v, product)
        parts = (
            self._pack_trits(f),
            self._pack_trits(self._inverse(f, 3)),
            self._pack(_mod_phi(self._multiply(v, f, f))),
            coins[-SEED_BYTES:],
        )
        return self._pack(self._multiply(v, g, g)), b"".join(parts)

    def encaps(self, public_key: bytes, coins: bytes) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret."""
        r, m = self._sample(coins)
        ciphertext = self._multiply(r, self._unpack_sum_zero(public_key)) + self._lift(m)
        return self._pack(ciphertext), digest(self._pack_trits(r) + self._pack_trits(m))

    def decaps(self, secret_key: bytes, ciphertext: bytes) -> bytes:
        """The shared secret."""
        f, f_inverse = (self._unpack_trits(secret_key[i * self.trit_bytes :]) for i in (0, 1))
        h_inverse = self._unpack(secret_key[2 * self.trit_bytes :])
        c = self._unpack_sum_zero(ciphertext)
        m = centred(_mod_phi(self._multiply(centred(self._multiply(c, f), 3), f_inverse)), 3)
        r = centred(_mod_phi(self._multiply(c - self._lift(m), h_inverse)), 1 << self.q_bits)
        balanced = not self.weight or (m.sum(), abs(m).sum()) == (0, self.weight)
        if balanced and abs(r).max() <= 1 and self._pack(c) == ciphertext:
            return digest(self._pack_trits(r) + self._pack_trits(m))
        return digest(secret_key[-SEED_BYTES:] + ciphertext)

    def unrelated_secrets(self, coins: bytes) -> bytes:
        """A secret key whose parts are distributed as a real one's, but do not belong together."""
        f, f_inverse = (self._independent(coins[i * self.n :]) for i in (0, 1))
        h_inverse = self._pack(self._unpack(coins[2 * self.n :]))
        f = f if self.weight else _correlated(f)
        return self._pack_trits(f) + self._pack_trits(f_inverse) + h_inverse + coins[-SEED_BYTES:]

    def _multiply(self, product: Numbers, *factors: Numbers) -> Numbers:
        for factor in factors:
            halves = np.append(np.convolve(product, factor), 0).reshape(2, self.n)
            product = centred(halves.sum(axis=0), 1 << self.q_bits)
        return product

    def _inverse(self, polynomial: Numbers, prime: int) -> Numbers:
        result = inverse(_mod_phi(polynomial), np.ones(self.n, np.int64), prime)
        return np.zeros(self.n, np.int64) if result is None else result

    def _independent(self, coins: bytes) -> Numbers:
        return np.append(centred(first_numbers(coins, self.n - 1, 8), 3), 0)

    def _sample(self, coins: bytes) -> tuple[Numbers, Numbers]:
        first, rest = self._independent(coins), coins[self.n - 1 :]
        if not self.weight:
            return first, self._independent(rest)
        digits = np.repeat([1, 2, 0], [self.weight // 2] * 2 + [self.n - 1 - self.weight])
        words = centred(4 * first_numbers(rest, self.n - 1, 30) + digits, 2**32)
        return first, np.append(centred(np.sort(words) % 4, 3), 0)

    def _lift(self, m: Numbers) -> Numbers:
        if self.weight:
            return m
        # (x - 1) times the sum of i x^i is n - Phi, and n is -1 mod 3.
        u = centred(_mod_phi(self._multiply(m, centred(-np.arange(self.n), 3))), 3)
        return np.roll(u, 1) - u

    def _pack(self, polynomial: Numbers) -> bytes:
        return to_bits(polynomial[:-1], self.q_bits)

    def _unpack(self, data: bytes) -> Numbers:
        return np.append(first_numbers(data, self.n - 1, self.q_bits), 0)

    def _unpack_sum_zero(self, data: bytes) -> Numbers:
        polynomial = self._unpack(data)
        polynomial[-1] = -polynomial.sum()
        return polynomial

    def _pack_trits(self, trits: Numbers) -> bytes:
        digits = np.pad(trits[:-1] % 3, (0, -(self.n - 1) % 5))
        return to_bits(digits.reshape(-1, 5) @ _POWERS_OF_3, 8)

    def _unpack_trits(self, data: bytes) -> Numbers:
        digits = first_numbers(data, self.trit_bytes, 8)[:, None] // _POWERS_OF_3
        return np.append(centred(digits.ravel()[: self.n - 1], 3), 0)


def _mod_phi(polynomial: Numbers) -> Numbers:
    return np.asarray(polynomial - polynomial[-1])


def _correlated(v: Numbers) -> Numbers:
    return np.where((np.arange(len(v)) % 2 == 0) & (v[:-1] @ v[1:] < 0), -v, v)


NTRU_SETS = (
    Ntru("ntruhps2048677", 677, 11, 254),
    Ntru("ntruhps4096821", 821, 12, 510),
    Ntru("ntruhrss701", 701, 13, None),
)
