"""NTRU Prime's three multipliers against the schoolbook, and their generators' range checks."""

import numpy as np
import pytest
from unicorn import arm64_const

from codegen.neon import q4591_rings as neon_q4591_rings
from codegen.neon import q4591_thomas as neon_q4591_thomas
from codegen.neon.q4591_loops import Buffer, Loop
from codegen.neon.q4591_vectors import Wide, load, store
from model_neon import PRODUCTS, STACK_TOP
from pqlab_capture.schemes.ntruprime import reference as reference_ntruprime
from support.neon.stacks import run, stack_after, stack_of
from support.neon.twins import room, signed
from support.oracles.polynomials import padded

Q, HALF, DEGREE, LENGTH = 4591, 2295, 761, 768
PAPER = {name: count for name, (count, _) in PRODUCTS.items() if "q4591" in name}

each_multiplier = pytest.mark.parametrize("name", PAPER)


def schoolbook(a, b):
    product = reference_ntruprime.multiply(a.astype(np.int64), b.astype(np.int64))
    return padded(product, LENGTH, np.int16)


def operands(rng):
    bigs, smalls = signed(rng, np.int16, HALF, DEGREE), signed(rng, np.int8, 1, DEGREE)
    yield from zip(bigs, smalls, strict=True)
    yield from ((big, smalls[0]) for big in bigs)
    yield from ((bigs[1], small) for small in smalls)
    index = np.arange(DEGREE)
    for chunk, period in ((4, 3), (16, 3), (16, 6), (16, 17)):  # these add up in the odd sizes
        for phase in range(period):
            signs = np.where((index // chunk + phase) % period < period / 2, 1, -1)
            yield HALF * signs, signs
    for degree in (0, 1, DEGREE - 1):
        yield from ((big, index == degree) for big in (bigs[0], bigs[-1], index == DEGREE - 1))
    yield bigs[-1], 0 * index
    for _ in range(20):
        yield rng.integers(-HALF, HALF + 1, DEGREE), rng.integers(-1, 2, DEGREE)


@each_multiplier
def test_product_in_constant_time_and_no_more_instructions_than_the_papers(caller, rng, name):
    costs = set()
    for a, b in operands(rng):
        inputs = padded(a, LENGTH, np.int16), padded(b, LENGTH, np.int8)
        outcome = caller.call(name, room(LENGTH, np.int16), *inputs)
        for got, expected in zip(outcome.arrays, (schoolbook(a, b), *inputs), strict=True):
            np.testing.assert_array_equal(got, expected)
        costs.add(outcome.cost)
    [cost] = costs
    assert cost <= PAPER[name]


SAVED = {getattr(arm64_const, f"UC_ARM64_REG_D{n}"): 0x0101010101010101 * n for n in range(8, 16)}


@each_multiplier
def test_only_the_saved_registers_stay_on_the_stack(rng, name):
    a, b = rng.integers(-HALF, HALF + 1, DEGREE), rng.integers(-1, 2, DEGREE)
    arguments = room(LENGTH, np.int16), padded(a, LENGTH, np.int16), padded(b, LENGTH, np.int8)
    core = run(name, *arguments, registers=SAVED)
    assert stack_of(core).lstrip(b"\0") == np.array([*SAVED.values()], np.uint64).tobytes()
    assert {register: core.reg_read(register) for register in SAVED} == SAVED
    assert core.reg_read(arm64_const.UC_ARM64_REG_SP) == STACK_TOP
    assert len(stack_after(name, *arguments, instructions=10**4).lstrip(b"\0")) > 6000


def test_generator_refuses_a_sum_of_products_that_may_overflow():
    loop = Loop(neon_q4591_rings.FIELD, 1)
    [a] = load(loop, Buffer("x1", bounds={0: 32000}), 0)
    total = Wide(loop).plus(a, a)
    assert total.narrow().bound == 32000**2 // 2**16 + HALF
    with pytest.raises(AssertionError, match="may overflow"):
        total.plus(a, a).narrow()


def test_generator_refuses_a_prime_too_small_for_the_product(monkeypatch):
    monkeypatch.setattr(neon_q4591_rings, "DEGREE", 769)
    with pytest.raises(AssertionError, match="may not be the integer"):
        neon_q4591_thomas.outputs()


def test_generator_refuses_a_turn_that_overwrites_the_next_ones_input():
    loop, buffer = Loop(neon_q4591_rings.FIELD, 2), Buffer("sp", bounds={0: 1, 1: 1})
    with pytest.raises(AssertionError, match="may overtake"):
        store(buffer, loop.turn + 1, load(loop, buffer, loop.turn))
