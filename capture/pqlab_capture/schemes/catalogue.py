"""The experiments that pqlab offers, named SCHEME.OPERATION[.DESIGN]."""

import difflib
import hashlib
from collections.abc import Iterator

from pqlab_capture.errors import InputError
from pqlab_capture.reference_mldsa import MLDSA_SETS
from pqlab_capture.reference_saber import SABER_SETS, Saber
from pqlab_capture.schemes import reference
from pqlab_capture.schemes.experiment import Experiment, Part, Role, Values
from pqlab_capture.schemes.gadgets.experiments import gadget_experiments
from pqlab_capture.schemes.gadgets.wide_experiments import wide_gadget_experiments
from pqlab_capture.schemes.kem_experiments import kem_experiments, secret_part
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from pqlab_capture.schemes.ntru.experiments import ntru_experiments
from pqlab_capture.schemes.ntru.reference import NTRU_SETS
from pqlab_capture.schemes.ntruprime.reference import NTRU_PRIME_SETS
from pqlab_capture.schemes.sig_experiments import sig_experiments


def _inner_product(inputs: Values) -> Values:
    return {"v": reference.saber_inner_product(inputs["s"], inputs["ct"])}


def _saber_experiments(saber: Saber) -> Iterator[Experiment]:
    def inner_product(design: str, tested: str, key: Role, ct: Role, why: str) -> Experiment:
        name = f"{saber.name}.inner-product{design}"
        parts = (secret_part(saber, "s", key), Part("ct", saber.ciphertext_bytes, ct))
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


def _all() -> Iterator[Experiment]:
    for saber in SABER_SETS:
        yield from _saber_experiments(saber)
        yield from kem_experiments(saber)
    for mlkem in MLKEM_SETS:
        yield from kem_experiments(mlkem)
    for ntru in (*NTRU_SETS, *NTRU_PRIME_SETS):
        yield from ntru_experiments(ntru)
    for mldsa in MLDSA_SETS:
        yield from sig_experiments(mldsa)
    yield from gadget_experiments()
    yield from wide_gadget_experiments()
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
