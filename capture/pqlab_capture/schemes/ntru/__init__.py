"""NTRU, which is unmasked."""

from pqlab_capture.schemes.experiment import Part, Role
from pqlab_capture.schemes.ntru.reference import NTRU_SETS, Ntru
from pqlab_capture.schemes.parameter_set import ParameterSet
from pqlab_capture.schemes.unmasked_kem_experiments import made_by, unmasked_kem_experiments

_SECRET_COIN_BYTES = 6088  # enough for every set; campaigns' inputs depend on the number


def _describe(kem: Ntru) -> ParameterSet:
    secrets = made_by(kem.unrelated_secrets, _SECRET_COIN_BYTES)
    secret_key = [Part("sk", kem.secret_key_bytes, Role.TESTED, secrets)]
    return ParameterSet(
        name=kem.name,
        experiments=tuple(unmasked_kem_experiments(kem, secret_key)),
        key_faults={"sk": "its three polynomials are not f, 1/f mod 3 and 1/h of one key pair"},
    )


SETS = tuple(map(_describe, NTRU_SETS))
