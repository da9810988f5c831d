"""KMAC256 of SP 800-185, and the KDF of SP 800-56C r2 that is made of it, in plain Python."""

from pqlab_capture.schemes.keccak.reference import keccak_f1600

_RATE = 136


def _digits(number: int) -> bytes:
    return number.to_bytes(max(1, -(-number.bit_length() // 8)), "big")


def _left_encode(number: int) -> bytes:
    return bytes([len(_digits(number))]) + _digits(number)


def _right_encode(number: int) -> bytes:
    return _digits(number) + bytes([len(_digits(number))])


def _padded(*strings: bytes) -> bytes:
    """bytepad of the encoded strings."""
    text = _left_encode(_RATE) + b"".join(_left_encode(8 * len(each)) + each for each in strings)
    return text + bytes(-len(text) % _RATE)


def kmac256(key: bytes, message: bytes, size: int, custom: bytes = b"") -> bytes:
    """`size` bytes of KMAC256, section 4.3."""
    text = _padded(b"KMAC", custom) + _padded(key) + message + _right_encode(8 * size) + b"\x04"
    blocks = bytearray(text + bytes(-len(text) % _RATE))
    blocks[-1] |= 0x80
    state = bytes(200)
    for start in range(0, len(blocks), _RATE):
        block = blocks[start : start + _RATE].ljust(200, b"\0")
        state = keccak_f1600(bytes(a ^ b for a, b in zip(state, block, strict=True)))
    output = state[:_RATE]
    while len(output) < size:
        state = keccak_f1600(state)
        output += state[:_RATE]
    return output[:size]


def one_step_kdf(secrets_and_info: bytes, size: int, salt: bytes = b"") -> bytes:
    """`size` bytes from Z and FixedInfo, by option 3 of section 4.1."""
    return kmac256(salt or bytes(132), b"\0\0\0\1" + secrets_and_info, size, b"KDF")
