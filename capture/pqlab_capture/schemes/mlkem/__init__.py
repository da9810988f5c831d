"""ML-KEM and round-3 Kyber."""

from pqlab_capture.schemes.kem_experiments import kem_experiments
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS, MlKem
from pqlab_capture.schemes.parameter_set import InMatrix, ParameterSet
from pqlab_capture.sharing import PACKED_MOD_Q

_FAULT = "its secret or its hash is not that of its public key"
_FIPS_FAULTS = {
    "pk": "a coefficient is not below 3329 (the modulus check of FIPS 203, 7.2)",
    "sk": f"{_FAULT} (the hash check of FIPS 203, 7.3, and a check of s)",
}
_IN_SHORT_MATRIX = {"ml-kem-512": ("decaps.accept",)}


def _describe(kem: MlKem) -> ParameterSet:
    short = _IN_SHORT_MATRIX.get(kem.name, ())
    return ParameterSet(
        name=kem.name,
        experiments=tuple(kem_experiments(kem)),
        headline=kem.name == "ml-kem-768",
        secret_key_parts=kem.secret_key_parts,
        key_faults={"sk": _FAULT} if kem.round3 else _FIPS_FAULTS,
        sharings={"sk:s": PACKED_MOD_Q},
        matrix=InMatrix("kem", kem.rank, short, short_controls=short),
    )


SETS = tuple(map(_describe, MLKEM_SETS))
