"""The experiments on a masked KEM's whole operations (docs/reference/experiments.md).

In each, everything that is not masked is the same in both classes: through inputs that do not
belong together, or through replay.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from pqlab_capture import draws
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.experiment import Derived, Experiment, Part, Replay, Role, Values
from pqlab_capture.schemes.key_experiments import check_key, keygen_from_seed, refresh_key
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem, digest

_S, _PUBLIC, _Z, _CIPHERTEXT = range(4)  # the parts of a decapsulation's input
_NOT_SMALL = "the fixed value is not valid: this design needs a small s; take it from a secret key"


def secret_part(kem: Kem, value: str, role: Role) -> Part:
    """s, with the distribution that key generation gives it."""

    def shape(uniform: Bytes) -> Bytes:
        return kem.encode_secrets(kem.small_coefficients(uniform))

    return Part(value, kem.s_bytes, role, shape, kem.objection)


def expected_keys(keygen: Callable[[bytes], tuple[bytes, bytes]], inputs: Values) -> Values:
    """The outputs of the operation "keygen", by any KEM's plain definition."""
    return dict(zip(("pk", "sk"), keygen(inputs["coins"]), strict=True))


def expected_encapsulation(
    encaps: Callable[[bytes, bytes], tuple[bytes, bytes]], inputs: Values
) -> Values:
    """The same for "encaps"."""
    return dict(zip(("ct", "ss"), encaps(inputs["pk"], inputs["coins"]), strict=True))


def _public_keys(kem: Kem, with_hash: bool, uniform: Bytes) -> Bytes:
    rows = []
    for row in uniform:
        key = kem.any_public_key(bytes(row[: kem.public_key_bytes]))
        rows.append(np.frombuffer(key + digest(key) * with_hash, np.uint8))
    return np.array(rows)


def _keygen(kem: Kem) -> Experiment:
    def replayed(_inputs: Values, own: Values, fixed: Values) -> Values:
        public = fixed["sk"][kem.s_bytes : -SEED_BYTES]
        return {
            "pk": fixed["pk"],
            "sk": own["sk"][: kem.s_bytes] + public + own["sk"][-SEED_BYTES:],
        }

    return Experiment(
        f"{kem.name}.keygen",
        kem.name,
        "keygen",
        "A whole key generation, with fixed against random seeds. Masked code is given the fixed "
        "seeds' matrix seed and public key in both classes, in place of recombining its own.",
        "seeds",
        (Part("coins", kem.keygen_coin_bytes, Role.TESTED),),
        partial(expected_keys, kem.keygen),
        "sample-secret",
        Replay(lambda fixed: kem.keygen_releases(fixed["pk"]), replayed),
    )


def _encaps(kem: Kem) -> Experiment:
    def replayed(inputs: Values, _own: Values, fixed: Values) -> Values:
        pre_key = kem.seal(inputs["pk"], kem.message(inputs["coins"]))[1]
        return {"ct": fixed["ct"], "ss": kem.shared_secret(pre_key, fixed["ct"])}

    return Experiment(
        f"{kem.name}.encaps",
        kem.name,
        "encaps",
        "A whole encapsulation to one public key, with a fixed against a random message. Masked "
        "code is given the fixed message's ciphertext in both classes, in place of recombining "
        "its own.",
        "message",
        (
            Part("pk", kem.public_key_bytes, Role.FIXED, partial(_public_keys, kem, False)),
            Part("coins", SEED_BYTES, Role.TESTED),
        ),
        partial(expected_encapsulation, kem.encaps),
        "sample-secret",
        Replay(lambda fixed: kem.encaps_releases(fixed["ct"]), replayed),
    )


def _own_public_key(kem: Kem, s: bytes, seed: int) -> bytes:
    return kem.public_key_of(s, draws.random_rows(seed, "pk", range(1), SEED_BYTES).tobytes())


def _accepted(kem: Kem, tested: bytes, seed: int) -> Derived:
    """The public key of s, and a valid ciphertext. Its message is z, so it is extreme when z is."""
    s, message = tested[: kem.s_bytes], tested[kem.s_bytes :]
    key = _own_public_key(kem, s, seed)
    ciphertext = kem.seal(key, message)[0]
    if kem.decrypt(s, ciphertext) != message:
        raise InputError(_NOT_SMALL)
    return Derived({_PUBLIC: key + digest(key), _CIPHERTEXT: ciphertext})


def _nearly_accepted(kem: Kem, tested: bytes, seed: int) -> Derived:
    """Flips the low bit of the first coefficient of v that leaves the message as it is."""
    valid = _accepted(kem, tested, seed).fixed
    for bit in range(8 * kem.u_bytes, 8 * kem.ciphertext_bytes, kem.v_bits):
        ciphertext = bytearray(valid[_CIPHERTEXT])
        ciphertext[bit // 8] ^= 1 << bit % 8
        if kem.decrypt(tested[: kem.s_bytes], bytes(ciphertext)) == tested[kem.s_bytes :]:
            return Derived({**valid, _CIPHERTEXT: bytes(ciphertext)})
    raise InputError(_NOT_SMALL)


def _oracle(kem: Kem, tested: bytes, seed: int) -> Derived:
    """A ciphertext of two constants and a second key: m' is 0 for the first key and 1 for that.

    u times any coefficient of s stays within 3/16 of the modulus, so only bit 0 of m' can be set.
    The second key's first coefficient is at one end of its range, and v falls between the two.
    """
    u = (3 << kem.u_bits - 4) // kem.eta
    other = kem.small_coefficients(draws.random_rows(seed, "s", range(1), kem.s_bytes))
    z = draws.random_rows(seed, "z", range(1), SEED_BYTES).tobytes()
    for v in range(1 << kem.v_bits):
        ciphertext = (u | v << 8 * kem.u_bytes).to_bytes(kem.ciphertext_bytes, "little")
        if any(kem.decrypt(tested[: kem.s_bytes], ciphertext)):
            continue
        for first in (kem.eta, -kem.eta):
            other[0, 0] = first
            s = kem.encode_secrets(other).tobytes()
            if int.from_bytes(kem.decrypt(s, ciphertext), "little") == 1:
                return Derived({_CIPHERTEXT: ciphertext}, {_S: s, _Z: z})
    raise InputError(_NOT_SMALL)


def _sound(kem: Kem, tested: bytes, seed: int) -> Derived:
    key = _own_public_key(kem, tested[: kem.s_bytes], seed)
    return Derived({_PUBLIC: key + digest(key)})


def _key(kem: Kem) -> tuple[Part, ...]:
    return (
        secret_part(kem, "sk", Role.TESTED),
        Part("sk", kem.public_key_bytes + SEED_BYTES, Role.FIXED, partial(_public_keys, kem, True)),
        Part("sk", SEED_BYTES, Role.TESTED),
    )


def _decaps(kem: Kem) -> Iterator[Experiment]:
    plain = Experiment(
        f"{kem.name}.decaps",
        kem.name,
        "decaps",
        "A whole decapsulation, with fixed against random secrets s and z. The public key and "
        "one random ciphertext are the same throughout, and both classes reject it.",
        "key",
        (*_key(kem), Part("ct", kem.ciphertext_bytes, Role.FIXED)),
        lambda inputs: {"sk": inputs["sk"], "ss": kem.decaps(inputs["sk"], inputs["ct"])},
        "base-mul",
        Replay(),
    )
    yield plain
    yield replace(
        plain,
        name=f"{plain.name}.accept",
        description="A whole decapsulation of one valid ciphertext, with its true key against "
        "random secrets s and z. One class accepts and the other rejects, so this passes only if "
        "the verdict and the shared secret stay in shares.",
        scope_stage="compare",
        derive=partial(_accepted, kem),
        classes=("true key", "random key"),
    )
    yield replace(
        plain,
        name=f"{plain.name}.near-miss",
        description="A whole decapsulation of a valid ciphertext with one low bit of v flipped, "
        "with its true key against random secrets s and z. Both classes reject, but one misses by "
        "a bit and the other everywhere, so this passes only if no partial comparison shows.",
        scope_stage="compare",
        derive=partial(_nearly_accepted, kem),
        classes=("near miss", "total mismatch"),
    )
    yield replace(
        plain,
        name=f"{plain.name}.oracle",
        description="A whole decapsulation of one sparse chosen ciphertext, with two fixed keys. "
        "One decrypts it to zero and the other to a single bit. Telling them apart is the "
        "plaintext-checking oracle that recovers a key.",
        scope_stage="permute",
        derive=partial(_oracle, kem),
        classes=("m' = 0", "m' = one bit"),
    )


def _decaps_with_one_key(kem: Kem) -> Experiment:
    def generated(uniform: Bytes) -> Bytes:
        keys = (kem.keygen(bytes(row[: kem.keygen_coin_bytes]))[1] for row in uniform)
        return np.array([np.frombuffer(key, np.uint8) for key in keys])

    return replace(
        next(_decaps(kem)),
        name=f"{kem.name}.decaps.ciphertext",
        description="A whole decapsulation with one key, and a fixed against a random ciphertext. "
        "The ciphertext is public and never masked, so even sound masked code shows spikes "
        "wherever it is handled. The random ones are what an attack on the key needs.",
        tested="ciphertext",
        parts=(
            Part("sk", sum(part.size for part in _key(kem)), Role.FIXED, generated),
            Part("ct", kem.ciphertext_bytes, Role.TESTED),
        ),
    )


def kem_experiments(kem: Kem) -> Iterator[Experiment]:
    """The experiments of one parameter set."""
    yield _keygen(kem)
    yield _encaps(kem)
    yield from _decaps(kem)
    yield _decaps_with_one_key(kem)
    yield keygen_from_seed(_keygen(kem))
    yield check_key(kem.name, _key(kem), partial(_sound, kem))
    yield refresh_key(kem.name, _key(kem))
