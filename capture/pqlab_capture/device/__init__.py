"""The client of the command server, the same for a board and for the simulator.

Example:
    >>> device = Device(link)
    >>> operation = device.find("keccak", "sha3-512")
    >>> device.run(operation, {"input": bytes(64)}).outputs["output"]
"""

import itertools
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pqlab_capture.device.channel import Channel, StatusError
from pqlab_capture.device.description import (
    Buffer,
    Operation,
    Summary,
    parse_group,
    parse_operation,
    parse_stages,
    parse_summary,
)
from pqlab_capture.device.link import Link
from pqlab_capture.device.message import stream_digest, stream_message
from pqlab_capture.device.protocol import MAX_REPLY, Command, Option, Record, Status
from pqlab_capture.errors import InputError, TargetError

__all__ = ["Buffer", "Device", "Message", "Operation", "RunResult", "StageRun", "StatusError"]

_RUN_SECONDS = 10.0
_SIGNING_CYCLES = 2**31  # signing repeats a random number of times
_WRITE_CHUNK = 240  # whole words, within a frame's 249 bytes after 6 of header
_MAX_RECORD_BYTES = 4096
_LOG_ENTRY = struct.Struct("<BI")


@dataclass(frozen=True)
class RunResult:
    """The cost of a run, without the harness. `Device.run` also fills in `outputs`."""

    cycles: int
    random_bytes: int
    outputs: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class StageRun:
    """Run number `index` of a stage, in cycles from the start of the operation."""

    name: str
    index: int
    start: int
    end: int


@dataclass(frozen=True)
class Message:
    """What the device hashes, with the operation's key, into the input "mu".

    Attributes:
        content: The bytes, whole or in blocks of any size. Neither side stores the blocks.
        context: ML-DSA's context string.
        internal: Hash the content as it stands, as ML-DSA.Sign_internal does.
        prehash: For HashML-DSA, the function that the host hashes the content with, by its name
            in ACVP, such as "SHA2-512", "SHA2-512/256", "SHA3-384" or "SHAKE-128".
        weaker: Allow a `prehash` whose digest is too short for the set's strength.
    """

    content: bytes | Iterable[bytes]
    context: bytes = b""
    internal: bool = False
    prehash: str | None = None
    weaker: bool = False


@dataclass(frozen=True)
class _Plan:
    """The arguments of one PREPARE."""

    operation: Operation
    options: Option
    stage: int = 0
    stage_run: int = 0
    first_logged: int = 0


class Device:
    """A target that runs the command server.

    Attributes:
        identity: The firmware's build identity.
        profile: That of its library: "speed", "stack" or "size".
        clock_hz: The core clock.
        stages: Stage names by number.
        marker_address: Where the firmware stores the running stage's number, as one word.
        operations: Everything it can run.
    """

    def __init__(self, link: Link) -> None:
        self._channel = Channel(link)
        self._plan: _Plan | None = None
        self._cycles = 0
        summary = parse_summary(self._describe(Record.DEVICE))
        self._log_capacity = summary.log_capacity
        self.identity = summary.identity
        self.profile = summary.profile
        self.clock_hz = summary.clock_hz
        self.marker_address = summary.marker_address
        self.stages = parse_stages(self._describe(Record.STAGES))
        self.operations = self._describe_operations(summary)

    @property
    def schemes(self) -> list[str]:
        """The names of the schemes that have an operation."""
        return list(dict.fromkeys(operation.scheme for operation in self.operations))

    def find(self, scheme: str, name: str, masked: bool = False) -> Operation:
        """Return an operation, or raise `InputError` that lists what there is."""
        offered = [operation for operation in self.operations if operation.scheme == scheme]
        if not offered:
            raise InputError(
                f"the firmware has no scheme {scheme!r}; choose from {', '.join(self.schemes)}"
            )
        for operation in offered:
            if (operation.name, operation.masked) == (name, masked):
                return operation
        kind = "masked" if masked else "unmasked"
        names = ", ".join(operation.name for operation in offered if operation.masked == masked)
        others = f"its {kind} operations for {scheme} are: {names}"
        raise InputError(
            f"the firmware has no {kind} {scheme}.{name}; "
            + (others if names else f"it has {scheme} only {'un' * masked}masked")
        )

    def load(self, operation: Operation, inputs: Mapping[str, bytes]) -> None:
        """Write some or all inputs. They stay until another operation is loaded or prepared."""
        for name, value in inputs.items():
            buffer = _buffer(operation, name)
            if not buffer.is_input and not buffer.is_replay:
                raise InputError(f"{name!r} is an output of {operation}; load only its inputs")
            if len(value) != buffer.size:
                raise InputError(
                    f"{name!r} has {len(value)} bytes; {operation} needs {buffer.size}"
                )
        for name, value in inputs.items():
            number = list(operation.buffers).index(name)
            for offset in range(0, len(value), _WRITE_CHUNK):
                chunk = bytes(value[offset : offset + _WRITE_CHUNK])
                place = struct.pack("<HI", operation.index, offset)
                self._channel.request(Command.WRITE, number, place + chunk)

    def load_message(self, operation: Operation, message: Message) -> None:
        """Fill the input "mu" from a message. Load the key first."""
        _buffer(operation, "mu")
        content = message.content
        blocks = (
            [bytes(content)] if isinstance(content, bytes | bytearray | memoryview) else content
        )
        if message.prehash is None:
            stream_message(self._channel, operation, blocks, message.context, message.internal)
        elif message.internal:
            raise InputError("the internal interface takes no prehash; leave one of them out")
        else:
            stream_digest(
                self._channel, operation, blocks, message.context, message.prehash, message.weaker
            )

    def prepare(
        self,
        operation: Operation,
        *,
        masks: bool = True,
        stage: tuple[str, int] | None = None,
        trng_coins: bool = False,
        log_stages: bool = False,
        deterministic: bool = False,
        replay: bool = False,
    ) -> None:
        """Choose the options of the next run, and put memory in its starting state.

        Args:
            operation: What to run.
            masks: If false, every mask that the operation draws is zero.
            stage: A stage's name and which of its runs, from 0, the trigger surrounds.
                By default it surrounds the whole operation.
            trng_coins: Draw coins from the TRNG instead of the buffer "coins".
            log_stages: Keep the log that `stage_log` reads.
            deterministic: Sign without coins.
            replay: Take each released value from the buffer "script", and fill "audit".
        """
        if deterministic and not operation.signs:
            raise InputError(f"{operation} does not sign, so it has no deterministic variant")
        options = Option.DETERMINISTIC if deterministic else Option(0)
        if not masks:
            options |= Option.MASKS_OFF
        if trng_coins:
            options |= Option.TRNG_COINS
        if replay:
            options |= Option.REPLAY
        if log_stages:
            options |= Option.LOG_STAGES
        if stage is None:
            self._prepare(_Plan(operation, options))
            return
        name, run = stage
        if name not in self.stages:
            raise InputError(f"there is no stage {name!r}; choose from {', '.join(self.stages)}")
        if not 0 <= run < 2**32:
            raise InputError(f"stage {name!r} has no run {run}; runs count from 0")
        options |= Option.STAGE_TRIGGER
        self._prepare(_Plan(operation, options, self.stages.index(name), run))

    def start(self) -> None:
        """Send RUN and nothing else. Every run needs its own `prepare`."""
        self._channel.send(Command.RUN)

    def finish(self, timeout: float | None = None) -> RunResult:
        """Wait for the run that `start` began, for `timeout` of the target's seconds."""
        plan = self._plan
        if timeout is None:
            signs = plan is not None and plan.operation.signs
            timeout = _SIGNING_CYCLES / self.clock_hz if signs else _RUN_SECONDS
        request = f"the run of {plan.operation}" if plan else "the run"
        reply = self._channel.receive(request, timeout)
        if plan is None or reply.status not in (Status.OK, Status.STAGE):
            raise StatusError(request, reply.status)
        self._cycles, random_bytes, stage_runs = _unpack("<III", reply.data)
        if reply.status == Status.STAGE:
            remedy = f"choose from 0 to {stage_runs - 1}" if stage_runs else "choose another stage"
            raise InputError(
                f"{plan.operation} has no run {plan.stage_run} of stage "
                f"{self.stages[plan.stage]!r}; {remedy}"
            )
        return RunResult(self._cycles, random_bytes)

    def read(self, operation: Operation, name: str) -> bytes:
        """Fetch one buffer of the operation that was last loaded or run."""
        size = _buffer(operation, name).size
        number = list(operation.buffers).index(name)
        value = b""
        for offset in range(0, size, MAX_REPLY):
            count = min(MAX_REPLY, size - offset)
            place = struct.pack("<HIB", operation.index, offset, count)
            value += self._channel.request(Command.READ, number, place)
        if len(value) != size:
            raise _malformed()
        return value

    def run(
        self,
        operation: Operation,
        inputs: Mapping[str, bytes],
        *,
        masks: bool = True,
        stage: tuple[str, int] | None = None,
        trng_coins: bool = False,
        log_stages: bool = False,
        deterministic: bool = False,
        message: Message | None = None,
    ) -> RunResult:
        """Load every input, run with the options of `prepare`, and fetch every output.

        A `message` takes the place of the input "mu".
        """
        spared = {"coins": trng_coins or deterministic, "mu": message is not None}
        for name, buffer in operation.buffers.items():
            if buffer.is_input and name not in inputs and not spared.get(name.split(".")[0]):
                raise InputError(f"{operation} needs the input {name!r}, of {buffer.size} bytes")
        self.load(operation, inputs)
        if message is not None:
            self.load_message(operation, message)
        self.prepare(
            operation,
            masks=masks,
            stage=stage,
            trng_coins=trng_coins,
            log_stages=log_stages,
            deterministic=deterministic,
        )
        self.start()
        result = self.finish()
        names = [name for name, buffer in operation.buffers.items() if buffer.is_output]
        return replace(result, outputs={name: self.read(operation, name) for name in names})

    def stack_bytes(self) -> int:
        """Return the peak stack use of the last run."""
        return _unpack("<I", self._channel.request(Command.STACK))[0]

    def stage_log(self) -> list[StageRun]:
        """Return the stages of the last run, which must have had `log_stages`.

        A log longer than the device holds is read by running the operation again for each part.
        """
        plan, cycles = self._plan, self._cycles
        if plan is None or Option.LOG_STAGES not in plan.options:
            raise InputError("the last run kept no stage log; run with log_stages=True")
        entries: list[tuple[int, int]] = []
        total = 1
        while len(entries) < total:
            if not 0 <= len(entries) - plan.first_logged < self._log_capacity:
                plan = replace(plan, first_logged=len(entries))
                self._repeat(plan, cycles)
            page = self._channel.request(Command.LOG, 0, struct.pack("<I", len(entries)))
            if len(page) <= 4 or (len(page) - 4) % _LOG_ENTRY.size:
                raise _malformed()
            (total,) = _unpack("<I", page)
            entries += _LOG_ENTRY.iter_unpack(page[4:])
        ends = [start for _, start in entries[1:]] + [cycles]
        seen = [0] * len(self.stages)
        log = []
        for (stage, start), end in zip(entries, ends, strict=True):
            log.append(StageRun(self.stages[stage], seen[stage], start, end))
            seen[stage] += 1
        return log

    def exit(self) -> None:
        """Zero the buffers and give the UART back to the shell, which is silent until typed at.

        Any later request takes the UART again. Raises `StatusError` if the firmware has no shell.
        """
        self._channel.request(Command.EXIT)
        self._channel.forget()
        self._plan = None

    def _prepare(self, plan: _Plan) -> None:
        fields = (plan.operation.index, plan.options, plan.stage, plan.stage_run, plan.first_logged)
        self._channel.request(Command.PREPARE, 0, struct.pack("<HHBII", *fields))
        self._plan = plan

    def _repeat(self, plan: _Plan, cycles: int) -> None:
        self._prepare(plan)
        self.start()
        if self.finish().cycles != cycles:
            raise TargetError(
                f"{plan.operation} took another time when run again for the rest of its "
                "stage log; inject its coins"
            )

    def _describe_operations(self, summary: Summary) -> list[Operation]:
        if summary.arena_address is None:
            return [
                parse_operation(index, self._describe(Record.OPERATION, index))
                for index in range(summary.operation_count)
            ]
        operations: list[Operation] = []
        groups = itertools.count()
        while len(operations) < summary.operation_count:
            record = self._describe(Record.GROUP, next(groups))
            operations += parse_group(len(operations), summary.arena_address, record)
        return operations

    def _describe(self, kind: Record, index: int = 0) -> bytes:
        record = b""
        while len(record) < _MAX_RECORD_BYTES:
            place = struct.pack("<HH", index, len(record))
            page = self._channel.request(Command.DESCRIBE, kind, place)
            record += page
            if len(page) < MAX_REPLY:
                return record
        raise _malformed()


def _buffer(operation: Operation, name: str) -> Buffer:
    if name not in operation.buffers:
        raise InputError(
            f"{operation} has no buffer {name!r}; choose from {', '.join(operation.buffers)}"
        )
    return operation.buffers[name]


def _unpack(layout: str, data: bytes) -> tuple[int, ...]:
    """Unpack the front of a reply; later firmware may add fields at the end."""
    if len(data) < struct.calcsize(layout):
        raise _malformed()
    return struct.unpack_from(layout, data)


def _malformed() -> TargetError:
    return TargetError("the target's reply has the wrong size; flash pqlab's firmware")
