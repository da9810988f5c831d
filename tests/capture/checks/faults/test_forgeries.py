"""No skip at the end of the re-encryption lets a forged coefficient pass, whichever it is.

The control takes the checksum out of the binary, and leaves both comparisons.
"""

import pytest

from pqlab_capture.checks.faults.forgeries import census_image, take_census
from pqlab_capture.checks.faults.selection import Restriction
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from support.fault_sweeps import RETURN_ZERO, patched_image

MLKEM, SABER = MLKEM_SETS[0], SABER_SETS[0]
ENDS = {
    MLKEM: ["q3329_inverse", "q3329_add_binomial2", "q3329_add_message"],
    SABER: ["ntt25_inverse"],
}


def kernels(names, core="m4"):
    return Restriction(functions=[f"pqlab_{name}_{core}" for name in names])


@pytest.mark.parametrize(("core", "compiler"), [("m4", "gcc"), ("m4", "clang"), ("m3", "gcc")])
@pytest.mark.parametrize("kem", ENDS, ids=lambda kem: kem.name)
def test_the_checksum_stops_what_the_comparisons_would_pass(kem, core, compiler):
    image = census_image(kem, cpu=f"cortex-{core}", compiler=compiler)
    census = take_census(kem, image, limit=kernels(ENDS[kem], core))
    assert {each.part for each in census.matching if each.is_one_bit} == {"u", "v"}
    assert not census.dangerous


def test_without_the_checksum_ml_kem_takes_forgeries(tmp_path):
    image = census_image(MLKEM)
    for name in ("weigh_m4", "weigh_columns_m4", "checksum_of_binomial2", "checksum_of_message"):
        address = image.symbol(f"pqlab_q3329_{name}").address
        image = patched_image(image, address, RETURN_ZERO, tmp_path)
    census = take_census(MLKEM, image, limit=kernels(["q3329_add_binomial2"]), confirm_at_most=8)
    assert census.dangerous


def test_without_the_checksum_saber_takes_forgeries(tmp_path):
    image = census_image(SABER)
    address = image.symbol("pqlab_ntt25_checksum_differs_m4").address
    image = patched_image(image, address, RETURN_ZERO, tmp_path)
    assert take_census(SABER, image, limit=kernels(ENDS[SABER]), confirm_at_most=8).dangerous
