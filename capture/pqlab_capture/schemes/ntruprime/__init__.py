"""Streamlined NTRU Prime and NTRU LPRime, which are unmasked."""

from pqlab_capture.schemes.experiment import Part, Role
from pqlab_capture.schemes.ntruprime.reference import (
    NO_INVERSE,
    NTRU_PRIME_SETS,
    WORDS_BYTES,
    NtruPrime,
    Streamlined,
)
from pqlab_capture.schemes.parameter_set import ParameterSet
from pqlab_capture.schemes.reference_kem import SEED_BYTES
from pqlab_capture.schemes.unmasked_kem_experiments import (
    made_by,
    public_key_part,
    unmasked_kem_experiments,
)

_FAULT = (
    "its secret has the wrong range or weight, or its secret or its hash is not that of its "
    "public key"
)


def _describe(kem: NtruPrime) -> ParameterSet:
    # A secret key is small polynomials, the public key, rho and the public key's hash.
    secrets = made_by(kem.unrelated_secrets, 2 * WORDS_BYTES)
    secret_key = (
        Part("sk", kem.s_bytes, Role.TESTED, secrets, kem.objection),
        public_key_part(kem, "sk"),
        Part("sk", kem.rho_bytes, Role.TESTED),
        Part("sk", SEED_BYTES, Role.FIXED),
    )
    rho = slice(kem.s_bytes + kem.public_key_bytes, -SEED_BYTES)
    retry_objection = kem.retry_objection if isinstance(kem, Streamlined) else None
    return ParameterSet(
        name=kem.name,
        experiments=tuple(unmasked_kem_experiments(kem, secret_key, retry_objection)),
        secret_key_parts=(slice(kem.s_bytes), rho),
        key_faults={"sk": _FAULT},
        special_coins={"keygen-retry": NO_INVERSE} if retry_objection else {},
    )


SETS = tuple(map(_describe, NTRU_PRIME_SETS))
