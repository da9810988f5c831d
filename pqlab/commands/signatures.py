"""`pqlab sign` and `verify`: one operation on the target, with files."""

import os
from typing import Annotated

import typer

from pqlab.commands import common, key_options
from pqlab.commands.key_files import Request, operate
from pqlab.commands.key_options import READ, READ_KEY, WRITE, file_option
from pqlab.commands.message_file import MessageFile
from pqlab_capture.bytefile import parse_hex
from pqlab_capture.errors import InputError

MessageOption = Annotated[
    str | None,
    typer.Option("--msg", metavar="FILE", help="The message, byte for byte; - for standard input."),
]
MessageHexOption = Annotated[
    bool,
    typer.Option(
        "--msg-hex", help="The file of --msg is hex, of up to 16 MB. Hex is never guessed."
    ),
]
MuOption = Annotated[
    str | None,
    typer.Option(
        "--mu",
        metavar="FILE",
        help="Instead of a message and its context: their 64-byte hash mu, raw or hex.",
    ),
]
ContextOption = Annotated[
    str | None,
    typer.Option(
        "--context",
        metavar="TEXT",
        help="ML-DSA's context, of up to 255 bytes; empty by default. Dilithium has none.",
    ),
]
ContextHexOption = Annotated[
    str | None, typer.Option("--context-hex", metavar="HEX", help="The context, in hex.")
]
InternalOption = Annotated[
    bool, typer.Option("--internal", help="Hash the message as it stands, as Sign_internal does.")
]
PrehashOption = Annotated[
    str | None,
    typer.Option(
        "--prehash",
        metavar="HASH",
        help="HashML-DSA, with a function such as SHA2-512, SHA3-384 or SHAKE-256. "
        "The host hashes the message, and sends only its digest.",
    ),
]
WeakerOption = Annotated[
    bool,
    typer.Option(
        "--allow-weaker", help="Take a --prehash that is too short for the set's strength."
    ),
]


def sign(
    scheme: key_options.SchemeArgument,
    sk: Annotated[str, file_option("sk", READ_KEY)],
    sig: Annotated[str, file_option("sig", WRITE)],
    msg: MessageOption = None,
    msg_hex: MessageHexOption = False,
    mu: MuOption = None,
    context: ContextOption = None,
    context_hex: ContextHexOption = None,
    internal: InternalOption = False,
    prehash: PrehashOption = None,
    allow_weaker: WeakerOption = False,
    deterministic: Annotated[
        bool, typer.Option("--deterministic", help="Draw no coins, so the signature repeats.")
    ] = False,
    masked: key_options.MaskedOption = False,
    as_hex: key_options.HexOption = False,
    force: key_options.ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    seed: key_options.TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Sign a message of any length on the target.

    Signing is hedged for ML-DSA and randomized for Dilithium, unless it is --deterministic. The
    message is streamed to the target, at no more than the UART's 23 kB/s. The printed cycles leave
    out hashing it.
    """
    sources, message = _subject(
        msg, msg_hex, mu, _context(context, context_hex), internal, prehash, allow_weaker
    )
    request = Request(
        scheme, "sign", {"sk": sk, **sources}, {"sig": sig}, message, deterministic, masked
    )
    operate(
        request,
        key_options.Options(
            as_hex, force, target, image, serial_number, cpu, profile, seed, as_json
        ),
    )


def verify(
    scheme: key_options.SchemeArgument,
    pk: Annotated[str, file_option("pk", READ_KEY)],
    sig: Annotated[str, file_option("sig", READ)],
    msg: MessageOption = None,
    msg_hex: MessageHexOption = False,
    mu: MuOption = None,
    context: ContextOption = None,
    context_hex: ContextHexOption = None,
    internal: InternalOption = False,
    prehash: PrehashOption = None,
    allow_weaker: WeakerOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Verify a signature on the target.

    The exit status is 1 if it is not valid, even if only its length is wrong.
    """
    sources, message = _subject(
        msg, msg_hex, mu, _context(context, context_hex), internal, prehash, allow_weaker
    )
    operate(
        Request(scheme, "verify", {"pk": pk, "sig": sig, **sources}, {}, message),
        key_options.Options(
            False, False, target, image, serial_number, cpu, profile, None, as_json
        ),
    )


def _context(text: str | None, digits: str | None) -> bytes:
    from pqlab_capture.device.message import check_context

    if text is not None and digits is not None:
        raise InputError("--context and --context-hex both give the context; leave one out")
    context = os.fsencode(text or "") if digits is None else parse_hex(digits, "--context-hex")
    check_context(context)
    return context


def _subject(
    msg: str | None,
    msg_hex: bool,
    mu: str | None,
    context: bytes,
    internal: bool,
    prehash: str | None,
    weaker: bool,
) -> tuple[dict[str, str], MessageFile | None]:
    """What is signed: either one more input file, or a message."""
    from pqlab.key_jobs import prehash_named

    prehash = prehash_named(prehash, weaker)
    if mu is None and msg is not None:
        if context and internal:
            raise InputError("--internal takes no context; leave one of them out")
        if prehash and internal:
            raise InputError("--internal takes no --prehash; leave one of them out")
        return {}, MessageFile(msg, msg_hex, context, internal, prehash, weaker)
    if mu is None or msg is not None:
        raise InputError("give either --msg FILE or --mu FILE")
    if context or internal or msg_hex or prehash:
        raise InputError(
            "--mu is the hash of a message and its context; "
            "leave out --context, --context-hex, --internal, --prehash and --msg-hex"
        )
    return {"mu": mu}, None
