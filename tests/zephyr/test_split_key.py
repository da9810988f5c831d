"""The shell gives and takes a key that a row holds in parts. It needs no workspace."""

import subprocess

import pytest

from support.paths import ROOT

KEYGEN, MASKED_KEYGEN, MASKED_DECAPS = "012"
FIXED, FIXED_SWAPPED = "12"
SOURCES = [
    *("tests/zephyr/split_key.c", "app/zephyr/job_values.c", "app/zephyr/shelf.c"),
    *("app/src/session.c", "app/src/message.c", "app/src/stages.c", "schemes/sig.c"),
    *("kernels/ct.c", "kernels/sha3.c", "kernels/keccak.c", "kernels/keccak_tables.c"),
    *("kernels/portable/keccak.c", "schemes/sig_digest.c", "schemes/sig_mu.c"),
    "schemes/sig_twin.c",
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("split")
    cc = ["cc", "-std=c11", "-Iinclude", "-I.", "-ffunction-sections", "-fdata-sections"]
    subprocess.run([*cc, "-c", "app/src/operations.c", "-o", folder / "o.o"], cwd=ROOT, check=True)
    options = ["-Doperation_at=toy_at", "-Wl,--gc-sections", "-o", folder / "toy"]
    subprocess.run([*cc, *options, *SOURCES, folder / "o.o"], cwd=ROOT, check=True)
    return lambda *words: subprocess.check_output([folder / "toy", *words], text=True).splitlines()


@pytest.mark.parametrize("mode", [FIXED, FIXED_SWAPPED])
def test_keys_pass_between_whole_and_split_rows(run, mode):
    assert run(mode, MASKED_DECAPS) == ["sk needs keygen"]
    assert run(mode, KEYGEN, MASKED_DECAPS) == ["sk abcdef", "ss efcdab"]
    assert run(mode, KEYGEN, MASKED_KEYGEN, MASKED_DECAPS)[1:] == ["sk ABCDEF", "ss EFCDAB"]
