"""kernels/multiply.h against C's own product, at every carry and under the sanitizers."""

import subprocess
from pathlib import Path

from support.compiling import SANITIZERS, STRICT
from support.paths import ROOT


def test_the_product_by_halves_is_exact_and_never_overflows(tmp_path):
    program = tmp_path / "check"
    command = [
        "cc",
        *STRICT,
        *SANITIZERS,
        f"-I{ROOT}",
        Path(__file__).with_name("multiply_check.c"),
        "-o",
        program,
    ]
    subprocess.run(command, check=True)
    assert subprocess.run([program]).returncode == 0
