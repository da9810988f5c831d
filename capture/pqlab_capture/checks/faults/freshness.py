"""The goal of masked key generation and encapsulation: a zero or repeated seed, nonce or noise."""

import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn, stale
from pqlab_capture.checks.faults.case import UNCHANGED, WRONG, Case, Goal, Judge, Verdict, dangerous
from pqlab_capture.checks.faults.masked_keys import KeyLayout, kem_layout, sig_layout
from pqlab_capture.reference_mldsa import T0_BITS, MlDsa, centred, expand_a, inverse_ntt, ntt
from pqlab_capture.schemes.packing import Numbers, from_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem, binomial, hash_g

_GOAL = "success comes with a result from a zero or repeated seed, nonce or noise polynomial"
_DESCRIPTION = "Random coins. A second call, with other coins, gets the same fault."
_SEED_DESCRIPTION = "A seed in two shares. A second call, with another seed, gets the same fault."
_ZERO, _REPEATED = "a noise polynomial is zero", "a noise polynomial is repeated"
_KNOWN_SEED = "a noise polynomial is from a zero or public seed"

# ML-KEM's e2 is so small that it changes only a few bytes of a ciphertext, which another e2 may do
# alike. With coins at which it changes three, that happens about once in 20 calls.
_TELLING_BYTES, _FAINT_BYTES, _TWINS_FOR_FAINT = 24, 3, 7

_Parts = tuple[Numbers, list[bytes]]
"""The small polynomials of a key pair, and its seeds."""


def _judge_failure(status: int, outputs: Sequence[bytes]) -> Verdict:
    if status == caller.OK:
        return dangerous("success, although the source of the seed has failed")
    verdict = caller.failed(outputs)
    return UNCHANGED if verdict.outcome == Outcome.DETECTED else verdict


def _judge_stuck(sound: Judge, status: int, outputs: Sequence[bytes]) -> Verdict:
    """A skip may leave fresh masks in the place of a draw. The seed is then as good as any."""
    return sound(status, outputs) if status == caller.OK else _judge_failure(status, outputs)


def _broken(case: Case, source: str, sound_seeds: int, judge: Judge) -> Case:
    return replace(
        case,
        arguments=[source if each == caller.COINS else each for each in case.arguments],
        memory=[*case.memory, (caller.SOUND_DRAWS, (2 * sound_seeds).to_bytes(4, "little"))],
        judge=judge,
        twins=(),
    )


def _failures(case: Case, seed_bytes: int) -> Iterator[Case]:
    """The same call with coins that fail from each of its seeds on, or stick for the last."""
    seeds = seed_bytes // SEED_BYTES
    for sound in range(seeds):
        yield replace(
            _broken(case, caller.FAILING_COINS, sound, _judge_failure),
            name=f"failure-{sound + 1}",
            description=f"The source of the coins fails, from seed {sound + 1} on.",
        )
    stuck, twin = (
        _broken(each, caller.STUCK_COINS, seeds - 1, partial(_judge_stuck, each.judge))
        for each in (case, case.twins[0])
    )
    description = "The source of the coins gives the same bytes for both shares of the last seed."
    yield replace(stuck, name="stuck", description=description, twins=[twin])


def _kem_parts(kem: Kem, public_key: bytes, key: bytes) -> _Parts:
    polynomials = kem.key_polynomials(public_key, key[: kem.s_bytes])
    return polynomials, [public_key[-SEED_BYTES:], key[-SEED_BYTES:]]


def _sig_parts(p: MlDsa, public_key: bytes, key: bytes) -> _Parts:
    """s2 is as the key stores it, and also as it went into t."""
    rho, s = public_key[:SEED_BYTES], p.eta - from_bits(key[p.shorts], p.short_bits)
    t0 = (1 << T0_BITS - 1) - from_bits(key[p.shorts.stop :], T0_BITS)
    t = (from_bits(public_key[SEED_BYTES:], 10) << T0_BITS) + t0
    product = (expand_a(rho, p.rows, p.columns) * ntt(s[: p.columns])).sum(axis=1)
    used = centred(t - inverse_ntt(product))
    differs = (used != s[p.columns :]).any(axis=1)
    return np.vstack([s, used[differs]]), [rho, key[SEED_BYTES : 2 * SEED_BYTES]]


@dataclass(frozen=True)
class _KeyJudge:
    expected: tuple[bytes, bytes]
    layout: KeyLayout
    parts: Callable[[bytes, bytes], _Parts]
    from_public_seed: frozenset[bytes] = frozenset()

    def __call__(self, status: int, outputs: Sequence[bytes]) -> Verdict:
        if status != caller.OK:
            return caller.failed(outputs)
        pair = outputs[0], self.layout.join(outputs[1])
        if pair == self.expected:
            return UNCHANGED
        polynomials, seeds = self.parts(*pair)
        rows = {row.tobytes() for row in polynomials}
        if not all(map(any, seeds)) or len(set(seeds)) < len(seeds):
            return dangerous("a seed is zero, or the same as another")
        if not np.ptp(polynomials, axis=1).all():
            return dangerous(_ZERO)
        if len(rows) < len(polynomials):
            return dangerous(_REPEATED)
        if rows & self.from_public_seed:
            return dangerous(_KNOWN_SEED)
        return WRONG._replace(secrets=frozenset([*rows, *seeds]))


def _keygen_goal(
    function: str, scheme: str, seed: int, seed_bytes: int, judge_of: Callable[[bytes], _KeyJudge]
) -> Goal:
    def case(name: str, from_seed: bool) -> Case:
        randomness = Randomness(seed, name)
        coins = randomness.coins(seed_bytes)
        judge = judge_of(coins)
        public_key, key = judge.expected
        call: list[str | Buffer] = [function + "_from_seed" * from_seed, caller.set_symbol(scheme)]
        call += [Buffer(stale(len(public_key)), "public key")]
        call += [Buffer(stale(len(key) + judge.layout.extra_bytes), "key")]
        share = drawn(seed, f"{name} share", seed_bytes)
        shares = [Buffer(share, is_sized=False), Buffer(caller.xor(coins, share))]
        call += [*shares, caller.MASKS] if from_seed else [caller.COINS, caller.MASKS]
        description = _SEED_DESCRIPTION if from_seed else _DESCRIPTION
        return caller.library_case(name, description, call, randomness, judge)

    coins, stored = (
        replace(case(name, name == "seed"), twins=[case(f"other {name}", name == "seed")])
        for name in ("coins", "seed")
    )
    return Goal(_GOAL, [coins, stored, *_failures(coins, seed_bytes)])


def kem_keygen_goal(kem: Kem, seed: int) -> Goal:
    """The noise is what is left of the public key once A s is taken away."""

    def judge_of(coins: bytes) -> _KeyJudge:
        pair = kem.keygen(coins)
        small = binomial(b"".join(kem.noise_streams(pair[0][-SEED_BYTES:])), kem.eta)
        encoded = kem.encode_secrets(small.astype(np.int16)).tobytes()
        known = frozenset(row.tobytes() for row in from_bits(encoded, kem.s_bits))
        return _KeyJudge(pair, kem_layout(kem), partial(_kem_parts, kem), known)

    return _keygen_goal("pqlab_masked_kem_keygen", kem.name, seed, kem.keygen_coin_bytes, judge_of)


def sig_keygen_goal(scheme: MlDsa, seed: int) -> Goal:
    """As `kem_keygen_goal`."""

    def judge_of(coins: bytes) -> _KeyJudge:
        return _KeyJudge(scheme.keygen(coins)[:2], sig_layout(scheme), partial(_sig_parts, scheme))

    return _keygen_goal("pqlab_masked_sig_keygen", scheme.name, seed, SEED_BYTES, judge_of)


@dataclass(frozen=True)
class _EncapsJudge:
    expected: tuple[bytes, bytes]
    weak: dict[bytes, frozenset[tuple[str, int]]]
    """The ciphertexts that weak noise gives, each with those of `_weak_noise` that give it."""
    u_bytes: int

    def __call__(self, status: int, outputs: Sequence[bytes]) -> Verdict:
        if status != caller.OK:
            return caller.failed(outputs)
        ciphertext, secret = outputs[0], caller.joined(outputs[1])
        suspicions = self.weak.get(ciphertext, frozenset())
        if (ciphertext, secret) == self.expected:
            return UNCHANGED._replace(suspicions=suspicions)
        if suspicions and _distance(ciphertext, self.expected[0]) >= _TELLING_BYTES:
            return dangerous(min(suspicions)[0])
        secrets = frozenset([secret, ciphertext[: self.u_bytes]])
        return WRONG._replace(secrets=secrets, suspicions=suspicions)


def _distance(first: bytes, second: bytes) -> int:
    return sum(map(operator.ne, first, second))


def _weak_noise(kem: Kem, streams: list[bytes]) -> Iterator[tuple[str, list[bytes]]]:
    """What may become of the noise: of one polynomial, or of all from some one on."""
    count = len(streams)
    others = [(_ZERO, [bytes(len(streams[0]))] * count)]
    others += [(_KNOWN_SEED, kem.noise_streams(seed)) for seed in (b"", bytes(SEED_BYTES))]
    for at in range(count):
        copies = [(_REPEATED, [stream] * count) for stream in streams[:at] + streams[at + 1 :]]
        for effect, other in others + copies:
            yield effect, [*streams[:at], other[at], *streams[at + 1 :]]
        for effect, other in others + copies[at - 1 : at]:
            yield effect, streams[:at] + other[at:]
        for back in range(1, at + 1):  # a nonce that stands still or goes back
            yield _REPEATED, streams[:at] + streams[at - back : count - back]


class _Encapsulation:
    """One call's noise, and what weaker noise would make of the ciphertext."""

    def __init__(self, kem: Kem, public_key: bytes, randomness: Randomness) -> None:
        self._kem, self._public_key, self._randomness = kem, public_key, randomness
        message = kem.message(randomness.coins(SEED_BYTES))
        self._streams = kem.noise_streams(hash_g(message, public_key)[1])
        self._encrypt = partial(kem.encrypt_from, public_key, message)
        self.ciphertext = self._encrypt(self._streams)
        without_last = self._encrypt([*self._streams[:-1], bytes(len(self._streams[-1]))])
        self.bytes_of_last = _distance(self.ciphertext, without_last)

    def weak(self, only_last: bool) -> dict[bytes, frozenset[tuple[str, int]]]:
        """For `_EncapsJudge`."""
        found: dict[bytes, frozenset[tuple[str, int]]] = {}
        for number, (effect, streams) in enumerate(_weak_noise(self._kem, self._streams)):
            if not only_last or streams[:-1] == self._streams[:-1]:
                ciphertext = self._encrypt(streams)
                found[ciphertext] = found.get(ciphertext, frozenset()) | {(effect, number)}
        return found

    def case(self, name: str, only_last: bool) -> Case:
        """The call."""
        kem, public_key, randomness = self._kem, self._public_key, self._randomness
        expected = kem.encaps(public_key, randomness.coins(SEED_BYTES))
        call: list[str | Buffer] = ["pqlab_masked_kem_encaps", caller.set_symbol(kem.name)]
        call += [Buffer(stale(kem.ciphertext_bytes), "ciphertext")]
        call += [Buffer(stale(2 * SEED_BYTES), "secret", is_sized=False), Buffer(public_key)]
        call += [caller.COINS, caller.MASKS]
        judge = _EncapsJudge(expected, self.weak(only_last), kem.u_bytes)
        return caller.library_case(name, _DESCRIPTION, call, randomness, judge)


def encapsulation_goal(kem: Kem, seed: int) -> Goal:
    """Compression hides the noise, so a ciphertext is compared with those that weak noise gives."""
    public_key = kem.keygen(drawn(seed, "key", kem.keygen_coin_bytes))[0]
    calls = (_Encapsulation(kem, public_key, Randomness(seed, str(n))) for n in itertools.count())
    suitable = (each for each in calls if each.bytes_of_last >= _FAINT_BYTES)
    first = next(each for each in suitable if each.ciphertext not in each.weak(only_last=True))
    count = _TWINS_FOR_FAINT if first.bytes_of_last < _TELLING_BYTES else 1
    twins = [each.case("other coins", only_last=True) for each in itertools.islice(suitable, count)]
    coins = replace(first.case("coins", only_last=False), twins=twins)
    return Goal(_GOAL, [coins, *_failures(coins, SEED_BYTES)])
