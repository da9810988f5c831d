"""The library's operations that have a goal."""

import difflib
from collections.abc import Callable
from functools import partial

from pqlab_capture.checks.faults.case import Goal
from pqlab_capture.checks.faults.decapsulation import decapsulation_goal
from pqlab_capture.checks.faults.freshness import (
    encapsulation_goal,
    kem_keygen_goal,
    sig_keygen_goal,
)
from pqlab_capture.checks.faults.signing import signing_goal
from pqlab_capture.checks.faults.verification import verification_goal
from pqlab_capture.errors import InputError
from pqlab_capture.reference_mldsa import MLDSA_SETS
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS

Variants = dict[bool, Callable[[int], Goal]]
"""By whether the code is masked: from a seed to the goal."""

GOALS: dict[str, Variants] = {}
for _kem in (*SABER_SETS, *MLKEM_SETS):
    GOALS[f"{_kem.name}.keygen"] = {True: partial(kem_keygen_goal, _kem)}
    GOALS[f"{_kem.name}.encaps"] = {True: partial(encapsulation_goal, _kem)}
    GOALS[f"{_kem.name}.decaps"] = {m: partial(decapsulation_goal, _kem, m) for m in (True, False)}
for _sig in MLDSA_SETS:
    GOALS[f"{_sig.name}.keygen"] = {True: partial(sig_keygen_goal, _sig)}
    GOALS[f"{_sig.name}.sign"] = {True: partial(signing_goal, _sig)}
    GOALS[f"{_sig.name}.verify"] = {False: partial(verification_goal, _sig)}


def find_goals(name: str) -> Variants:
    """Look up SCHEME.OPERATION."""
    if name not in GOALS:
        close = difflib.get_close_matches(name, GOALS, 1, cutoff=0.75)
        raise InputError(
            f"there is no goal for {name!r}; "
            + (f"did you mean {close[0]!r}? " if close else "")
            + "There are goals for keygen, encaps and decaps of ML-KEM, Kyber and Saber, and for "
            "keygen, sign and verify of ML-DSA and Dilithium"
        )
    return GOALS[name]
