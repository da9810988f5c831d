"""The experiments that pqlab offers, named SCHEME.OPERATION[.DESIGN]."""

import difflib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pqlab_capture import reference
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.experiment import Experiment, Part, Role, Values
from pqlab_capture.sharing import pack, unpack

_WEIGHTS = np.array([number.bit_count() for number in range(32)], np.uint16)


@dataclass(frozen=True)
class _Saber:
    name: str
    rank: int
    mu: int
    message_bits: int

    def binomial(self, uniform: Bytes) -> Bytes:
        """Secrets as key generation draws them."""
        coins = unpack(uniform, 13)
        half = (1 << self.mu // 2) - 1
        return pack(_WEIGHTS[coins & half] - _WEIGHTS[coins >> 5 & half], 13)

    def out_of_range(self, packed: bytes) -> str | None:
        most = self.mu // 2
        if np.all((unpack(np.frombuffer(packed, np.uint8)[None], 13) + most) % 8192 <= 2 * most):
            return None
        return f"s needs 13-bit coefficients from -{most} to {most}; take it from a secret key"

    def secret(self, value: str, role: Role) -> Part:
        return Part(value, 416 * self.rank, role, self.binomial, self.out_of_range)

    def ciphertext(self, role: Role) -> Part:
        return Part("ct", 320 * self.rank + 32 * self.message_bits, role)

    def public_key(self) -> Part:
        """pk and H(pk), as the secret key holds them."""
        return Part("sk", 320 * self.rank + 64, Role.FIXED, _end_with_hash)


def _end_with_hash(uniform: Bytes) -> Bytes:
    rows = [bytes(row[:-32]) + hashlib.sha3_256(bytes(row[:-32])).digest() for row in uniform]
    return np.array([list(row) for row in rows], np.uint8)


def _inner_product(inputs: Values) -> Values:
    return {"v": reference.saber_inner_product(inputs["s"], inputs["ct"])}


def _saber_experiments(saber: _Saber) -> Iterator[Experiment]:
    def inner_product(design: str, tested: str, key: Role, ct: Role, why: str) -> Experiment:
        name = f"{saber.name}.inner-product{design}"
        parts = (saber.secret("s", key), saber.ciphertext(ct))
        return Experiment(
            name, saber.name, "inner-product", why, tested, parts, _inner_product, "base-mul"
        )

    yield inner_product(
        "",
        "key",
        Role.TESTED,
        Role.FIXED,
        "Decapsulation's inner product, with a fixed against a random secret key and one "
        "ciphertext throughout. Only the key differs between the classes, so a leak is the key's.",
    )
    yield inner_product(
        ".ciphertext",
        "ciphertext",
        Role.FIXED,
        Role.TESTED,
        "Decapsulation's inner product, with a fixed against a random ciphertext and one secret "
        "key throughout. The ciphertext is public and never masked, so even sound masked code "
        "shows spikes wherever it is handled.",
    )
    yield inner_product(
        ".public",
        "ciphertext",
        Role.RANDOM,
        Role.TESTED,
        "Decapsulation's inner product, with a fixed against a random ciphertext and a fresh "
        "secret key in every trace. There is no key to learn, so every spike comes from public "
        "data: a control for the ciphertext design.",
    )
    yield Experiment(
        f"{saber.name}.decaps",
        saber.name,
        "decaps",
        "A whole decapsulation, with fixed against random secrets s and z. The public key and "
        "one random ciphertext are the same throughout, and both classes reject it.",
        "key",
        (
            saber.secret("sk", Role.TESTED),
            saber.public_key(),
            Part("sk", 32, Role.TESTED),
            saber.ciphertext(Role.FIXED),
        ),
        lambda inputs: {"ss": reference.saber_rejection(inputs["sk"], inputs["ct"])},
        "base-mul",
    )


def _all() -> Iterator[Experiment]:
    for saber in (
        _Saber("lightsaber", 2, 10, 3),
        _Saber("saber", 3, 8, 4),
        _Saber("firesaber", 4, 6, 6),
    ):
        yield from _saber_experiments(saber)
    yield Experiment(
        "keccak.f1600",
        "keccak",
        "f1600",
        "One Keccak-f[1600] permutation of a fixed against a random 200-byte state.",
        "state",
        (Part("input", 200, Role.TESTED),),
        lambda inputs: {"output": reference.keccak_f1600(inputs["input"])},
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


EXPERIMENTS = {experiment.name: experiment for experiment in _all()}


def find_experiment(name: str) -> Experiment:
    """Look up an experiment, in any letter case."""
    if name.lower() in EXPERIMENTS:
        return EXPERIMENTS[name.lower()]
    close = difflib.get_close_matches(name.lower(), EXPERIMENTS, 1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    raise InputError(f"there is no experiment {name!r}; {hint}`pqlab list` shows them all")
