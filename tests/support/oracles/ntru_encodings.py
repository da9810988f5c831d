"""The encodings of NTRU and NTRU Prime in plain Python, and inputs at their edges."""

import itertools

import numpy as np

from pqlab_capture.schemes.ntruprime import reference as reference_ntruprime
from support.oracles.polynomials import padded

TRITS_LENGTH = CYCLIC_LENGTH = 864
COUNTS = (676, 700, 820)
CYCLIC_SETS = ((676, 11), (700, 13), (820, 12))
P, Q, HALF, Q4591_LENGTH = 761, 4591, 2295, 768
RADIX_FORMS = {"": (1, 1158), "_rounded": (3, 1007)}  # name: the step and the bytes


def trits(numbers):
    return padded([(int(number) + 1) % 3 - 1 for number in numbers], TRITS_LENGTH, np.int8)


def pack_bits(values, bits):
    number = sum(int(value) % 2**bits << bits * i for i, value in enumerate(values))
    return number.to_bytes((len(values) * bits + 7) // 8, "little")


def unpack_bits(data, count, bits):
    number = int.from_bytes(data, "little")
    return [(number >> bits * i) % 2**bits for i in range(count)]


def pack5(values):
    groups = [values[start : start + 5] for start in range(0, len(values), 5)]
    return bytes(sum(int(trit) % 3 * 3**k for k, trit in enumerate(group)) for group in groups)


def unpack5(data, count):
    return trits([byte // 3**k for byte in data for k in range(5)][:count])


def pack4(values):
    return pack_bits([trit + 1 for trit in values], 2)


def unpack4(data):
    """The trits, and the mask of "a field is 3"."""
    fields = unpack_bits(data, P, 2)
    return trits([0 if field == 3 else field - 1 for field in fields]), (3 in fields) * 0xFFFFFFFF


def encode_q4591(coefficients, step):
    return reference_ntruprime.encode(np.array(coefficients, np.int64), step)


def decode_q4591(data, step):
    return padded(reference_ntruprime.decode(data, step), Q4591_LENGTH, np.int16)


def patterns(rng, low, high, count):
    """Both ends of a range, a mixture of them, and random values."""
    ends = [np.full(count, low), np.full(count, high), rng.choice([low, high], count)]
    return [*ends, *rng.integers(low, high + 1, (2, count))]


def covering(rng, values, count):
    """Rows of `count` that between them hold all of `values`."""
    return list(np.resize(rng.permutation(values), (-(-len(values) // count), count)))


def byte_strings(rng, count):
    """The ends, random bytes, and every byte value."""
    rows = patterns(rng, 0, 255, count) + covering(rng, range(256), count)
    return [bytes(np.uint8(row)) for row in rows]


def trit_polynomials(rng, count):
    """The ends, random trits, and every group of five."""
    groups = np.ravel(list(itertools.product((-1, 0, 1), repeat=5)))
    return [*patterns(rng, -1, 1, count), groups[:count], np.resize(groups[675:], count)]


def numbers_to_reduce(rng, count):
    """With arbitrary entries up to a multiple of 16. For a count of 761 they hold every number."""
    every_number = covering(rng, range(-8192, 8193), count) if count == P else []
    for values in patterns(rng, -8192, 8192, count) + every_number:
        yield np.int16([*values, *rng.integers(-(2**15), 2**15, -count % 16)])


def fields_of_three(rng):
    """Valid Small encodings with a 3 in no field, in one field, or only in the spare bits."""
    for place in (None, 0, 1, 2, 3, 381, 751, 752, 758, 759, 760, 761, 762, 763):
        fields = rng.integers(3, size=P + 3)
        if place is not None:
            fields[place] = 3
        yield pack_bits(fields, 2)


def q4591_polynomials(rng):
    return patterns(rng, -HALF, HALF, P) + covering(rng, range(-HALF, HALF + 1), P)


def q4591_strings(rng, step, size):
    """Random bytes, and those that put quotients and remainders at their ends in every pass.

    The largest encoding with a prefix of 0xff overflows the pairs of the passes in that prefix.
    """
    largest = encode_q4591([HALF] * P, step)
    cuts = [size - (size >> k) for k in range(1, 10)] + [380, 760]
    overflowing = [b"\xff" * cut + largest[cut:] for cut in cuts]
    nudged = [
        bytes(np.frombuffer(largest, np.uint8) + np.uint8(rng.random(size) < chance))
        for chance in (0, 0.02, 0.1, 0.5)
    ]
    edges = [encode_q4591(rng.choice([-HALF, HALF], P), step) for _ in range(3)]
    return byte_strings(rng, size) + overflowing + nudged + edges
