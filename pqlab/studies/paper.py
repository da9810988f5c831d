"""The three comparisons of the paper on multi-moduli NTTs for Saber."""

from dataclasses import replace

from pqlab.studies.runs import LIMITS, Measure, Run, panels
from pqlab_analysis.result import Result
from pqlab_analysis.study import Comparison, Study

TRACES = 10_000

_CIPHERTEXT = "saber.inner-product.ciphertext"
_CONTROL = "saber.inner-product.public"
_KEY = "saber.inner-product"
_PRODUCT = "inverse-ntt"
_KECCAK = "keccak.sha3-512"

_INTRODUCTION = [
    "This study repeats, on a simulated STM32F405, the leakage evaluation of Abdulrahman et al., "
    '"Multi-moduli NTTs for Saber on Cortex-M3 and Cortex-M4" (TCHES 2022, section 5.2, figures 3 '
    "to 5), with pqlab's own code. Its subjects are the first step of Saber's decapsulation, the "
    "inner product of the ciphertext and the secret key, and the hash that follows it.",
    "Each campaign splits its traces at random into two classes that differ in one input. A t-test "
    "then compares the classes at every register, latch and bus that each instruction touches, one "
    "at a time and without noise. That is far more sensitive than a power measurement, so the t "
    "values are much larger than the paper's.",
]


def _unexplained(masked: Result, control: Result) -> list[str]:
    """The stages whose spikes the control lacks, and the inverse NTT if it has any."""
    public = {(run.name, run.start) for run in control.stages if run.leak and run.name != _PRODUCT}
    return sorted({r.name for r in masked.stages if r.leak and (r.name, r.start) not in public})


def _compare_with_control(masked: Result, control: Result) -> str:
    if extra := _unexplained(masked, control):
        return f"Here public data does not account for the spikes in {', '.join(extra)}."
    return (
        f"Here each of the {sum(run.leak for run in masked.stages)} stage runs in which the masked "
        "code has spikes has them in the control too."
    )


def study(measure: Measure) -> Study:
    """Run every campaign through `measure`, and explain the results."""

    ciphertext = panels(
        measure,
        Run("ciphertext-unmasked", "Unprotected", _CIPHERTEXT, True, unmasked=True),
        Run("ciphertext-masked", "Masked; the ciphertext is public", _CIPHERTEXT, True),
        Run("ciphertext-control", "Control: masked, no fixed key", _CONTROL, True),
    )
    unexplained = _unexplained(ciphertext[1].result, ciphertext[2].result)
    ciphertext[1] = replace(ciphertext[1], as_explained=not unexplained)
    key = panels(
        measure,
        Run("key-unmasked", "Unprotected", _KEY, True, unmasked=True),
        Run("key-masked", "Masked", _KEY, False),
    )
    keccak = panels(
        measure,
        Run("keccak-masks-off", "Masks off", _KECCAK, True, masks=False),
        Run("keccak-masked", "Masks on", _KECCAK, False),
    )
    comparisons = [
        Comparison(
            "Fixed against random ciphertext",
            [
                "The paper's figure 3. The key is the same in every trace, and the ciphertext is "
                "fixed in one class and random in the other. The ciphertext is public, so it is "
                "never masked, and any code that handles it shows spikes. They are not a flaw.",
                "Spikes from public data are those in ntt-public, which transforms the "
                "ciphertext; in base-mul, where it is one factor of every product; and at the "
                "very start of an ntt-secret that follows, as registers and buses still hold it. "
                "The stage to watch is inverse-ntt. It works on the product of ciphertext and "
                "key, which gives the key away when unprotected, and is two random shares when "
                "masked.",
                "The control draws a fresh key for every trace, so there is no key to learn and "
                "all its spikes come from public data. "
                + _compare_with_control(ciphertext[1].result, ciphertext[2].result),
            ],
            ciphertext,
        ),
        Comparison(
            "Fixed against random key",
            [
                "The paper's figure 4. The ciphertext is the same in every trace, so public data "
                "cannot cause a spike: every spike is the key's. The unprotected code should leak "
                "from the moment it reads the key, even in a later ntt-public, which overwrites "
                "what the key left in registers and buffers. The masked code gets the key in two "
                "fresh shares, takes one after the other, and should leak nowhere."
            ],
            key,
        ),
        Comparison(
            "Keccak with masks off and on",
            [
                "The paper's figure 5, which shows the start of SHA3-512; here it is the whole "
                "hash. The input stands for the decrypted message: a secret, fixed in one class "
                "and random in the other. Both campaigns run the same instructions. With masks off "
                "every mask is zero, which shows that the test would find a leak in this code."
            ],
            keccak,
        ),
    ]
    return Study("Unmasked Saber leaks; does masked Saber?", _INTRODUCTION, comparisons, LIMITS)
