"""kernels/multiply.h against C's own product, at every carry and under the sanitizers."""

import subprocess

from library.builds import FLAGS, HERE, ROOT, SANITIZERS


def test_the_product_by_halves_is_exact_and_never_overflows(tmp_path):
    program = tmp_path / "check"
    command = ["cc", *FLAGS, *SANITIZERS, f"-I{ROOT}", HERE / "multiply_check.c", "-o", program]
    subprocess.run(command, check=True)
    assert subprocess.run([program]).returncode == 0
