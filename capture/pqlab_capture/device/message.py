"""Streams a message of any length to the device, which hashes it into an operation's `mu`."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from pqlab_capture.device.channel import Channel, StatusError
from pqlab_capture.device.description import Operation
from pqlab_capture.device.prehash import digest_of, prehash_number
from pqlab_capture.device.protocol import Command, Status
from pqlab_capture.errors import InputError, TargetError

MAX_CONTEXT_BYTES = 255

_PIECE_BYTES = 240  # within a frame's 249 bytes after 8 of header
_ATTEMPTS = 4
_DIGEST = 0x40
_ALLOW_WEAKER = 0x80
_LINE_STATUSES = (Status.CRC, Status.LENGTH, Status.STRAY_ZERO, Status.STREAM)


def check_context(context: bytes) -> None:
    """Raise `InputError` for a context that no scheme takes."""
    if len(context) > MAX_CONTEXT_BYTES:
        raise InputError(
            f"the context has {len(context)} bytes; shorten it to at most {MAX_CONTEXT_BYTES}"
        )


def stream_message(
    channel: Channel, operation: Operation, blocks: Iterable[bytes], context: bytes, internal: bool
) -> None:
    """Send the context, and then the message, which `blocks` gives in parts of any size."""
    if context and internal:
        raise InputError("the internal interface takes no context; leave one of them out")
    _stream(channel, operation, blocks, context, int(internal))


def stream_digest(
    channel: Channel,
    operation: Operation,
    blocks: Iterable[bytes],
    context: bytes,
    prehash: str,
    weaker: bool,
) -> None:
    """Send the context, and then the message's digest, for HashML-DSA."""
    interface = _DIGEST | prehash_number(prehash) | (_ALLOW_WEAKER if weaker else 0)
    digest = digest_of(prehash, blocks)
    try:
        _stream(channel, operation, [digest], context, interface)
    except StatusError as error:
        if error.status != Status.INDEX:
            raise
        if weaker or not operation.scheme.startswith("ml-dsa"):
            raise InputError(
                f"{operation.scheme} in this firmware signs no digests; leave the prehash out"
            ) from None
        raise InputError(
            f"{prehash} is weaker than {operation.scheme}; "
            "use a longer digest, such as SHA2-512, or allow a weaker one"
        ) from None


def _stream(
    channel: Channel, operation: Operation, blocks: Iterable[bytes], context: bytes, interface: int
) -> None:
    check_context(context)
    try:
        begin = struct.pack("<HB", operation.index, len(context))
        _insist(channel, Command.BEGIN, interface, begin)
    except StatusError as error:
        if error.status != Status.CONTEXT:
            raise
        raise InputError(f"{operation.scheme} takes no context; leave it out") from None
    offset, crc = 0, zlib.crc32(bytes([interface, len(context)]))
    for piece in _pieces(chain([context], blocks)):
        crc = zlib.crc32(piece, crc)
        _insist(channel, Command.PIECE, 0, struct.pack("<II", offset, crc) + piece)
        offset = (offset + len(piece)) % 2**32
    _insist(channel, Command.FINISH, 0, struct.pack("<II", offset, crc))


def _pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for block in blocks:
        for start in range(0, len(block), _PIECE_BYTES):
            yield bytes(block[start : start + _PIECE_BYTES])


def _insist(channel: Channel, command: Command, subcommand: int, payload: bytes) -> None:
    """Repeat a request that the line has spoilt. The device acts on it once, however many come."""
    for _ in range(_ATTEMPTS - 1):
        try:
            channel.request(command, subcommand, payload)
        except StatusError as error:
            if error.status not in _LINE_STATUSES:
                raise
        except TargetError:
            continue
        else:
            return
    channel.request(command, subcommand, payload)
