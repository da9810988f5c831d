"""The Toom-Cook multipliers, and Saber's products by the NTT, against schoolbook multiplication."""

import numpy as np
import pytest

from model_neon import PRODUCTS
from support.neon.stacks import stack_after
from support.neon.twins import extremes, room, signed

LENGTH = 864
MODULI = {677: 2**11, 701: 2**13, 821: 2**12}
SABER_ROWS = {"inner_product": 1, "matrix_vector": 3}
SABER = [f"saber_{job}_{method}" for job in SABER_ROWS for method in ("toom", "ntt")]

PAPER = {name[6:-5]: count for name, (count, _) in PRODUCTS.items() if "q4591" not in name}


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


@pytest.mark.parametrize("name", [*(f"cyclic{n}_multiply" for n in MODULI), *SABER])
def test_stack_keeps_nothing_of_the_operands(caller, rng, name):
    """The control is the same call, stopped halfway."""
    function = f"pqlab_{name}_neon"
    calls = [random_arguments(name, rng) for _ in range(2)]
    cost = caller.call(function, *calls[0]).cost
    for instructions, is_wiped in ((cost, True), (cost // 2, False)):
        first, second = (stack_after(function, *c, instructions=instructions) for c in calls)
        assert (first == second) == is_wiped
