"""Chi's sharing, enumerated over all 32 rows and 32 masks on the generator's own instructions."""

from itertools import product

import pytest

from codegen.masked.keccak import chi_first_lane, chi_other_lanes, toffoli
from codegen.masked.program import Program, Value, Word
from codegen.masked.signals import share

OPERATIONS = {
    "eor": lambda a, b: a ^ b,
    "and": lambda a, b: a & b,
    "bic": lambda a, b: a & (1 - b),
    "orn": lambda a, b: a | (1 - b),
}
ROWS = list(product(range(2), repeat=5))


def ours(settling):
    def build(program, a, b, c, d, e):
        new_d = chi_first_lane(program, d, e, a, settling)
        a, b, c, e = chi_other_lanes(program, a, b, c, d, e, settling)
        return a, b, c, new_d, e

    return build


def textbook(program, *row):
    return [toffoli(program, row[i], row[(i + 1) % 5], row[(i + 2) % 5]) for i in range(5)]


def runs(build, secret):
    """For each mask: the output shares, and every intermediate bit."""
    program = Program({})
    inputs = [tuple(Word(Value(share("row", lane, i))) for i in range(2)) for lane in range(5)]
    outputs = build(program, *inputs)
    for mask in ROWS:
        bits = {}
        for (word0, word1), secret_bit, mask_bit in zip(inputs, secret, mask, strict=True):
            bits[word0.value], bits[word1.value] = secret_bit ^ mask_bit, mask_bit
        for step in program.steps:
            bits[step.result] = OPERATIONS[step.mnemonic](*(bits[s] for s in step.sources))
        shares = tuple((bits[word0.value], bits[word1.value]) for word0, word1 in outputs)
        yield shares, [bits[step.result] for step in program.steps]


def is_uniform(build):
    return all(len({shares for shares, _ in runs(build, secret)}) == 32 for secret in ROWS)


def distributions(build):
    """For each secret, how many masks make each intermediate 1; as a set."""
    counts = (zip(*(bits for _, bits in runs(build, secret)), strict=True) for secret in ROWS)
    return {tuple(map(sum, columns)) for columns in counts}


@pytest.mark.parametrize("settling", [False, True])
def test_shares_sum_to_chi(settling):
    for row in ROWS:
        expected = [row[i] ^ (1 - row[(i + 1) % 5]) & row[(i + 2) % 5] for i in range(5)]
        for shares, _ in runs(ours(settling), row):
            assert [x ^ y for x, y in shares] == expected


@pytest.mark.parametrize("settling", [False, True])
def test_sharing_is_uniform(settling):
    assert is_uniform(ours(settling))


def test_chi_from_the_old_lanes_alone_is_not_uniform():
    assert not is_uniform(textbook)


@pytest.mark.parametrize("settling", [False, True])
def test_every_intermediate_is_independent_of_the_row(settling):
    assert len(distributions(ours(settling))) == 1


def test_summing_the_products_first_depends_on_the_row():
    def products_first(program, a, b, c, d, e):
        program.logic("eor", *(program.logic("and", b[0], word) for word in c))
        return a, b, c, d, e

    assert len(distributions(products_first)) > 1
