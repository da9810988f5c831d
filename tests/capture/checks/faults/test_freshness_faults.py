"""Skips in the code that handles the seeds and the noise of key generation and encapsulation.

Each control takes a part of the audit out of the binary, and must then be defeated.
"""

import numpy as np
import pytest

from pqlab_capture.checks.faults.library import library_code
from pqlab_capture.checks.faults.subject import Subject
from support.fault_sweeps import MODEL, RETURN_ZERO, patched, sweep
from support.source_copies import copy_sources, edit

ENTRY = ("kem.c", "sig.c", "secret.c", "seed_source.c", "audit.c")
SAMPLING = ("pke.c", "linear.c", "sample.c", "keygen.c", "steps.c", "binomial.c", "sha3.c")
RETURN_SECOND_ARGUMENT = bytes.fromhex("08467047")
GIVE_ZERO = bytes.fromhex("4ff00000")  # mov.w r0, #0, in the place of a call
SLOW = pytest.mark.slow(shipped=True)


@pytest.mark.parametrize(
    ("name", "case", "compiler", "profile"),
    [
        ("ml-kem-512.keygen", "seed", "gcc", "speed"),
        ("lightsaber.encaps", "coins", "clang", "speed"),
        pytest.param("ml-kem-512.keygen", "coins", "clang", "stack", marks=SLOW),
        pytest.param("kyber512.encaps", "coins", "gcc", "speed", marks=SLOW),
        pytest.param("lightsaber.keygen", "coins", "gcc", "stack", marks=SLOW),
        pytest.param("ml-dsa-44.keygen", "coins", "gcc", "speed", marks=SLOW),
        pytest.param("ml-dsa-44.keygen", "seed", "clang", "speed", marks=SLOW),
    ],
)
def test_no_skip_gives_a_zero_or_repeated_secret(name, case, compiler, profile):
    code = library_code(name, compiler=compiler, profile=profile)
    result = sweep(code, case, 3, sources=ENTRY + SAMPLING)
    assert not result.dangerous
    assert any("an error, with zeroed outputs" in each.effect for each in result.effects)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("name", ["ml-kem-512.encaps", "lightsaber.keygen", "ml-dsa-44.keygen"])
def test_no_skip_hides_that_the_coins_have_failed_or_are_stuck(name, compiler):
    code = library_code(name, compiler=compiler)
    for case in code.goal.cases[-2:]:
        assert not sweep(code, case.name).dangerous, case.name


def test_without_masks_in_its_place_a_lost_draw_gives_a_known_seed(tmp_path):
    code = library_code("ml-kem-512.encaps")
    path = Subject(code.image, code.goal.cases[-1], MODEL).call.addresses
    call = path[np.argmax(path == code.image.symbol("pqlab_masked_draw").address & ~1) - 1]
    weak = patched(code, int(call), GIVE_ZERO, tmp_path)
    assert sweep(weak, "stuck", sources=["secret.c", "masks.c"]).dangerous


def test_counting_without_checksums_is_not_enough(tmp_path):
    code = library_code("ml-kem-512.keygen")
    weak = patched(code, code.image.symbol("is_unbalanced").address, RETURN_ZERO, tmp_path)
    effects = {each.effect for each in sweep(weak, "seed", 3, sources=SAMPLING).dangerous}
    assert "a noise polynomial is repeated" in effects


def test_without_the_audit_a_skip_repeats_a_secret(tmp_path):
    code = library_code("ml-kem-512.encaps")
    end = code.image.symbol("pqlab_audit_end").address
    weak = patched(code, end, RETURN_SECOND_ARGUMENT, tmp_path)
    assert sweep(weak, "coins", 2, sources=["secret.c"]).dangerous


def test_the_sampler_notices_that_a_callee_has_changed_its_registers(tmp_path):
    functions = ["pqlab_share_unpack_planes", "pqlab_masked_binomial_count"]
    assert not sweep(library_code("lightsaber.keygen"), "coins", functions=functions).dangerous
    copy_sources(tmp_path)
    edit(tmp_path / "masked/gadgets/binomial.c", r"(?s)\n +if \(eta != eta_at_first.*?}", "")
    edit(tmp_path / "masked/gadgets/binomial.c", r".*volatile unsigned eta_at_first.*\n", "")
    weak = library_code("lightsaber.keygen", root=tmp_path)
    assert sweep(weak, "coins", functions=functions).dangerous
