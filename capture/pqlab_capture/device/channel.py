"""Requests and replies over a link, and getting back in step after an error."""

from dataclasses import dataclass

from pqlab_capture.device.link import Link
from pqlab_capture.device.protocol import DATA_FRAME, STATUS_FRAME, Command, Status, explain
from pqlab_capture.device.simpleserial import FrameError, decode_reply, encode_request
from pqlab_capture.errors import TargetError

# All times are the target's own seconds.
_REPLY_SECONDS = 0.5
_QUIET_SECONDS = 0.01
_GREETING = "the greeting"
_SYNC_ATTEMPTS = 3
# A target that prints without end must not hang the client.
_MAX_NOISE_BYTES = 4096
_FRAMING_STATUSES = (Status.CRC, Status.LENGTH, Status.STRAY_ZERO)


class StatusError(TargetError):
    """The target answered with an error status, which `status` holds."""

    def __init__(self, request: str, status: int) -> None:
        super().__init__(f"the target refused {request}: {explain(status)}")
        self.status = status


class CorruptReplyError(TargetError):
    """A reply arrived, but not intact."""


class LostReplyError(TargetError):
    """A target that has echoed the greeting did not answer a later request."""


@dataclass(frozen=True)
class Reply:
    """The answer to one request."""

    status: int
    data: bytes


class Channel:
    """One request at a time. A request that follows a broken exchange resynchronises first."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._received = b""
        self._in_step = False
        self._echoes = 0

    def request(self, command: Command, subcommand: int = 0, payload: bytes = b"") -> bytes:
        """Send a request and return its data; raise `StatusError` unless it succeeds."""
        self.send(command, subcommand, payload)
        reply = self.receive(command.name)
        if reply.status != Status.OK:
            raise StatusError(command.name, reply.status)
        return reply.data

    def send(self, command: int, subcommand: int = 0, payload: bytes = b"") -> None:
        """Send a request without waiting for its reply."""
        if not self._in_step:
            self._synchronise()
        self._in_step = False
        self._link.write(encode_request(command, subcommand, payload))

    def receive(self, request: str, timeout: float = _REPLY_SECONDS) -> Reply:
        """Wait for the reply to the last request, which messages call `request`."""
        data = b""
        try:
            kind, payload = decode_reply(self._next_frame(request, timeout))
            if kind == DATA_FRAME:
                data = payload
                kind, payload = decode_reply(self._next_frame(request, _REPLY_SECONDS))
            if kind != STATUS_FRAME or len(payload) != 1:
                raise FrameError("no status")
        except FrameError as error:
            raise CorruptReplyError(
                f"the reply to {request} is corrupt ({error}); "
                "check the cable, the baud rate and that the target runs pqlab's firmware"
            ) from None
        # Noise may have split the request in two, and then a second status is on its way.
        self._in_step = payload[0] not in _FRAMING_STATUSES and not self._received
        return Reply(payload[0], data)

    def forget(self) -> None:
        """Make the next request resynchronise first, as others may use the line meanwhile."""
        self._in_step = False

    def _next_frame(self, request: str, timeout: float) -> bytes:
        while b"\0" not in self._received:
            if len(self._received) > _MAX_NOISE_BYTES:
                raise FrameError("it never ends")
            arrived = self._link.read(timeout)
            if not arrived:
                place = self._link.whereabouts()
                raise (TargetError if request == _GREETING else LostReplyError)(
                    f"the target did not answer {request} within {timeout:g} s"
                    f"{' and is ' + place if place else ''}; "
                    "reset it and check that it runs pqlab's firmware"
                )
            self._received += arrived
        frame, _, self._received = self._received.partition(b"\0")
        return frame

    def _synchronise(self) -> None:
        for _ in range(_SYNC_ATTEMPTS - 1):
            try:
                return self._echo()
            except TargetError:
                continue
        return self._echo()

    def _echo(self) -> None:
        """End any partial frame, drop old replies, and see a fresh number come back."""
        self._link.write(b"\0")
        dropped = 0
        while dropped <= _MAX_NOISE_BYTES and (arrived := self._link.read(_QUIET_SECONDS)):
            dropped += len(arrived)
        self._received = b""
        self._echoes += 1
        token = self._echoes.to_bytes(4, "little")
        self._link.write(encode_request(Command.ECHO, 0, token))
        # On a slow link the status for the lone zero comes only now.
        for _ in range(2):
            reply = self.receive(_GREETING)
            if reply == Reply(Status.OK, token):
                return
            if reply.status == Status.COMMAND:
                break
        raise TargetError(
            "the target speaks SimpleSerial but does not echo the greeting; flash pqlab's firmware"
        )
