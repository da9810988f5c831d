"""A typical call of each Neon kernel: as the middle set of a family makes it, where it does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pqlab_capture.targets.neon.calls import Argument

_Q23 = 8380417
_GAMMA2 = (_Q23 - 1) // 32
_FACTOR_ONE = round(2**32 / 3329)

_Q4591_METHODS = ("good_thomas", "good_schoenhage_bruun", "good_rader_bruun")
TWINS = {f"q4591_{method}": "q4591_multiply" for method in _Q4591_METHODS}
"""For kernels that share a contract, the name of its portable twin."""


def typical_calls() -> dict[str, Sequence[Argument]]:
    """Return the arguments for each kernel, by its name without prefix and suffix."""
    generator = np.random.default_rng(0)

    def numbers(kind: DTypeLike, count: int, bound: int) -> NDArray[Any]:
        return generator.integers(-bound, bound, count).astype(kind)

    def data(count: int) -> NDArray[Any]:
        return numbers(np.uint8, count, 128)

    def padded(kind: DTypeLike, count: int, bound: int, length: int) -> NDArray[Any]:
        return np.pad(numbers(kind, count, bound), (0, length - count))

    state = data(200)
    short, shorts = numbers(np.int16, 256, 1664), numbers(np.int16, 3 * 256, 1664)
    wide, wides = numbers(np.int32, 256, _Q23 // 2), numbers(np.int32, 5 * 256, _Q23 // 2)
    small = numbers(np.int32, 256, 4096)
    cyclic, trits = padded(np.uint16, 677, 1024, 864), padded(np.int8, 676, 1, 864)
    field, words = padded(np.int16, 761, 2295, 768), numbers(np.int32, 832, 2**31)
    secret, matrix = numbers(np.int16, 3 * 256, 4), numbers(np.uint16, 9 * 256, 4096)
    return {
        "keccak_f1600": (state,),
        "keccak_f1600_pair": (state, state),
        "keccak_xor_lanes": (state, state, 17),
        "keccak_extract_lanes": (state, state, 17),
        "wipe": (wide, wide.nbytes),
        "wipe_frames": (512,),
        "q3329_forward": (short,),
        "q3329_inverse": (short,),
        "q3329_twist": (shorts, shorts, 3),
        "q3329_dot_twisted": (short, shorts, shorts, shorts, 0, 3),
        "q3329_multiply": (short, short, short, 0, 0, 64),
        "q3329_multiply_block": (short, state, short, np.zeros(4, np.uint32)),
        "q3329_decode": (data(32), short, 4, data(128)),
        "q3329_pack": (data(384), short, _FACTOR_ONE),
        "q3329_unpack": (shorts, data(3 * 384), 3 * 256),
        "q3329_unreduced": (data(3 * 384), 3 * 256),
        "q3329_compress": (data(320), short, 10),
        "q3329_mismatch": (data(320), short, 10),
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
        "saber_mismatch": (data(320), wide, 10, data(32)),
        "fields_unpack": (wide, data(416), 13, 13),
        "fields_binomial": (wide, data(256), 8),
        "fields_round": (data(320), short, 13, 10),
        "saber_inner_product_toom": (short, shorts, secret),
        "saber_inner_product_ntt": (short, shorts, secret),
        "saber_matrix_vector_toom": (shorts, matrix, secret),
        "saber_matrix_vector_ntt": (shorts, matrix, secret),
        **{f"cyclic{n}_multiply": (cyclic, cyclic, cyclic) for n in (677, 701, 821)},
        **dict.fromkeys(TWINS, (field, field, trits)),
        "trits_multiply": (trits, trits, trits, 761),
        "sort": (words, 761),
        "invert_mod2": (cyclic, cyclic, 701),
        "invert_mod3": (trits, trits, 701),
        "invert_mod4591": (field, trits),
        "trits_pack5": (data(140), trits, 700),
        "trits_unpack5": (trits, data(140), 700),
        "trits_pack4": (data(191), trits),
        "trits_unpack4": (trits, data(191)),
        "trits_from_bytes": (trits, data(700), 700),
        "trits_reduce": (trits, field, 761),
        "cyclic_pack": (data(1138), cyclic, 700, 13),
        "cyclic_unpack": (cyclic, data(1138), 700, 13),
        "q4591_encode": (data(1158), field),
        "q4591_decode": (field, data(1158)),
        "q4591_encode_rounded": (data(1007), field),
        "q4591_decode_rounded": (field, data(1007)),
        "aes256_stream": (data(3072), 3072, data(32)),
    }
