"""The Toom-Cook multipliers, and Saber's products by the NTT, against schoolbook multiplication."""

import numpy as np
import pytest
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm64_const

from neon.twins import extremes, room, signed
from pqlab_capture.neon.build import build_programs

LENGTH = 864
MODULI = {677: 2**11, 701: 2**13, 821: 2**12}
SABER_ROWS = {"inner_product": 1, "matrix_vector": 3}
SABER = [f"saber_{job}_{method}" for job in SABER_ROWS for method in ("toom", "ntt")]

PAPER = {
    "cyclic677_multiply": 45401,
    "cyclic701_multiply": 50541,
    "cyclic821_multiply": 57984,
    "saber_inner_product_toom": 18402,
    "saber_matrix_vector_toom": 55013,
}
"""The instructions of Nguyen and Gaj's code (GMUCERG/PQC_NEON at eac9204) from clang 14 at -O3,
which are fewer than from GCC 12. That build's Saber products are wrong unless local variables are
zeroed, which takes more: these are the stricter limits."""


def schoolbook(a, b, wrap):
    """The product mod x^n - wrap."""
    product = np.append(np.convolve(a.astype(np.int64), b.astype(np.int64)), 0)
    return product[: len(a)] + wrap * product[len(a) :]


def padded(polynomial):
    return np.pad(polynomial, (0, LENGTH - len(polynomial)))


def random_arguments(name, rng):
    if name.startswith("cyclic"):
        operands = rng.integers(2**16, size=(2, int(name[6:9])), dtype=np.uint16)
        return room(LENGTH, np.uint16), *map(padded, operands)
    rows = 3 if "matrix" in name else 1
    matrix = rng.integers(2**16, size=rows * 768, dtype=np.uint16)
    return room(rows * 256, np.uint16), matrix, rng.integers(-4, 5, 768, dtype=np.int16)


@pytest.mark.parametrize(("n", "q"), MODULI.items())
def test_cyclic_products(caller, rng, n, q):
    operands = [a for top in (q - 1, 2**16 - 1) for a in extremes(rng, np.uint16, 0, top, n)]
    operands += list(np.eye(n, dtype=np.uint16)[[0, 1, n - 1]])
    costs = set()
    for a in operands:
        for b in (a, operands[-4]):
            out = room(LENGTH, np.uint16)
            got = caller.call(f"pqlab_cyclic{n}_multiply_neon", out, padded(a), padded(b))
            np.testing.assert_array_equal(got.arrays[0][:n] % q, schoolbook(a, b, 1) % q)
            assert not got.arrays[0][n:].any()
            np.testing.assert_array_equal(got.arrays[1:], [padded(a), padded(b)])
            costs.add(got.cost)
    assert len(costs) == 1


@pytest.mark.parametrize("method", ["toom", "ntt"])
@pytest.mark.parametrize(("job", "rows"), SABER_ROWS.items())
def test_saber_products(caller, rng, job, rows, method):
    costs = set()
    # 4095 and 4096 are the ends of the centred range, which give the NTT its largest sums.
    for low, high in ((0, 2**16 - 1), (4095, 4096)):
        matrices = extremes(rng, np.uint16, low, high, rows * 768)
        for matrix, secret in zip(matrices, signed(rng, np.int16, 4, 768), strict=True):
            out = room(rows * 256, np.uint16)
            got = caller.call(f"pqlab_saber_{job}_{method}_neon", out, matrix, secret)
            expected = [
                sum(schoolbook(a, s, -1) for a, s in zip(row, secret.reshape(3, 256), strict=True))
                for row in matrix.reshape(rows, 3, 256)
            ]
            np.testing.assert_array_equal(got.arrays[0] % 2**13, np.ravel(expected) % 2**13)
            costs.add(got.cost)
    assert len(costs) == 1


@pytest.mark.parametrize(("name", "most"), PAPER.items())
def test_no_more_instructions_than_the_papers_code(caller, rng, name, most):
    assert caller.call(f"pqlab_{name}_neon", *random_arguments(name, rng)).cost <= most


def stack_after(address, arguments, instructions):
    """The stack after so many instructions of a call, or after its return."""
    top, stack_bytes = 1 << 24, 1 << 16
    core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    core.mem_map(0, top)
    with build_programs().calls.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            core.mem_write(segment["p_vaddr"], segment.data())
    for i, array in enumerate(arguments):
        place = top - (2 + i) * stack_bytes
        core.mem_write(place, array.tobytes())
        core.reg_write(arm64_const.UC_ARM64_REG_X0 + i, place)
    core.reg_write(arm64_const.UC_ARM64_REG_SP, top)
    core.reg_write(arm64_const.UC_ARM64_REG_LR, 0)
    core.emu_start(address, 0, count=instructions)
    return core.mem_read(top - stack_bytes, stack_bytes)


@pytest.mark.parametrize("name", [*(f"cyclic{n}_multiply" for n in MODULI), *SABER])
def test_stack_keeps_nothing_of_the_operands(caller, rng, name):
    """The control is the same call, stopped halfway."""
    function = f"pqlab_{name}_neon"
    calls = [random_arguments(name, rng) for _ in range(2)]
    cost = caller.call(function, *calls[0]).cost
    for instructions, is_wiped in ((cost, True), (cost // 2, False)):
        first, second = (stack_after(caller.addresses[function], c, instructions) for c in calls)
        assert (first == second) == is_wiped
