"""A typical call of each Neon kernel: as ML-KEM-768, ML-DSA-65 or Saber make it, where they do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pqlab_capture.neon.calls import Argument

_Q23 = 8380417
_GAMMA2 = (_Q23 - 1) // 32
_FACTOR_ONE = round(2**32 / 3329)


def typical_calls() -> dict[str, Sequence[Argument]]:
    """Return the arguments for each kernel, by its name without prefix and suffix."""
    generator = np.random.default_rng(0)

    def numbers(kind: DTypeLike, count: int, bound: int) -> NDArray[Any]:
        return generator.integers(-bound, bound, count).astype(kind)

    def data(count: int) -> NDArray[Any]:
        return numbers(np.uint8, count, 128)

    state = data(200)
    short, shorts = numbers(np.int16, 256, 1664), numbers(np.int16, 3 * 256, 1664)
    wide, wides = numbers(np.int32, 256, _Q23 // 2), numbers(np.int32, 5 * 256, _Q23 // 2)
    small = numbers(np.int32, 256, 4096)
    return {
        "keccak_f1600": (state,),
        "keccak_f1600_pair": (state, state),
        "keccak_xor_lanes": (state, state, 17),
        "keccak_extract_lanes": (state, state, 17),
        "wipe_frames": (512,),
        "q3329_forward": (short,),
        "q3329_inverse": (short,),
        "q3329_twist": (shorts, shorts, 3),
        "q3329_dot_twisted": (short, shorts, shorts, shorts, 0, 3),
        "q3329_multiply": (short, short, short, 0, 0, 64),
        "q3329_multiply_block": (short, state, short, np.zeros(4, np.uint32)),
        "q3329_subtract": (short, short),
        "q3329_pack": (data(384), short, _FACTOR_ONE),
        "q3329_unpack": (shorts, data(3 * 384), 3 * 256),
        "q3329_unreduced": (data(3 * 384), 3 * 256),
        "q3329_compress": (data(320), short, 10),
        "q3329_decompress": (short, data(320), 10),
        "q3329_add_message": (short, data(32)),
        "q3329_accept": (short, 256, state, 7),
        "q3329_binomial2": (short, state),
        "q3329_add_binomial2": (short, state),
        "q3329_binomial3": (data(512),),
        "ntt23_forward": (wide,),
        "ntt23_inverse": (wide,),
        "ntt23_dot": (wide, wides, wides, 5),
        "ntt23_combine": (wide, wide, 1, 1),
        "pack23": (data(640), small, 20),
        "unpack23": (wide, data(640), 20),
        "pack23_split": (data(320), data(416), wide),
        "round23_pack_high": (data(128), wide, _GAMMA2),
        "round23_exceeds": (wide, _GAMMA2),
        "round23_add_half": (wide, small, 0),
        "round23_low_exceeds": (wide, _GAMMA2, _GAMMA2 - 196),
        "round23_hints": (data(32), wide, small, _GAMMA2),
        "uniform23": (wide, 256, state),
        "short23": (wide, 256, state, 4),
        "sum23_add_uniform": (np.zeros(768, np.uint8), wide, 256, state),
        "ntt25_forward": (small,),
        "ntt25_inverse": (short, wide),
        "ntt25_multiply_add": (wide, wide, wide),
        "ntt25_twist": (wide, wide),
        "ntt25_multiply_add_twisted": (wide, wide, wide, wide),
        "ntt25_forward_quarter": (wide, data(128), 1),
        "ntt25_multiply_add_quarter": (wide, wide, wide, 1),
        "fields_unpack": (wide, data(416), 13, 13),
        "fields_binomial": (wide, data(256), 8),
        "fields_round": (data(320), short, 13, 10),
    }
