"""Whole decapsulations of ML-KEM-768 and Saber, unmasked beside masked."""

from pqlab.studies.runs import LIMITS, Measure, Run, panels
from pqlab_analysis.study import Comparison, Study

TRACES = 4_000

_INTRODUCTION = [
    "Each campaign decapsulates on a simulated STM32F405, with a secret key that is fixed in one "
    "class of traces and random in the other. A t-test then compares the classes at every "
    "register, latch and bus that each instruction touches, from the first cycle to the last, one "
    "at a time and without noise. That is far more sensitive than a power measurement.",
    "The public key and one random ciphertext are the same in every trace, and every key rejects "
    "that ciphertext. So public data cannot cause a spike: every spike is the secret key's. "
    "Gaps in a plot are public work, such as expanding the matrix, where t is 0. Unprotected, such "
    "a stage still leaks at its start, as it overwrites what the stage before left behind.",
]

_SCHEMES = {
    "ml-kem-768": (
        "ML-KEM-768",
        "The unprotected code should leak from the moment it reads the key: the decrypted message, "
        "the noise derived from it, the re-encrypted ciphertext and the hash of z all depend on "
        "it. The masked code holds each of them in two shares, the comparison's verdict and the "
        "shared secret too, and should leak nowhere.",
    ),
    "saber": (
        "Saber",
        "The same for Saber, whose masked code is built from the same gadgets. Its rounding takes "
        "the place of ML-KEM's compression, and it chooses between the pre-key and z before the "
        "last hash.",
    ),
}

_CLOSING = [
    'The command "pqlab matrix" runs longer campaigns, with key generation, encapsulation and '
    'chosen ciphertexts. "pqlab demo --study paper" repeats a published evaluation of Saber.',
    *LIMITS,
]


def study(measure: Measure) -> Study:
    """Run every campaign through `measure`."""

    def compare(scheme: str, title: str, explanation: str) -> Comparison:
        experiment = f"{scheme}.decaps"
        unmasked = Run(f"{scheme}-unmasked", "Unprotected", experiment, True, unmasked=True)
        masked = Run(f"{scheme}-masked", "Masked", experiment, False)
        return Comparison(
            f"{title} decapsulation", [explanation], panels(measure, unmasked, masked)
        )

    comparisons = [compare(scheme, *text) for scheme, text in _SCHEMES.items()]
    return Study("Does decapsulation leak its key?", _INTRODUCTION, comparisons, _CLOSING)
