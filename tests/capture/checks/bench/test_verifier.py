"""What a program that only verifies ML-DSA-65 may take."""

import pytest

from pqlab_capture.checks.bench.verifier import measure_verifier
from pqlab_capture.firmware import link_verifier
from pqlab_sim import Image


def test_speed_fits_32000_bytes():
    assert measure_verifier("speed").flash_bytes <= 32_000


def test_size_keeps_its_three_limits():
    cost = measure_verifier("size")
    assert cost.flash_bytes <= 13_000
    assert 2048 < cost.stack_bytes <= 4096  # it holds two polynomials
    assert 368 * 8000 < cost.cycles <= 9_000_000  # the message alone takes 368 permutations


@pytest.mark.parametrize("profile", ["speed", "size"])
def test_nothing_of_signing_or_key_generation_is_linked(tmp_path, profile):
    names = [f.name for f in Image(link_verifier(tmp_path / "verifier.elf", profile)).functions]
    assert "pqlab_mldsa_use_hints" in names
    unwanted = ("sign", "keygen", "short23", "pqlab_pack23", "append_hints", "mlkem", "masked")
    assert not [name for name in names if any(word in name for word in unwanted)]
