"""SimpleSerial v2.1 framing: a CRC-8, then COBS, then a zero byte."""

MAX_PAYLOAD = 249
"""The most bytes that one frame carries."""

_CRC_POLYNOMIAL = 0x14D  # x^8 + x^6 + x^3 + x^2 + 1


class FrameError(ValueError):
    """The bytes are not a frame."""


def crc8(data: bytes) -> int:
    """Return the CRC of `data`: most significant bit first, from zero, no final XOR."""
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc <<= 1
            if crc & 0x100:
                crc ^= _CRC_POLYNOMIAL
    return crc


def encode_request(command: int, subcommand: int = 0, payload: bytes = b"") -> bytes:
    """Return a request as it goes on the wire, with its closing zero."""
    if len(payload) > MAX_PAYLOAD:
        raise FrameError(f"a payload has at most {MAX_PAYLOAD} bytes, not {len(payload)}")
    return seal(bytes([command, subcommand, len(payload)]) + payload)


def decode_reply(frame: bytes) -> tuple[int, bytes]:
    """Return the command and payload of a reply, given without its closing zero."""
    body = _unstuff(frame)
    if len(body) < 3 or body[1] != len(body) - 3:
        raise FrameError("wrong length")
    if crc8(body[:-1]) != body[-1]:
        raise FrameError("wrong CRC")
    return body[0], body[2:-1]


def seal(fields: bytes) -> bytes:
    """Add the CRC, stuff the zeros and close the frame. No frame needs COBS's 254-byte block."""
    blocks = (fields + bytes([crc8(fields)])).split(b"\0")
    return b"".join(bytes([len(block) + 1]) + block for block in blocks) + b"\0"


def _unstuff(frame: bytes) -> bytes:
    blocks = []
    start = 0
    while start < len(frame):
        end = start + frame[start]
        if not start < end <= len(frame):
            raise FrameError("cut short")
        blocks.append(frame[start + 1 : end])
        start = end
    return b"\0".join(blocks)
