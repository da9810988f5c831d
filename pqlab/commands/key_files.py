"""What the key and signature commands share: files in, one run on the target, files out."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pqlab.commands import common
from pqlab.commands.message_file import MessageFile
from pqlab.commands.outputs import Output, check_outputs, write_outputs
from pqlab_capture.bytefile import ByteFile
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_capture.device import Device, Message, Operation
    from pqlab_capture.oneshot import Outcome

_STANDARD_STREAM = "-"
_TITLES = {
    "pk": "public key",
    "sk": "secret key",
    "ct": "ciphertext",
    "ss": "shared secret",
    "sig": "signature",
    "mu": "message hash",
}
_PUBLIC = ("pk", "ct", "sig")


def file_option(name: str, text: str) -> Any:
    """The option that names the file of a buffer. `text` is READ or WRITE."""
    return typer.Option(f"--{name}", metavar="FILE", help=text.format(_TITLES[name]))


READ = "The {}, raw or hex; - for standard input."
WRITE = "Where to write the {}; - prints it in hex."

SchemeArgument = Annotated[str, typer.Argument(metavar="SCHEME", help="As in `pqlab list`.")]
HexOption = Annotated[bool, typer.Option("--hex", help="Write each file as one line of hex.")]
MaskedOption = Annotated[
    bool,
    typer.Option(
        "--masked",
        help="Run the masked operation. The files are the same, and hold secrets in the clear.",
    ),
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
TestSeedOption = Annotated[
    int | None,
    typer.Option(
        "--seed", min=0, max=2**64 - 1, help="For tests: repeatable results that are NOT SECRET."
    ),
]


@dataclass(frozen=True)
class Options:
    """What the commands have in common."""

    as_hex: bool
    force: bool
    target: str
    image: Path | None
    serial_number: str | None
    cpu: str | None
    profile: str | None
    seed: int | None
    as_json: bool


@dataclass(frozen=True)
class Request:
    """`sources` and `sinks` give the user's file for each buffer of the operation."""

    scheme: str
    op: str
    sources: Mapping[str, str]
    sinks: Mapping[str, str]
    message: MessageFile | None = None
    deterministic: bool = False
    masked: bool = False


def operate(request: Request, options: Options) -> None:
    """Check the files, run the operation, write its outputs and report."""
    sinks, message = request.sinks, request.message
    sources = {**request.sources, **({"msg": message.given} if message else {})}
    _check_streams(sources, sinks, options.as_json)
    paths = {name: _path(given) for name, given in sources.items()}
    outputs = {
        name: Output(_path(given), private=name not in _PUBLIC)
        for name, given in sinks.items()
        if given != _STANDARD_STREAM
    }
    files = {name: ByteFile(paths[name]) for name in request.sources}
    read = [*paths.values(), *([options.image] if options.image else [])]
    with message.open(paths["msg"]) if message else nullcontext() as streamed:
        check_outputs(list(outputs.values()), read, options.force)
        outcome = _run(request, files, streamed, options)
    contents = {output: outcome.outputs[name] for name, output in outputs.items()}
    if options.as_hex:
        contents = {output: f"{value.hex()}\n".encode() for output, value in contents.items()}
    write_outputs(contents, options.force)
    printed = {name: outcome.outputs[name].hex() for name in sinks if name not in outputs}
    _report(outcome, outputs, printed, options.as_json)
    if _verdict(outcome) is False:
        raise typer.Exit(common.ExitStatus.FOUND)


def _verdict(outcome: "Outcome") -> bool | None:
    return outcome.outputs["valid"] == b"\1" if "valid" in outcome.outputs else None


def _path(given: str) -> Path:
    if given == _STANDARD_STREAM:
        return Path("/dev/stdin")
    # Shells leave the tilde of --sk=~/key alone.
    return Path(given).expanduser() if given.startswith("~/") else Path(given)


def _check_streams(sources: Mapping[str, str], sinks: Mapping[str, str], as_json: bool) -> None:
    def streamed(files: Mapping[str, str]) -> list[str]:
        return [f"--{name}" for name, given in files.items() if given == _STANDARD_STREAM]

    if len(streamed(sources)) > 1:
        raise InputError(f"{' and '.join(streamed(sources))} both read standard input; name a file")
    if len(streamed(sinks)) > 1 and not as_json:
        raise InputError(
            f"{' and '.join(streamed(sinks))} both use standard output; name a file, or add --json"
        )


def _warn(message: str) -> None:
    common.stderr.print(f"pqlab: WARNING: {message}", style="bold red")


def _title(scheme: str, name: str) -> str:
    return f"{'an' if scheme.startswith('ml-') else 'a'} {scheme} {_TITLES[name]}"


def _known_sizes(device: "Device") -> dict[str, int]:
    return {
        _title(operation.scheme, name): buffer.size
        for operation in device.operations
        for name, buffer in operation.buffers.items()
        if name in _TITLES and name != "mu"
    }


def _inputs(
    device: "Device", operation: "Operation", files: Mapping[str, ByteFile]
) -> dict[str, bytes]:
    from pqlab_capture.values import signature_inputs, value_sizes

    known = _known_sizes(device)
    inputs = {}
    for name, file in files.items():
        size = value_sizes(operation)[0][name]
        try:
            inputs[name] = file.value(size, _title(operation.scheme, name), known)
        except InputError as error:
            if name != "sig":
                raise
            # A signature of the wrong length is an invalid one, which the firmware will say.
            common.stderr.print(f"pqlab: {error}")
            inputs[name] = file.content
        if name == "sig":
            inputs |= signature_inputs(inputs[name], size)
    return inputs


def _run(
    request: Request, files: Mapping[str, ByteFile], message: "Message | None", options: Options
) -> "Outcome":
    from pqlab_capture.device import StatusError
    from pqlab_capture.device.protocol import Status
    from pqlab_capture.oneshot import find_for_keys, run_once
    from pqlab_capture.schemes.families import key_fault

    with common.open_target(
        options.target,
        options.image,
        options.cpu,
        options.profile,
        0,
        options.serial_number,
        request.masked,
    ) as target:
        operation = find_for_keys(target.device, request.scheme, request.op, request.masked)
        try:
            return run_once(
                target,
                operation,
                _inputs(target.device, operation, files),
                port=options.target,
                seed=options.seed,
                warn=_warn,
                deterministic=request.deterministic,
                message=message,
            )
        except StatusError as error:
            if error.status != Status.KEY:
                raise
            scheme, name = operation.scheme, "sk" if "sk" in files else "pk"
            raise InputError(
                f"{files[name].path} has the right size but is no {scheme} {_TITLES[name]}: "
                f"{key_fault(scheme, name)}; check that it is the right file, and undamaged"
            ) from None


def _report(
    outcome: "Outcome", outputs: Mapping[str, Output], printed: Mapping[str, str], as_json: bool
) -> None:
    operation, valid = outcome.operation, _verdict(outcome)
    op = operation.name.removesuffix("-mu")
    if as_json:
        common.emit_json(
            {
                "scheme": operation.scheme,
                "op": op,
                "masked": operation.masked,
                "cycles": outcome.cycles,
                "timing": outcome.timing,
                "stack_bytes": outcome.stack_bytes,
                "coins": outcome.coins,
                "simulated": outcome.simulated,
                "firmware": outcome.firmware,
                "files": {name: str(output.path) for name, output in outputs.items()},
                **printed,
                **({} if valid is None else {"valid": valid}),
            }
        )
        return
    for text in printed.values():
        print(text)
    console = common.stderr if printed else common.stdout
    for name, output in outputs.items():
        privacy = ", for its owner only" if output.private else ""
        size = len(outcome.outputs[name])
        shown = typer.format_filename(output.path)
        console.print(f"{shown}: {_TITLES[name]} of {size:,} bytes{privacy}")
    if valid is not None:
        console.print("The signature is valid." if valid else "The signature is NOT VALID.")
    cycles = (
        "cycles not modelled with flash wait states"
        if outcome.cycles is None
        else f"{outcome.cycles:,} {outcome.timing} cycles"
    )
    if not outcome.has_cycles:
        cycles = "emulated" if outcome.simulated else "on this machine"
    origins = {"system": "the operating system", "trng": "the board's TRNG", "seed": "--seed"}
    coins = f", coins from {origins[outcome.coins]}" if outcome.coins else ""
    start = " from mu" if "mu" in operation.buffers else ""
    stack = f"{outcome.stack_bytes:,} bytes of stack"
    kind = ", masked" if operation.masked else ""
    console.print(f"{operation.scheme}.{op}{start}{kind}: {cycles}, {stack}{coins}")
