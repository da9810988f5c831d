"""The public factor of the product with the key, as the Cortex-M4 firmware holds it.

Decapsulation multiplies the key by NTT(u), which the kernel leaves unreduced. A product's bits
depend on that representative, so an attack must use the same one.
"""

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from pqlab_capture.schemes.packing import N
from pqlab_capture.sharing import Q, unpack

_BIAS = 5 * Q  # of even coefficients; scripts/codegen/cortex_m4/q3329_ntt.py says why
_ZETAS = np.array([pow(17, int(f"{i:07b}"[::-1], 2), Q) for i in range(N // 2)], np.int32)


def operands(ciphertexts: Bytes) -> NDArray[np.int16]:
    """NTT(u) for each row, with its polynomials end to end. A row's size tells the set."""
    sets = {kem.ciphertext_bytes: kem for kem in MLKEM_SETS}
    if (kem := sets.get(ciphertexts.shape[1])) is None:
        raise InputError(
            f"an ML-KEM ciphertext has one of the sizes {', '.join(map(str, sets))}, and these "
            f"inputs have {ciphertexts.shape[1]} bytes; name the field that holds the ciphertexts"
        )
    compressed = unpack(ciphertexts[:, : kem.u_bytes], kem.u_bits).astype(np.int32)
    u = (compressed * Q + (1 << kem.u_bits - 1)) >> kem.u_bits
    return _transform(u.reshape(-1, N)).reshape(len(ciphertexts), -1)


def _transform(polynomials: NDArray[np.int32]) -> NDArray[np.int16]:
    """FIPS 203, algorithm 9, with centred products and no other reduction."""
    a = np.ascontiguousarray(polynomials.T)
    for blocks in (1 << layer for layer in range(7)):
        low, high = a.reshape(blocks, 2, -1).swapaxes(0, 1)
        product = high * _ZETAS[blocks : 2 * blocks, None]
        product -= (product + Q // 2) // Q * Q
        np.subtract(low, product, out=high)
        low += product
    a[::2] += _BIAS
    return a.T.astype(np.int16, order="C")
