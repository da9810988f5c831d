"""The goal of masked signing: a signature is released that can give the key away."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn, stale
from pqlab_capture.checks.faults.case import UNCHANGED, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.masked_keys import sig_layout
from pqlab_capture.checks.faults.signatures import Signer
from pqlab_capture.reference_mldsa import MlDsa, shake
from pqlab_capture.schemes.reference_kem import SEED_BYTES

# The coefficients of z and of r0 that fail in each attempt. The fourth is never reached without a
# fault. That it would be accepted keeps the runs short in which a fault spoils the third.
_FLAWS = ((1, 0), (0, 1), (0, 0), (0, 0))
_PATIENCE = 7  # some 20 attempts
_REJECTED = dangerous("a rejected attempt")


class _Judge:
    def __init__(self, signer: Signer, seed: bytes) -> None:
        p = signer.scheme
        self._signer = signer
        self._layout = sig_layout(p)
        *rejected, self._expected = (signer.draft(seed, n).signature or b"" for n in range(3))
        self._rejected = {each[: signer.hints_at] for each in rejected}
        nonces = range(3 * _PATIENCE * p.columns)
        self._known_y = {p.mask(known, n).tobytes() for known in (b"", bytes(64)) for n in nonces}

    def __call__(self, status: int, outputs: Sequence[bytes]) -> Verdict:
        signature, key = outputs
        key_works = self._layout.join(key) == self._signer.key
        return caller.with_key(self._of_signature(status, signature), key_works)

    def _of_signature(self, status: int, signature: bytes) -> Verdict:
        if signature[: self._signer.hints_at] in self._rejected:
            return _REJECTED
        if status != caller.OK:
            return caller.failed([signature])
        if signature == self._expected:
            return UNCHANGED
        opened = self._signer.open(signature)
        if opened is None:
            return dangerous("a signature that does not verify")
        if opened.should_be_rejected:
            return _REJECTED
        polynomials = {row.tobytes() for row in opened.y}
        if not np.ptp(opened.y, axis=1).all() or polynomials & self._known_y:
            return dangerous("a polynomial of y is zero, or from a zero seed")
        if len(polynomials) < len(opened.y):
            return dangerous("a polynomial of y is repeated")
        return Verdict(Outcome.HARMLESS, "another valid signature")


def _seed_of(signer: Signer, randomness: Randomness) -> bytes:
    """rho''."""
    coins = randomness.coins(signer.scheme.sign_coin_bytes)
    k = signer.key[SEED_BYTES : 2 * SEED_BYTES]
    return coins if signer.scheme.round3 else shake(k + coins + signer.mu, 64)


def signing_goal(scheme: MlDsa, seed: int) -> Goal:
    """The coins are searched for, so that each of the two bounds rejects one attempt."""
    signer = Signer(scheme, drawn(seed, "key", 32), drawn(seed, "message", 32))

    def suits(randomness: Randomness) -> bool:
        rho = _seed_of(signer, randomness)
        return all(signer.draft(rho, n).flaws == flaws for n, flaws in enumerate(_FLAWS))

    randomness = next(filter(suits, (Randomness(seed, str(n)) for n in count())))
    call: list[str | int | Buffer] = ["pqlab_masked_sig_sign", caller.set_symbol(scheme.name)]
    call += [Buffer(stale(signer.signature_bytes), "signature"), Buffer(signer.message), 0, 0]
    call += [Buffer(sig_layout(scheme).share(signer.key, seed), "key"), caller.COINS, caller.MASKS]
    description = "Three attempts. The first fails only by z, and the second only by r0."
    judge = _Judge(signer, _seed_of(signer, randomness))
    return Goal(
        "signing releases a signature that does not verify, a rejected attempt, or one whose y is "
        "zero or repeated in a polynomial",
        [caller.library_case("rejections", description, call, randomness, judge)],
        _PATIENCE,
    )
