"""ML-DSA and round-3 Dilithium. Their plain definition is `pqlab_capture.reference_mldsa`."""

from pqlab_capture.reference_mldsa import MLDSA_SETS, T0_BITS, MlDsa
from pqlab_capture.schemes.mldsa.experiments import sig_experiments
from pqlab_capture.schemes.parameter_set import InMatrix, ParameterSet
from pqlab_capture.schemes.reference_kem import SEED_BYTES

_ATTEMPTS_BY_ROWS = {4: 4.25, 6: 5.1, 8: 3.85}  # FIPS 204, table 1
# With its last three polynomials extreme, attempts often need too many hints.
_END_OF_T0 = slice(-3 * 32 * T0_BITS, None)
_FAULT = "s1 or s2 lies outside the scheme's range, or with rho they do not give its t0 and tr"
_IN_SHORT_MATRIX = {"ml-dsa-44": ("sign.rejected",)}


def _describe(scheme: MlDsa) -> ParameterSet:
    # A secret key is rho, K, tr, s1, s2 and t0.
    k, from_s1_on = slice(SEED_BYTES, 2 * SEED_BYTES), slice(scheme.shorts.start, None)
    return ParameterSet(
        name=scheme.name,
        experiments=tuple(sig_experiments(scheme)),
        headline=scheme.name == "ml-dsa-65",
        secret_key_parts=(k, from_s1_on),
        key_faults={"sk": _FAULT},
        extreme_signing_keys={"sk with an extreme t0": _END_OF_T0},
        expected_attempts=_ATTEMPTS_BY_ROWS[scheme.rows],
        matrix=InMatrix("sig", 2 * scheme.rows, _IN_SHORT_MATRIX.get(scheme.name, ())),
    )


SETS = tuple(map(_describe, MLDSA_SETS))
