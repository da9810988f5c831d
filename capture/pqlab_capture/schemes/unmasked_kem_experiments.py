"""The experiments on a KEM that has no masked code, and therefore leaks."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from pqlab_capture.draws import Bytes
from pqlab_capture.schemes.experiment import Experiment, Part, Role
from pqlab_capture.schemes.kem_experiments import expected_encapsulation, expected_keys


class PlainKem(Protocol):
    """What the experiments need from a parameter set's plain definition."""

    @property
    def name(self) -> str: ...
    @property
    def public_key_bytes(self) -> int: ...
    @property
    def ciphertext_bytes(self) -> int: ...
    @property
    def keygen_coin_bytes(self) -> int: ...
    @property
    def encaps_coin_bytes(self) -> int: ...

    def keygen(self, coins: bytes, /) -> tuple[bytes, bytes]:
        """The public key and the secret key."""

    def encaps(self, public_key: bytes, coins: bytes, /) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret."""

    def decaps(self, secret_key: bytes, ciphertext: bytes, /) -> bytes:
        """The shared secret."""


def made_by(make: Callable[[bytes], bytes], coin_bytes: int) -> Callable[[Bytes], Bytes]:
    """The shape of a part that `make` builds from coins. Each uniform row is their seed."""

    def shape(uniform: Bytes) -> Bytes:
        made = (make(hashlib.shake_128(row.tobytes()).digest(coin_bytes)) for row in uniform)
        return np.array([np.frombuffer(value, np.uint8) for value in made])

    return shape


def public_key_part(kem: PlainKem, value: str) -> Part:
    """One valid public key for all traces, as a part of the input `value`."""
    shape = made_by(lambda coins: kem.keygen(coins)[0], kem.keygen_coin_bytes)
    return Part(value, kem.public_key_bytes, Role.FIXED, shape)


def unmasked_kem_experiments(
    kem: PlainKem,
    secret_key: Sequence[Part],
    coin_objection: Callable[[bytes], str | None] | None = None,
) -> Iterator[Experiment]:
    """The three experiments of one parameter set.

    `secret_key` has the parts of decapsulation's "sk", with the secret ones tested.
    `coin_objection` says why key generation cannot use some fixed coins, if so.
    """
    yield Experiment(
        f"{kem.name}.keygen",
        kem.name,
        "keygen",
        "A whole key generation, with fixed against random coins.",
        "coins",
        (Part("coins", kem.keygen_coin_bytes, Role.TESTED, objection=coin_objection),),
        partial(expected_keys, kem.keygen),
        "sample-secret",
    )
    yield Experiment(
        f"{kem.name}.encaps",
        kem.name,
        "encaps",
        "A whole encapsulation to one public key, with a fixed against a random message.",
        "message",
        (public_key_part(kem, "pk"), Part("coins", kem.encaps_coin_bytes, Role.TESTED)),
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
        (*secret_key, Part("ct", kem.ciphertext_bytes, Role.FIXED)),
        lambda inputs: {"ss": kem.decaps(inputs["sk"], inputs["ct"])},
        "multiply",
    )
