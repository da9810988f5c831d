"""The hash functions of HashML-DSA, by their names in ACVP."""

import hashlib
from collections.abc import Iterable

from pqlab_capture.errors import InputError

# Each one's name in hashlib. They are in the order of `pqlab_prehash`, which counts from 1.
_FUNCTIONS = {
    "SHA2-256": "sha256",
    "SHA2-384": "sha384",
    "SHA2-512": "sha512",
    "SHA2-224": "sha224",
    "SHA2-512/224": "sha512_224",
    "SHA2-512/256": "sha512_256",
    "SHA3-224": "sha3_224",
    "SHA3-256": "sha3_256",
    "SHA3-384": "sha3_384",
    "SHA3-512": "sha3_512",
    "SHAKE-128": "shake_128",
    "SHAKE-256": "shake_256",
}
_SHAKE_BYTES = {"SHAKE-128": 32, "SHAKE-256": 64}

PREHASHES = tuple(_FUNCTIONS)


def prehash_number(name: str) -> int:
    """The function's `pqlab_prehash`."""
    if name not in PREHASHES:
        raise InputError(f"there is no prehash {name!r}; choose from {', '.join(PREHASHES)}")
    return 1 + PREHASHES.index(name)


def digest_of(name: str, blocks: Iterable[bytes]) -> bytes:
    """What HashML-DSA signs of the message."""
    state = hashlib.new(_FUNCTIONS[name])
    for block in blocks:
        state.update(block)
    length = [_SHAKE_BYTES[name]] if name in _SHAKE_BYTES else []
    return state.digest(*length)
