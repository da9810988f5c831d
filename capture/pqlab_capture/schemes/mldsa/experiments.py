"""The experiments on a signature scheme's whole operations (docs/reference/experiments.md).

In each, everything that is not masked is the same in both classes: through replay, or through an
attempt that every key rejects at the same check.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import count

import numpy as np

from pqlab_capture import draws
from pqlab_capture.draws import Bytes
from pqlab_capture.reference_mldsa import MU_BYTES, T0_BITS, MlDsa, shake
from pqlab_capture.schemes.experiment import Derived, Experiment, Part, Replay, Role, Values
from pqlab_capture.schemes.key_experiments import check_key, keygen_from_seed, refresh_key
from pqlab_capture.schemes.packing import N, from_bits, to_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES
from pqlab_capture.schemes.replay import Release, Tag, seed_checks
from pqlab_capture.sharing import pack

DEVIATIONS = 7
"""How far c s1 must stray for a random key to pass the check that `sign.rejected` fails."""

_RHO, _K, _TR, _SHORTS, _T0, _MU, _LAST, _COUNTER = range(8)  # the parts of signing's input
_COUNTER_BYTES = 2
_WIDE_SEED_BYTES = 64


def _short_part(scheme: MlDsa) -> Part:
    """s1 and s2, within 3% of uniform. The extreme has s1 = 0, and s2 packed as zeros."""
    width, largest = scheme.short_bits, 2 * scheme.eta
    size = scheme.shorts.stop - scheme.shorts.start

    def shape(uniform: Bytes) -> Bytes:
        """Each `width` bytes are a fraction, whose first eight digits become fields."""
        groups = uniform.reshape(-1, width).T.astype(np.uint64)
        fraction = sum(groups[i] << np.uint64(8 * i) for i in range(width))
        fields = np.empty((groups.shape[1], 8), np.uint16)
        for digit in range(8):
            fraction = (fraction & (1 << 8 * width) - 1) * (largest + 1)
            fields[:, digit] = fraction >> 8 * width
        return pack(fields.reshape(len(uniform), -1), width)

    def objection(data: bytes) -> str | None:
        if from_bits(data, width).max() <= largest:
            return None
        return (
            f"s1 and s2 need {width}-bit fields of at most {largest}; take them from a secret key"
        )

    s1 = to_bits(np.full((scheme.columns, N), scheme.eta), width)
    return Part("sk", size, Role.TESTED, shape, objection, extreme=s1.ljust(size, b"\0"))


def _key(scheme: MlDsa, k: Role) -> tuple[Part, ...]:
    return (
        Part("sk", SEED_BYTES, Role.FIXED),
        Part("sk", SEED_BYTES, k),
        Part("sk", scheme.tr_bytes, Role.FIXED),
        _short_part(scheme),
        Part("sk", 32 * T0_BITS * scheme.rows, Role.FIXED),
    )


def _key_and_mu(scheme: MlDsa, k: Role) -> tuple[Part, ...]:
    return (*_key(scheme, k), Part("mu", MU_BYTES, Role.FIXED))


def _public_parts(scheme: MlDsa, seed: int, k: bytes, shorts: bytes) -> tuple[Values, bytes]:
    """rho and mu from the seed, the tr and t0 of these secrets, and the key that they all make."""
    rho = draws.random_rows(seed, "rho", range(1), SEED_BYTES).tobytes()
    mu = draws.random_rows(seed, "mu", range(1), MU_BYTES).tobytes()
    _, public_key, t0 = scheme.public_parts(rho, shorts)
    parts = {"rho": rho, "tr": shake(public_key, scheme.tr_bytes), "t0": t0, "mu": mu}
    return parts, parts["rho"] + k + parts["tr"] + shorts + parts["t0"]


def _derived(public: Values, others: dict[int, bytes]) -> Derived:
    numbers = {_RHO: "rho", _TR: "tr", _T0: "t0", _MU: "mu"}
    return Derived({number: public[name] for number, name in numbers.items()} | others)


def _keygen(scheme: MlDsa) -> Experiment:
    def expect(inputs: Values) -> Values:
        public_key, secret_key, _ = scheme.keygen(inputs["coins"])
        return {**inputs, "pk": public_key, "sk": secret_key}

    def replayed(inputs: Values, own: Values, fixed: Values) -> Values:
        """A trace keeps its own K, and its own nibbles where the fixed seed's are accepted."""
        key = bytearray(fixed["sk"])
        key[SEED_BYTES : 2 * SEED_BYTES] = own["sk"][SEED_BYTES : 2 * SEED_BYTES]
        key[scheme.shorts] = scheme.pack_accepted(
            scheme.candidates(inputs["coins"])[0], scheme.candidates(fixed["coins"])[1]
        )
        return {"pk": fixed["pk"], "sk": bytes(key)}

    return Experiment(
        f"{scheme.name}.keygen",
        scheme.name,
        "keygen",
        "A whole key generation, with a fixed against a random seed. Masked code is given the "
        "fixed seed's rho, rejected nibbles and t in both classes, in place of its own.",
        "seed",
        (Part("coins", SEED_BYTES, Role.TESTED),),
        expect,
        "sample-secret",
        Replay(lambda fixed: scheme.keygen(fixed["coins"])[2], replayed),
    )


def _two_attempts(scheme: MlDsa, tested: bytes, seed: int) -> Derived:
    """Searches until the first attempt fails at a polynomial of z, and the second is accepted.

    It varies mu. Dilithium's rho'' is its coins, so there it varies their last two bytes.
    """
    end = SEED_BYTES + scheme.shorts.stop - scheme.shorts.start
    public, key = _public_parts(scheme, seed, tested[:SEED_BYTES], tested[SEED_BYTES:end])
    for number in count():
        counter = number.to_bytes(_COUNTER_BYTES, "little")
        mu = public["mu"][:-_COUNTER_BYTES] + counter
        attempts = scheme.attempts(key, mu, tested[end:] + counter * scheme.round3)
        if (next(attempts).failed_check or 0) >= scheme.rows:
            second = next(attempts)
            if second.signature and second.releases[-1].tag == Tag.R0:  # t would not fit the script
                break
    return _derived(public, {_MU: mu} | ({_COUNTER: counter} if scheme.round3 else {}))


def _sign(scheme: MlDsa) -> Experiment:
    def expect(inputs: Values) -> Values:
        return {**inputs, "sig": scheme.sign(inputs["sk"], inputs["mu"], inputs["coins"])}

    def releases(fixed: Values) -> list[Release]:
        attempts = scheme.attempts(fixed["sk"], fixed["mu"], fixed["coins"])
        checks = seed_checks(scheme.sign_coin_bytes)
        return checks + [release for attempt in attempts for release in attempt.releases]

    coins = [Part("coins", scheme.sign_coin_bytes - _COUNTER_BYTES * scheme.round3, Role.TESTED)]
    if scheme.round3:
        coins.append(Part("coins", _COUNTER_BYTES, Role.FIXED))
    return Experiment(
        f"{scheme.name}.sign",
        scheme.name,
        "sign-mu",
        "A whole hedged signing of one mu, with fixed against random K, s1, s2 and coins. Masked "
        "code is given the fixed input's w1, verdicts, z and r0 in both classes: one attempt that "
        "z rejects, and one that is accepted.",
        "secrets",
        (*_key_and_mu(scheme, Role.TESTED), *coins),
        expect,
        "decompose",
        Replay(releases, lambda _inputs, own, fixed: {**own, "sig": fixed["sig"]}),
        partial(_two_attempts, scheme),
    )


def _always_rejected(scheme: MlDsa, tested: bytes, seed: int) -> Derived:
    """Searches for a rho'' whose attempt every key rejects at the last polynomial of z.

    Each earlier check has a margin of beta, which no c s exceeds. In the last, some coefficient of
    y is beyond the bound by DEVIATIONS standard deviations of c s1.
    """
    public, key = _public_parts(scheme, seed, bytes(SEED_BYTES), tested)
    deviation = math.sqrt(scheme.tau * scheme.eta * (scheme.eta + 1) / 3)
    beyond = scheme.gamma1 - scheme.beta + DEVIATIONS * deviation

    def suits(candidate: bytes) -> bool:
        if abs(scheme.mask(candidate, scheme.columns - 1)).max() < beyond:
            return False
        attempt = scheme.attempt(key, public["mu"], candidate)
        return bool(
            attempt.failed_check == scheme.rows + scheme.columns - 1
            and abs(attempt.w0).max() < scheme.gamma2 - 2 * scheme.beta
            and abs(attempt.y[:-1]).max() < scheme.gamma1 - 2 * scheme.beta
        )

    candidates = (shake(f"{seed}/{number}".encode(), _WIDE_SEED_BYTES) for number in count())
    return _derived(public, {_LAST: next(filter(suits, candidates))})


def _rejected(scheme: MlDsa) -> Experiment:
    def expect(inputs: Values) -> Values:
        """The count is the design's, so a trace that stops at another check is a wrong answer."""
        releases = 2 * scheme.rows + scheme.columns
        commitment = scheme.attempt(inputs["sk"], inputs["mu"], inputs["seed"]).commitment
        return {
            "sk": inputs["sk"],
            "sig": commitment.ljust(scheme.commitment_bytes + SEED_BYTES, b"\0"),
            "releases": releases.to_bytes(4, "little"),
        }

    return Experiment(
        f"{scheme.name}.sign.rejected",
        scheme.name,
        "attempt",
        "One attempt of signing, with fixed against random s1 and s2 and no replay. rho, mu and "
        "rho'' are the same throughout, and so chosen that every key passes each check but the "
        "last. w1 and the verdicts are really recombined; z and r0 must stay in shares.",
        "key",
        (*_key_and_mu(scheme, Role.FIXED), Part("seed", _WIDE_SEED_BYTES, Role.FIXED)),
        expect,
        "response",
        derive=partial(_always_rejected, scheme),
    )


def _sound(scheme: MlDsa, tested: bytes, seed: int) -> Derived:
    """A rho from the seed, with the tr and the t0 that the tested s1 and s2 have under it."""
    public, _ = _public_parts(scheme, seed, tested[:SEED_BYTES], tested[SEED_BYTES:])
    return Derived({_RHO: public["rho"], _TR: public["tr"], _T0: public["t0"]})


def sig_experiments(scheme: MlDsa) -> Iterator[Experiment]:
    """The experiments of one parameter set."""
    yield _keygen(scheme)
    yield _sign(scheme)
    yield _rejected(scheme)
    yield keygen_from_seed(_keygen(scheme))
    yield check_key(scheme.name, _key(scheme, Role.TESTED), partial(_sound, scheme))
    yield refresh_key(scheme.name, _key(scheme, Role.TESTED))
