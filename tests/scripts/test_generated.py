"""The generators: committed output is fresh, and their range checks can fail."""

import subprocess
from dataclasses import replace
from fractions import Fraction

import pytest

from codegen import generated_files, stale_files
from codegen.common.asm import Assembly
from codegen.common.ntt32_rings import NTT25, NTT30
from codegen.cortex_m4 import ntt32, ntt32_multiply
from support.paths import ROOT


@pytest.fixture(scope="module")
def files():
    return generated_files()


def test_committed_output_is_fresh_and_has_a_generator(files):
    assert stale_files(ROOT, files) == [], "run python scripts/generate.py"
    paths = [
        path for top in ("kernels", "schemes", "masked") for path in (ROOT / top).rglob("*.[chS]")
    ]
    marked = {path for path in paths if path.read_text().startswith("/* Generated")}
    assert marked <= {ROOT / name for name in files}


def wrongly_marked(files, attributes, folder):
    """The sources and pages on which git, given these attributes, and the generators disagree."""
    tops = ("app", "include", "kernels", "masked", "schemes", "zephyr", "docs")
    paths = [path for top in tops for path in (ROOT / top).rglob("*") if path.is_file()]
    names = {path.relative_to(ROOT).as_posix(): path for path in paths}
    pages = {
        name for name, path in names.items() if path.read_bytes().startswith(b"<!-- Generated")
    }
    (folder / ".gitattributes").write_text(attributes)
    subprocess.run(["git", "init", "-q", folder], check=True)
    command = ["git", "-C", folder, "check-attr", "linguist-generated", "--", *names]
    lines = subprocess.check_output(command, text=True).splitlines()
    marked = {line.partition(":")[0] for line in lines if line.endswith(": set")}
    return marked ^ {*files, *pages, "include/pqlab/stack.inc"}  # that one is measured


def test_git_knows_exactly_the_generated_files(files, tmp_path):
    attributes = (ROOT / ".gitattributes").read_text()
    assert wrongly_marked(files, attributes, tmp_path) == set()
    attributes += "kernels/ct.c linguist-generated\nkernels/neon/tables.c -linguist-generated\n"
    assert wrongly_marked(files, attributes, tmp_path) == {"kernels/ct.c", "kernels/neon/tables.c"}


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
        (ntt32.forward, replace(NTT30, forward_bound=Fraction(1, 2))),
        (ntt32_multiply.multiply_add, replace(NTT30, forward_bound=Fraction(2))),
        (ntt32.inverse, replace(NTT25, result_bound=NTT25.modulus // 2)),
    ],
    ids=["forward", "multiply_add", "inverse"],
)
def test_contract_that_cannot_be_kept_is_refused(write, ring):
    with pytest.raises(AssertionError):
        write(Assembly(), ring)
