"""Saber. Its plain definition is `pqlab_capture.reference_saber`."""

from pqlab_capture.reference_saber import SABER_SETS, Saber
from pqlab_capture.schemes.kem_experiments import kem_experiments
from pqlab_capture.schemes.parameter_set import InMatrix, OwnOperation, ParameterSet
from pqlab_capture.schemes.saber.inner_product import expected_product, inner_product_experiments
from pqlab_capture.sharing import Sharing

_SECRET = Sharing(13, 1 << 13)
_FAULT = (
    "its secret lies outside the scheme's range, or its secret or its hash is not that of its "
    "public key"
)
_IN_SHORT_MATRIX = {"lightsaber": ("decaps.accept", "encaps")}


def _describe(saber: Saber) -> ParameterSet:
    inner_product = OwnOperation(
        "inner-product",
        lambda made: {"s": made["sk"][: saber.s_bytes], "ct": made["ct"]},
        expected_product,
        "schoolbook multiplication",
    )
    return ParameterSet(
        name=saber.name,
        experiments=(*inner_product_experiments(saber), *kem_experiments(saber)),
        headline=saber.name == "saber",
        secret_key_parts=saber.secret_key_parts,
        key_faults={"sk": _FAULT},
        sharings={"sk:s": _SECRET, "s": _SECRET, "v": Sharing(16, 1 << 10)},
        own_operations=(inner_product,),
        matrix=InMatrix("kem", saber.rank, _IN_SHORT_MATRIX.get(saber.name, ())),
    )


SETS = tuple(map(_describe, SABER_SETS))
