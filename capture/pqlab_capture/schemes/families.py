"""The registry of families. Each is a folder here, whose `SETS` describes its parameter sets."""

from pqlab_capture.schemes import mldsa, mlkem, ntru, ntruprime, saber
from pqlab_capture.schemes.parameter_set import ParameterSet

_FAMILIES = (saber, mlkem, ntru, ntruprime, mldsa)

SETS: dict[str, ParameterSet] = {each.name: each for family in _FAMILIES for each in family.SETS}


def parameter_set(scheme: str) -> ParameterSet:
    """What is known of a scheme of the firmware. One of no family gets the defaults."""
    return SETS.get(scheme) or ParameterSet(name=scheme)


def key_fault(scheme: str, key: str) -> str:
    """The reason for refusing a scheme's "pk" or "sk"."""
    return parameter_set(scheme).key_faults.get(key, "it fails the scheme's key check")
