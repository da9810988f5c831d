"""The experiments on Keccak."""

import hashlib
from collections.abc import Iterator

from pqlab_capture.schemes.experiment import Experiment, Part, Role
from pqlab_capture.schemes.keccak.derivation import derivation_experiments
from pqlab_capture.schemes.keccak.reference import keccak_f1600


def keccak_experiments() -> Iterator[Experiment]:
    """The permutation, one hash, and key derivation."""
    yield Experiment(
        "keccak.f1600",
        "keccak",
        "f1600",
        "One Keccak-f[1600] permutation of a fixed against a random 200-byte state.",
        "state",
        (Part("input", 200, Role.TESTED),),
        lambda inputs: {"output": keccak_f1600(inputs["input"])},
        "permute",
    )
    yield Experiment(
        "keccak.sha3-512",
        "keccak",
        "sha3-512",
        "SHA3-512 of a fixed against a random 64-byte secret, as decapsulation hashes the "
        "decrypted message: sharing the state, absorbing, permuting and squeezing.",
        "input",
        (Part("input", 64, Role.TESTED),),
        lambda inputs: {"output": hashlib.sha3_512(inputs["input"]).digest()},
        "permute",
    )
    yield from derivation_experiments()
