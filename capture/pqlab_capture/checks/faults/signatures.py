"""ML-DSA with the secret key at hand: signatures that break one rule, and what one was made of."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from pqlab_capture.reference_mldsa import (
    T0_BITS,
    MlDsa,
    Q,
    centred,
    decompose,
    expand_a,
    inverse_ntt,
    ntt,
    shake,
)
from pqlab_capture.schemes.packing import N, Numbers, from_bits, to_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES

PREHASH, DIGEST_BYTES = 3, 64  # PQLAB_PREHASH_SHA2_512
_PREHASH_IDENTIFIER = bytes.fromhex("06096086480165030402") + bytes([PREHASH])


@dataclass(frozen=True)
class Draft:
    """An attempt that is carried through, whatever its bounds say."""

    large_z: int
    large_r0: int
    """How many coefficients are beyond their bound."""
    signature: bytes | None
    """None if it cannot be encoded, or if its hints would not lead a verifier back to w1."""

    @property
    def flaws(self) -> tuple[int, int] | None:
        """Those two counts, if there is a signature."""
        return (self.large_z, self.large_r0) if self.signature else None


@dataclass(frozen=True)
class Opened:
    """What lies behind a signature that verifies."""

    y: Numbers
    should_be_rejected: bool


class Signer:
    """One key pair and one message, with an empty context."""

    def __init__(self, scheme: MlDsa, xi: bytes, message: bytes) -> None:
        self.scheme = scheme
        self.message = message
        self.public_key, self.key, _ = scheme.keygen(xi)
        prefix = b"" if scheme.round3 else bytes(2)
        self.mu = shake(shake(self.public_key, scheme.tr_bytes) + prefix + message, 64)
        s = scheme.eta - from_bits(self.key[scheme.shorts], scheme.short_bits)
        t0 = (1 << T0_BITS - 1) - from_bits(self.key[scheme.shorts.stop :], T0_BITS)
        self._secrets = ntt(np.vstack([s, t0]))
        self._t1 = ntt(from_bits(self.public_key[SEED_BYTES:], 10) << T0_BITS)
        self._a = expand_a(self.key[:SEED_BYTES], scheme.rows, scheme.columns)
        self._steps = (Q - 1) // (2 * scheme.gamma2)
        self.hints_at = scheme.commitment_bytes + 32 * scheme.columns * scheme.gamma1.bit_length()
        self.signature_bytes = self.hints_at + scheme.omega + scheme.rows

    def with_mu(self, mu: bytes) -> "Signer":
        """The same key, for a call that is given mu in place of a message."""
        other = copy(self)
        other.mu = mu
        return other

    def with_message(self, message: bytes) -> "Signer":
        """The same key, for another message."""
        return self._with(b"" if self.scheme.round3 else bytes(2), message)

    def with_digest(self, digest: bytes) -> "Signer":
        """The same key, for HashML-DSA with a digest of the kind `PREHASH` as its `message`."""
        return self._with(b"\1\0" + _PREHASH_IDENTIFIER, digest)

    def _with(self, prefix: bytes, message: bytes) -> "Signer":
        tr = shake(self.public_key, self.scheme.tr_bytes)
        other = self.with_mu(shake(tr + prefix + message, 64))
        other.message = message
        return other

    def _commitment(self, w1: Numbers) -> bytes:
        packed = to_bits(w1, (self._steps - 1).bit_length())
        return shake(self.mu + packed, self.scheme.commitment_bytes)

    def _products(self, c: Numbers) -> list[Numbers]:
        """c s1, c s2 and c t0."""
        columns = self.scheme.columns
        products = centred(inverse_ntt(self._secrets * c))
        return np.split(products, [columns, columns + self.scheme.rows])

    def draft(self, seed: bytes, number: int, flipped_byte: int | None = None) -> Draft:
        """Attempt `number` for rho'' = `seed`, answering a commitment with one bit wrong, if so."""
        p = self.scheme
        y = np.array([p.mask(seed, number * p.columns + i) for i in range(p.columns)])
        w = inverse_ntt((self._a * ntt(y)).sum(axis=1))
        w1, w0 = decompose(w, p.gamma2)
        commitment = bytearray(self._commitment(w1))
        if flipped_byte is not None:
            commitment[flipped_byte] ^= 1
        cs1, cs2, ct0 = self._products(ntt(p.challenge(bytes(commitment))))
        z, seen = y + cs1, w - cs2 + ct0
        hints = decompose(seen, p.gamma2)[0] != w1
        signature = None
        if (
            max(abs(z).max() / p.gamma1, abs(ct0).max() / p.gamma2) < 1
            and hints.sum() <= p.omega
            and np.array_equal(self._use_hints(seen, hints), w1)
        ):
            places = bytes(np.nonzero(hints)[1].tolist()).ljust(p.omega, b"\0")
            signature = bytes(commitment) + to_bits(p.gamma1 - z, p.gamma1.bit_length())
            signature += places + bytes(hints.sum(axis=1).cumsum().tolist())
        large_z, large_r0 = abs(z) >= p.gamma1 - p.beta, abs(w0 - cs2) >= p.gamma2 - p.beta
        return Draft(int(large_z.sum()), int(large_r0.sum()), signature)

    def forgery(self, seed: bytes) -> bytes:
        """What anyone can make, and a verifier accepts if it loses c or t1."""
        p = self.scheme
        z = np.array([p.mask(seed, i) for i in range(p.columns)]) // 2
        w1, _ = decompose(inverse_ntt((self._a * ntt(z)).sum(axis=1)), p.gamma2)
        response = to_bits(p.gamma1 - z, p.gamma1.bit_length())
        return self._commitment(w1) + response + bytes(p.omega + p.rows)

    def _use_hints(self, w: Numbers, hints: Numbers) -> Numbers:
        """Algorithm 40."""
        high, low = decompose(w, self.scheme.gamma2)
        return np.asarray((high + hints * np.where(low > 0, 1, -1)) % self._steps)

    def _hints(self, encoded: bytes) -> Numbers | None:
        """Algorithm 21."""
        omega = self.scheme.omega
        hints, start = np.zeros((self.scheme.rows, N), np.int64), 0
        for row, end in enumerate(encoded[omega:]):
            places = list(encoded[start:end])
            if not start <= end <= omega or places != sorted(set(places)):
                return None
            hints[row, places], start = 1, end
        return None if any(encoded[start:omega]) else hints

    def open(self, signature: bytes) -> Opened | None:
        """Algorithm 8. None if the signature does not verify."""
        p = self.scheme
        commitment = signature[: p.commitment_bytes]
        hints = self._hints(signature[self.hints_at :])
        z = p.gamma1 - from_bits(signature[len(commitment) : self.hints_at], p.gamma1.bit_length())
        if hints is None or abs(z).max() >= p.gamma1 - p.beta:
            return None
        both = ntt(np.vstack([z, p.challenge(commitment)]))
        seen = inverse_ntt((self._a * both[:-1]).sum(axis=1) - both[-1] * self._t1)
        w1 = self._use_hints(seen, hints)
        if self._commitment(w1) != commitment:
            return None
        cs1, _, ct0 = self._products(both[-1])
        r0 = centred(seen - ct0 - 2 * p.gamma2 * w1)
        return Opened(z - cs1, bool(max(abs(r0).max() + p.beta, abs(ct0).max()) >= p.gamma2))
