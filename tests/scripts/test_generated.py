"""The generators: committed output is fresh, and their range checks can fail."""

from dataclasses import replace
from fractions import Fraction

import pytest

from codegen import generated_files, stale_files
from codegen.common.asm import Assembly
from codegen.common.ntt32_rings import NTT25, NTT30
from codegen.cortex_m4 import ntt32 as ntt32_m4
from codegen.cortex_m4 import ntt32_multiply as ntt32_multiply_m4
from support.paths import ROOT


def test_committed_output_is_fresh_and_has_a_generator():
    files = generated_files()
    assert stale_files(ROOT, files) == [], "run python scripts/generate.py"
    paths = [
        path for top in ("kernels", "schemes", "masked") for path in (ROOT / top).rglob("*.[chS]")
    ]
    marked = {path for path in paths if path.read_text().startswith("/* Generated")}
    assert marked <= {ROOT / name for name in files}


def test_edited_and_missing_files_are_stale(tmp_path):
    (tmp_path / "same").write_text("text")
    (tmp_path / "edited").write_text("other")
    files = dict.fromkeys(["same", "edited", "missing"], "text")
    assert stale_files(tmp_path, files) == ["edited", "missing"]


def test_unknown_generator_is_named():
    with pytest.raises(LookupError, match="no module 'ntt99'"):
        generated_files(["ntt99"])


@pytest.mark.parametrize(
    ("write", "ring"),
    [
        (ntt32_m4.forward, replace(NTT30, forward_bound=Fraction(1, 2))),
        (ntt32_multiply_m4.multiply_add, replace(NTT30, forward_bound=Fraction(2))),
        (ntt32_m4.inverse, replace(NTT25, result_bound=NTT25.modulus // 2)),
    ],
    ids=["forward", "multiply_add", "inverse"],
)
def test_contract_that_cannot_be_kept_is_refused(write, ring):
    with pytest.raises(AssertionError):
        write(Assembly(), ring)
