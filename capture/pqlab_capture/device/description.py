"""What a device says about itself: the records of DESCRIBE."""

from dataclasses import dataclass, field, replace

from pqlab_capture.device import protocol
from pqlab_capture.errors import TargetError

_OPERATION_MASKED = 1
_OPERATION_SIGNS = 2
_OPERATION_LAB = 4
_BUFFER_INPUT = 1
_BUFFER_OUTPUT = 2
_BUFFER_REPLAY = 64
_WORD = 4


@dataclass(frozen=True)
class Buffer:
    """A word-aligned input or output in the device's RAM."""

    name: str
    address: int
    size: int
    is_input: bool
    is_output: bool = False
    is_replay: bool = False
    """The script or the audit, which count as neither input nor output."""


@dataclass(frozen=True)
class Operation:
    """Something the device can run. A shared value is two buffers, "NAME.0" and "NAME.1"."""

    scheme: str
    name: str
    masked: bool
    buffers: dict[str, Buffer] = field(hash=False)
    index: int = 0
    signs: bool = False
    is_lab: bool = False
    """A step or a variant of an operation, which the shell and the benchmarks leave out."""

    def __str__(self) -> str:
        return f"{'masked ' if self.masked else ''}{self.scheme}.{self.name}"


@dataclass(frozen=True)
class Summary:
    """The device record. Firmware that gives no `arena_address` has no group records."""

    operation_count: int
    clock_hz: int
    marker_address: int
    log_capacity: int
    identity: str
    profile: str = "speed"
    arena_address: int | None = None


class _Fields:
    """Reads a record from the front. Later firmware may add fields at the end."""

    def __init__(self, record: bytes) -> None:
        self._rest = record

    @property
    def ended(self) -> bool:
        return not self._rest

    def take(self, size: int) -> bytes:
        if size > len(self._rest):
            raise TargetError("the target's description is cut short; flash pqlab's firmware")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def text(self) -> str:
        return self.take(self.number(1)).decode("utf-8", "replace")


def parse_summary(record: bytes) -> Summary:
    """Parse the device record, and refuse a protocol that this client does not speak."""
    fields = _Fields(record)
    version = fields.number(1)
    if version != protocol.VERSION:
        raise TargetError(
            f"the target speaks protocol {version} and this pqlab speaks {protocol.VERSION}; "
            "flash the firmware of this pqlab release"
        )
    summary = Summary(
        operation_count=fields.number(2),
        clock_hz=fields.number(4),
        marker_address=fields.number(4),
        log_capacity=fields.number(2),
        identity=fields.text(),
    )
    if fields.ended:
        return summary
    return replace(summary, profile=fields.text(), arena_address=fields.number(4))


def parse_stages(record: bytes) -> list[str]:
    """Parse the stage record into names by number."""
    fields = _Fields(record)
    return [fields.text() for _ in range(fields.number(1))]


def parse_operation(index: int, record: bytes) -> Operation:
    """Parse the record of operation number `index`."""
    fields = _Fields(record)
    scheme, name, flags = fields.text(), fields.text(), fields.number(1)
    buffers = [_parse_buffer(fields) for _ in range(fields.number(1))]
    by_name = {buffer.name: buffer for buffer in buffers}
    return _operation(scheme, name, flags, by_name, index)


def parse_group(first_index: int, arena_address: int, record: bytes) -> list[Operation]:
    """Parse a group's record into its operations, which are numbered from `first_index`."""
    fields = _Fields(record)
    rows = [_parse_row(fields) for _ in range(fields.number(1))]
    operations: list[Operation] = []
    for _ in range(fields.number(1)):
        scheme = fields.text()
        for name, row_flags, flags_by_name in rows:
            buffers, address = {}, arena_address
            for buffer, flags in flags_by_name.items():
                size = fields.number(2)
                buffers[buffer] = _buffer(buffer, flags, address, size)
                address += -(-size // _WORD) * _WORD
            index = first_index + len(operations)
            operations.append(_operation(scheme, name, row_flags, buffers, index))
    return operations


def _parse_row(fields: _Fields) -> tuple[str, int, dict[str, int]]:
    name, flags = fields.text(), fields.number(1)
    return name, flags, {fields.text(): fields.number(1) for _ in range(fields.number(1))}


def _operation(
    scheme: str, name: str, flags: int, buffers: dict[str, Buffer], index: int
) -> Operation:
    masked, signs = bool(flags & _OPERATION_MASKED), bool(flags & _OPERATION_SIGNS)
    return Operation(scheme, name, masked, buffers, index, signs, bool(flags & _OPERATION_LAB))


def _parse_buffer(fields: _Fields) -> Buffer:
    return _buffer(fields.text(), fields.number(1), fields.number(4), fields.number(4))


def _buffer(name: str, flags: int, address: int, size: int) -> Buffer:
    if flags & _BUFFER_REPLAY:
        return Buffer(name, address, size, False, is_replay=True)
    return Buffer(name, address, size, bool(flags & _BUFFER_INPUT), bool(flags & _BUFFER_OUTPUT))
