"""The products of NTRU and NTRU Prime, in C and on the M4, against schoolbook multiplication."""

from functools import partial

import numpy as np
import pytest

from codegen.cortex_m4 import q4591_multiply as q4591_multiply_m4
from codegen.cortex_m4.toeplitz_toom import Toom, powers
from pqlab_capture.schemes.ntruprime import reference as reference_ntruprime
from pqlab_sim import Event
from support.oracles.polynomials import padded

CYCLIC_LENGTH = 864
CYCLIC = [(677, 2**11), (701, 2**13), (821, 2**12)]
Q, HALF, DEGREE, LENGTH = 4591, 2295, 761, 768
STACK_LIMIT = 12 * 1024


def multiply(target, function, a, b):
    out, inputs = np.full_like(a, 0x5A5A), (a.copy(), b.copy())
    target.call(function, out, *inputs)
    assert np.array_equal(inputs, (a, b)), "the call changed an input"
    return out


def cyclic_product(target, n, a, b):
    a, b = (padded(values, CYCLIC_LENGTH, np.uint16) for values in (a, b))
    return multiply(target, f"pqlab_cyclic{n}_multiply{target.suffix}", a, b)


def field_product(target, a, small):
    a, small = padded(a, LENGTH, np.int16), padded(small, LENGTH, np.int8)
    return multiply(target, f"pqlab_q4591_multiply{target.suffix}", a, small)


def cyclic_inputs(n, q, rng):
    ends = np.eye(n, dtype=int)[[0, -1]]
    flat = [np.full(n, value) for value in (0, q - 1, 0x7FFF, 0x8000, 0xFFFF)]
    edges = rng.choice([0, 0x7FFF, 0x8000, 0xFFFF], (2, n))
    polynomials = [*ends, *flat, *edges, *rng.integers(0, 2**16, (2, n))]
    return [(a, b) for a in polynomials for b in (a, polynomials[-1])]


def worst_small(point):
    """Has the signs that the deepest Karatsuba difference at `point` gives the upper diagonals."""
    weights = np.sign(q4591_multiply_m4.TOOM.numerator(point))
    differences = np.repeat([(-1) ** index.bit_count() for index in range(8)], 16)
    return np.kron(weights[:6], differences)[7:]


def field_inputs(rng):
    ends = np.eye(DEGREE, dtype=int)[[0, 1, -1]]
    ones = np.ones(DEGREE, int)
    smalls = [*ends, 0 * ones, ones, -ones, rng.choice([-1, 1], DEGREE)]
    cases = [(a, small) for small in smalls for a in (HALF * small, HALF * ones)]
    cases += [(rng.integers(-HALF, HALF + 1, DEGREE), small) for small in smalls]
    cases += [
        (rng.integers(-HALF, HALF + 1, DEGREE), rng.integers(-1, 2, DEGREE)) for _ in range(4)
    ]
    for point in q4591_multiply_m4.TOOM.points:
        largest_value = HALF * np.repeat(np.sign(powers(point, 6))[::-1], 128)[:DEGREE]
        cases.append((largest_value, worst_small(point)))
    return cases


@pytest.mark.parametrize(("n", "q"), CYCLIC)
def test_cyclic_product_is_right_and_takes_one_time(kernel_target, rng, n, q):
    cycles = set()
    for a, b in cyclic_inputs(n, q, rng):
        full = np.append(np.convolve(a, b), 0)
        out = cyclic_product(kernel_target, n, a, b)
        assert np.array_equal(out[:n] % q, (full[:n] + full[n:]) % q)
        assert not out[n:].any()
        cycles.add(getattr(kernel_target, "cycles", None))
    assert len(cycles) == 1


def test_field_product_is_right_and_takes_one_time(kernel_target, rng):
    cycles = set()
    for a, small in field_inputs(rng):
        expected = reference_ntruprime.multiply(a, small)
        assert np.array_equal(field_product(kernel_target, a, small), padded(expected, LENGTH, int))
        cycles.add(getattr(kernel_target, "cycles", None))
    assert len(cycles) == 1


@pytest.mark.parametrize("n", [677, 701, 821, DEGREE])
def test_nothing_is_left_on_the_stack_or_in_the_fpu(kernel_m4, rng, n):
    m4 = kernel_m4
    product = partial(field_product, m4) if n == DEGREE else partial(cyclic_product, m4, n)
    operands = [(rng.integers(-HALF, HALF + 1, n), rng.integers(-1, 2, n)) for _ in range(2)]
    left = {(m4.stack_after(partial(product, *pair)), m4.fpu_registers()) for pair in operands}
    ((stack, _),) = left
    assert len(stack) <= STACK_LIMIT


@pytest.mark.parametrize("ring", ["cyclic677", "cyclic821", "q4591"])
def test_an_interrupt_may_overwrite_what_is_below_the_stack_pointer(kernel_m4, rng, ring):
    machine, (out, a, b) = kernel_m4.machine, range(0x10008000, 0x10009800, 0x800)
    for address in (a, b):
        machine.write(address, rng.integers(0, 2, 2 * CYCLIC_LENGTH, np.uint8).tobytes())
    machine.call(f"pqlab_{ring}_multiply_m4", out, a, b)
    undisturbed = bytes(machine.read(out, 2 * LENGTH))
    machine.enter(f"pqlab_{ring}_multiply_m4", out, a, b)
    interrupts = 0
    while machine.run(100, Event.RETURNED) != Event.RETURNED:
        machine.write(machine.native.register(13) - 256, rng.bytes(256))
        interrupts += 1
    assert interrupts > 1000
    assert bytes(machine.read(out, 2 * LENGTH)) == undisturbed


def test_points_that_would_overflow_are_refused():
    toom = Toom(q4591_multiply_m4.TOOM.pairs, single=(1, 4))
    with pytest.raises(AssertionError, match="operands overflow"):
        q4591_multiply_m4.check_bounds(toom)
