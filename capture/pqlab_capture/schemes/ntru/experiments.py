"""The experiments on NTRU and NTRU Prime (docs/campaigns.md). They are unmasked, and leak."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from pqlab_capture.draws import Bytes
from pqlab_capture.schemes.experiment import Experiment, Part, Role
from pqlab_capture.schemes.kem_experiments import expected_encapsulation, expected_keys
from pqlab_capture.schemes.ntru.reference import Ntru
from pqlab_capture.schemes.ntruprime.reference import WORDS_BYTES, NtruPrime, Streamlined
from pqlab_capture.schemes.reference_kem import SEED_BYTES

_Kem = Ntru | NtruPrime


def _made_by(make: Callable[[bytes], bytes], coin_bytes: int, uniform: Bytes) -> Bytes:
    """Each row is too short to be the coins, so it is their seed."""
    made = (make(hashlib.shake_128(row.tobytes()).digest(coin_bytes)) for row in uniform)
    return np.array([np.frombuffer(value, np.uint8) for value in made])


def _public_key(kem: _Kem, value: str) -> Part:
    shape = partial(_made_by, lambda coins: kem.keygen(coins)[0], kem.keygen_coin_bytes)
    return Part(value, kem.public_key_bytes, Role.FIXED, shape)


def _secret_key(kem: _Kem) -> tuple[Part, ...]:
    shape = partial(_made_by, kem.unrelated_secrets, 2 * WORDS_BYTES)
    if isinstance(kem, Ntru):
        return (Part("sk", kem.secret_key_bytes, Role.TESTED, shape),)
    return (
        Part("sk", kem.s_bytes, Role.TESTED, shape, kem.objection),
        _public_key(kem, "sk"),
        Part("sk", kem.rho_bytes, Role.TESTED),
        Part("sk", SEED_BYTES, Role.FIXED),
    )


def ntru_experiments(kem: _Kem) -> Iterator[Experiment]:
    """The three experiments of one parameter set."""
    objection = kem.retry_objection if isinstance(kem, Streamlined) else None
    yield Experiment(
        f"{kem.name}.keygen",
        kem.name,
        "keygen",
        "A whole key generation, with fixed against random coins.",
        "coins",
        (Part("coins", kem.keygen_coin_bytes, Role.TESTED, objection=objection),),
        partial(expected_keys, kem.keygen),
        "sample-secret",
    )
    yield Experiment(
        f"{kem.name}.encaps",
        kem.name,
        "encaps",
        "A whole encapsulation to one public key, with a fixed against a random message.",
        "message",
        (_public_key(kem, "pk"), Part("coins", kem.encaps_coin_bytes, Role.TESTED)),
        partial(expected_encapsulation, kem.encaps),
        "sample-secret",
    )
    yield Experiment(
        f"{kem.name}.decaps",
        kem.name,
        "decaps",
        "A whole decapsulation, with fixed against random secrets. The public parts of the key "
        "and one random ciphertext are the same throughout, and both classes reject it.",
        "key",
        (*_secret_key(kem), Part("ct", kem.ciphertext_bytes, Role.FIXED)),
        lambda inputs: {"ss": kem.decaps(inputs["sk"], inputs["ct"])},
        "multiply",
    )
