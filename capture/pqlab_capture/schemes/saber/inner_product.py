"""The first step of Saber's decapsulation as an operation: its definition and its experiments."""

from collections.abc import Iterator

from pqlab_capture.reference_saber import Saber, dot
from pqlab_capture.schemes.experiment import Experiment, Part, Role, Values
from pqlab_capture.schemes.kem_experiments import secret_part
from pqlab_capture.schemes.packing import from_bits, to_bits


def expected_product(inputs: Values) -> Values:
    """The sum of b'[j] * s[j] modulo (x^256 + 1, 2^10), as 256 little-endian halfwords."""
    s = from_bits(inputs["s"], 13)
    b = from_bits(inputs["ct"][: 320 * len(s)], 10)
    return {"v": to_bits(dot(s, b) % 1024, 16)}


def inner_product_experiments(saber: Saber) -> Iterator[Experiment]:
    """The three experiments of one parameter set."""

    def inner_product(design: str, tested: str, key: Role, ct: Role, why: str) -> Experiment:
        name = f"{saber.name}.inner-product{design}"
        parts = (secret_part(saber, "s", key), Part("ct", saber.ciphertext_bytes, ct))
        return Experiment(
            name, saber.name, "inner-product", why, tested, parts, expected_product, "base-mul"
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
