"""The goal of masked signing: a signature is released that can give the key away."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn, stale
from pqlab_capture.checks.faults.case import UNCHANGED, Case, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.masked_keys import sig_layout
from pqlab_capture.checks.faults.signatures import DIGEST_BYTES, PREHASH, Draft, Signer
from pqlab_capture.reference_mldsa import MlDsa, shake
from pqlab_capture.schemes.packing import Numbers
from pqlab_capture.schemes.reference_kem import SEED_BYTES

# The coefficients of z and of r0 that fail in each attempt. The fourth is never reached without a
# fault. That it would be accepted keeps the runs short in which a fault spoils the third.
_FLAWS = ((1, 0), (0, 1), (0, 0), (0, 0))
_PATIENCE = 7  # some 20 attempts
_REJECTED = dangerous("a rejected attempt")
_BY_CHANCE = 6  # no more coefficients of y agree, with a probability of 1 - 2^-50
_DESCRIPTIONS = {
    "rejections": "Hedged. The first attempt fails only by z, and the second only by r0.",
    "hints": "Deterministic, from mu. The first attempt fails only by its count of hints.",
    "deterministic": "Deterministic, from a digest if the set has that. One attempt.",
}


def _overlap(y: Numbers, others: Numbers) -> bool:
    """Whether a polynomial of y has more in common with one of the others than chance gives."""
    return bool((y[:, None] == others).sum(axis=2).max(initial=0) > _BY_CHANCE)


class _Judge:
    def __init__(self, signer: Signer, seed: bytes, attempts: int, is_hedged: bool) -> None:
        p = signer.scheme
        self._signer = signer
        self._layout = sig_layout(p)
        *rejected, self._expected = (signer.draft(seed, n).signature for n in range(attempts))
        self._rejected = {each[: signer.hints_at] for each in rejected if each}
        # Without coins, the fault-free call can be had as well, so its y is spent too.
        masks = np.array([p.mask(seed, n) for n in range(attempts * p.columns)])
        self._spent_y = masks[: -p.columns] if is_hedged else masks
        nonces = range(3 * _PATIENCE * p.columns)
        # rho'' is lost, or it is hashed without K and rnd.
        seeds = [b"", bytes(64), *(shake(bytes(n) + signer.mu, 64) for n in (0, 32, 64))]
        self._known_y = {p.mask(known, n).tobytes() for known in seeds for n in nonces}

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
        y = opened.y
        commonest = max(np.unique(row, return_counts=True)[1].max() for row in y)
        if commonest > _BY_CHANCE or {row.tobytes() for row in y} & self._known_y:
            return dangerous("a polynomial of y is partly constant, or from a zero seed")
        if any(_overlap(y[i : i + 1], y[:i]) for i in range(1, len(y))):
            return dangerous("a polynomial of y is repeated")
        if _overlap(y, self._spent_y):
            return dangerous("a polynomial of y has served another challenge")
        return Verdict(Outcome.HARMLESS, "another valid signature")


def _seed_of(signer: Signer, randomness: Randomness | None) -> bytes:
    """rho''. Without `randomness`, that of deterministic signing."""
    p, k = signer.scheme, signer.key[SEED_BYTES : 2 * SEED_BYTES]
    if randomness is None:
        return shake(k + bytes(0 if p.round3 else SEED_BYTES) + signer.mu, 64)
    coins = randomness.coins(p.sign_coin_bytes)
    return coins if p.round3 else shake(k + coins + signer.mu, 64)


def _case(
    name: str,
    signer: Signer,
    call: Sequence[str | int | Buffer],
    seed: int,
    randomness: Randomness | None = None,
) -> Case:
    """`call` is the function, and its arguments between the signature and the key."""
    scheme, rho = signer.scheme, _seed_of(signer, randomness)
    attempts = next(n for n in count() if signer.draft(rho, n).flaws == (0, 0)) + 1
    whole = [call[0], caller.set_symbol(scheme.name)]
    whole += [Buffer(stale(signer.signature_bytes), "signature"), *call[1:]]
    whole += [Buffer(sig_layout(scheme).share(signer.key, seed), "key")]
    whole += [caller.COINS if randomness else "pqlab_deterministic", caller.MASKS]
    judge = _Judge(signer, rho, attempts, randomness is not None)
    sources = randomness or Randomness(seed, name)
    return caller.library_case(name, _DESCRIPTIONS[name], whole, sources, judge)


def _rejections(signer: Signer, seed: int) -> Case:
    def suits(randomness: Randomness) -> bool:
        rho = _seed_of(signer, randomness)
        return all(signer.draft(rho, n).flaws == flaws for n, flaws in enumerate(_FLAWS))

    randomness = next(filter(suits, (Randomness(seed, str(n)) for n in count())))
    call = ("pqlab_masked_sig_sign", Buffer(signer.message), 0, 0)
    return _case("rejections", signer, call, seed, randomness)


def _hints(signer: Signer, seed: int) -> Case:
    def suits(each: Signer) -> bool:
        rho = _seed_of(each, None)
        return each.draft(rho, 0) == Draft(0, 0, None) and any(
            each.draft(rho, n).flaws == (0, 0) for n in (1, 2, 3)
        )

    found = next(filter(suits, (signer.with_mu(drawn(seed, f"mu {n}", 64)) for n in count())))
    call = ("pqlab_masked_sig_sign_mu", Buffer(found.mu, is_sized=False))
    return _case("hints", found, call, seed)


def _deterministic(signer: Signer, seed: int) -> Case:
    def suits(each: Signer) -> bool:
        """That the second would be accepted keeps the runs short that spoil the first."""
        return all(each.draft(_seed_of(each, None), n).flaws == (0, 0) for n in (0, 1))

    messages = (drawn(seed, f"message {n}", DIGEST_BYTES) for n in count())
    call: tuple[str | int, ...]
    if signer.scheme.round3:
        call, signers = ("pqlab_masked_sig_sign",), map(signer.with_message, messages)
    else:
        call, signers = ("pqlab_masked_sig_sign_digest", PREHASH), map(signer.with_digest, messages)
    found = next(filter(suits, signers))
    return _case("deterministic", found, (*call, Buffer(found.message), 0, 0), seed)


def signing_goal(scheme: MlDsa, seed: int) -> Goal:
    """Coins and messages are searched for, so that each check rejects one attempt."""
    signer = Signer(scheme, drawn(seed, "key", 32), drawn(seed, "message", 32))
    return Goal(
        "signing releases a signature that does not verify, a rejected attempt, or one whose y is "
        "zero or repeated in a polynomial",
        [case(signer, seed) for case in (_rejections, _hints, _deterministic)],
        _PATIENCE,
        shares_sample=True,
    )
