"""The numbers of the command protocol; app/src/protocol.h is the firmware's copy."""

from enum import IntEnum, IntFlag

VERSION = 1
MAX_REPLY = 116
"""The longest reply payload: with its status it fits the smallest ChipWhisperer buffer."""

DATA_FRAME = ord("r")
STATUS_FRAME = ord("e")


class Command(IntEnum):
    """The first byte of a request."""

    VERSION = ord("v")
    LIST = ord("w")
    ECHO = ord("y")
    DESCRIBE = ord("d")
    WRITE = ord("i")
    READ = ord("o")
    PREPARE = ord("a")
    RUN = ord("g")
    STACK = ord("s")
    LOG = ord("l")
    EXIT = ord("x")
    BEGIN = ord("b")
    PIECE = ord("m")
    FINISH = ord("f")


class Record(IntEnum):
    """What DESCRIBE is asked about."""

    DEVICE = 0
    STAGES = 1
    OPERATION = 2
    GROUP = 3


class Option(IntFlag):
    """The options of PREPARE."""

    MASKS_OFF = 1
    TRNG_COINS = 2
    STAGE_TRIGGER = 4
    LOG_STAGES = 8
    DETERMINISTIC = 16
    REPLAY = 32


class Status(IntEnum):
    """The byte that ends every exchange."""

    OK = 0
    COMMAND = 1
    CRC = 2
    LENGTH = 4
    STRAY_ZERO = 5
    INDEX = 0x10
    RANGE = 0x11
    OPTION = 0x12
    ORDER = 0x13
    STAGE = 0x14
    COINS = 0x15
    MEMORY = 0x16
    NO_SHELL = 0x17
    STREAM = 0x18
    CONTEXT = 0x19
    RANDOM_LATE = 0x1A
    RANDOM_FLAGGED = 0x1B
    ARGUMENT = 0x21
    RANDOM = 0x22
    KEY = 0x23
    PRIVILEGE = 0x25
    FAULT = 0x27


_LINE = "check the cable and the baud rate"
_MISMATCH = "flash the firmware of this pqlab release"
_EXPLANATIONS: dict[int, str] = {
    Status.COMMAND: f"it does not know the command; {_MISMATCH}",
    Status.CRC: f"the request arrived with a wrong CRC; {_LINE}",
    Status.LENGTH: f"the request arrived with a wrong length; {_LINE}",
    Status.STRAY_ZERO: f"the request arrived cut short; {_LINE}",
    Status.INDEX: "it has no such operation, buffer or stage; use those that it lists",
    Status.RANGE: "the bytes lie outside the buffer; keep to the size that it lists",
    Status.OPTION: f"it does not know an option; {_MISMATCH}",
    Status.ORDER: "the request came out of order; load, prepare, run, then read",
    Status.STAGE: "the chosen run of the stage never happened; choose an earlier one",
    Status.COINS: "the operation did not use exactly the injected coins; "
    "run it again with others, or fix its table row",
    Status.MEMORY: "the operation's buffers do not fit; raise SESSION_ARENA_BYTES in the firmware",
    Status.NO_SHELL: "this firmware has no shell; use the Zephyr image (docs/zephyr.md)",
    Status.STREAM: f"a piece of the message was lost or damaged; {_LINE}",
    Status.CONTEXT: "the scheme or the interface takes no such context; leave it out",
    Status.ARGUMENT: "the library refused an argument; fix the operation's table row",
    Status.RANDOM_LATE: "the random number generator was late with a word, and flagged no error; "
    "check that the core and the PLL run at the clocks that the firmware was built for",
    Status.RANDOM_FLAGGED: "the random number generator flagged a seed error or a clock error; "
    "try again, then check its clock and the supply",
    Status.RANDOM: "the randomness failed its health checks: it repeats itself; "
    "give injected coins two different shares, or else reset the board",
    Status.KEY: "the key is malformed; use a key of this scheme",
    Status.PRIVILEGE: "masked code cannot hold off interrupts, because it runs unprivileged; "
    "run the server in a privileged thread",
    Status.FAULT: "the library detected a fault; check the supply and the clock, then try again",
}


def explain(status: int) -> str:
    """Return the cause and the remedy for an error status."""
    return _EXPLANATIONS.get(status, f"status {status:#04x} is unknown; upgrade pqlab")
