"""`pqlab keygen`, `encaps` and `decaps`: one operation on the target, with files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pqlab.commands import common
from pqlab.commands.outputs import Output, check_outputs, write_outputs
from pqlab_capture.bytefile import ByteFile
from pqlab_capture.errors import InputError

if TYPE_CHECKING:
    from pqlab_capture.device import Device
    from pqlab_capture.oneshot import Outcome

_STANDARD_STREAM = "-"
_TITLES = {"pk": "public key", "sk": "secret key", "ct": "ciphertext", "ss": "shared secret"}
_PUBLIC = ("pk", "ct")


def _file_option(name: str, text: str) -> Any:
    return typer.Option(f"--{name}", metavar="FILE", help=text.format(_TITLES[name]))


_READ = "The {}, raw or hex; - for standard input."
_WRITE = "Where to write the {}; - prints it in hex."

SchemeArgument = Annotated[str, typer.Argument(metavar="SCHEME", help="As in `pqlab list`.")]
HexOption = Annotated[bool, typer.Option("--hex", help="Write files in hex instead of raw.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
TestSeedOption = Annotated[
    int | None,
    typer.Option(
        "--seed", min=0, max=2**64 - 1, help="For tests: repeatable results that are NOT SECRET."
    ),
]


@dataclass(frozen=True)
class _Options:
    """What the commands have in common."""

    as_hex: bool
    force: bool
    target: str
    image: Path | None
    serial_number: str | None
    cpu: str
    profile: str | None
    seed: int | None
    as_json: bool


def keygen(
    scheme: SchemeArgument,
    pk: Annotated[str, _file_option("pk", _WRITE)],
    sk: Annotated[str, _file_option("sk", _WRITE)],
    as_hex: HexOption = False,
    force: ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = "cortex-m4",
    profile: common.ProfileOption = None,
    seed: TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Make a key pair on the target."""
    options = _Options(as_hex, force, target, image, serial_number, cpu, profile, seed, as_json)
    _operate(scheme, "keygen", {}, {"pk": pk, "sk": sk}, options)


def encaps(
    scheme: SchemeArgument,
    pk: Annotated[str, _file_option("pk", _READ)],
    ct: Annotated[str, _file_option("ct", _WRITE)],
    ss: Annotated[str, _file_option("ss", _WRITE)],
    as_hex: HexOption = False,
    force: ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = "cortex-m4",
    profile: common.ProfileOption = None,
    seed: TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Make a shared secret and its ciphertext on the target."""
    options = _Options(as_hex, force, target, image, serial_number, cpu, profile, seed, as_json)
    _operate(scheme, "encaps", {"pk": pk}, {"ct": ct, "ss": ss}, options)


def decaps(
    scheme: SchemeArgument,
    sk: Annotated[str, _file_option("sk", _READ)],
    ct: Annotated[str, _file_option("ct", _READ)],
    ss: Annotated[str, _file_option("ss", _WRITE)],
    as_hex: HexOption = False,
    force: ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = "cortex-m4",
    profile: common.ProfileOption = None,
    seed: TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Recover a shared secret on the target.

    A damaged ciphertext, or one for another key, gives an unrelated secret and no error.
    """
    options = _Options(as_hex, force, target, image, serial_number, cpu, profile, seed, as_json)
    _operate(scheme, "decaps", {"sk": sk, "ct": ct}, {"ss": ss}, options)


def _operate(
    scheme: str, op: str, sources: Mapping[str, str], sinks: Mapping[str, str], options: _Options
) -> None:
    """`sources` and `sinks` give the user's file for each buffer of the operation."""
    _check_streams(sources, sinks, options.as_json)
    paths = {name: _path(given) for name, given in sources.items()}
    outputs = {
        name: Output(_path(given), private=name not in _PUBLIC)
        for name, given in sinks.items()
        if given != _STANDARD_STREAM
    }
    files = {name: ByteFile(path) for name, path in paths.items()}
    read = [*paths.values(), *([options.image] if options.image else [])]
    check_outputs(list(outputs.values()), read, options.force)
    outcome = _run(scheme.lower(), op, files, options)
    contents = {output: outcome.outputs[name] for name, output in outputs.items()}
    if options.as_hex:
        contents = {output: f"{value.hex()}\n".encode() for output, value in contents.items()}
    write_outputs(contents, options.force)
    printed = {name: outcome.outputs[name].hex() for name in sinks if name not in outputs}
    _report(outcome, outputs, printed, options.as_json)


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


def _known_sizes(device: "Device") -> dict[str, int]:
    return {
        f"a {operation.scheme} {_TITLES[name]}": buffer.size
        for operation in device.operations
        for name, buffer in operation.buffers.items()
        if name in _TITLES
    }


def _run(scheme: str, op: str, files: Mapping[str, ByteFile], options: _Options) -> "Outcome":
    from pqlab_capture.device import StatusError
    from pqlab_capture.oneshot import run_once
    from pqlab_capture.protocol import Status

    with common.open_target(
        options.target, options.image, options.cpu, options.profile, 0, options.serial_number
    ) as target:
        operation = target.device.find(scheme, op)
        known = _known_sizes(target.device)
        inputs = {
            name: file.value(operation.buffers[name].size, f"a {scheme} {_TITLES[name]}", known)
            for name, file in files.items()
        }
        try:
            return run_once(
                target, operation, inputs, port=options.target, seed=options.seed, warn=_warn
            )
        except StatusError as error:
            if error.status != Status.KEY:
                raise
            name = "sk" if "sk" in files else "pk"
            raise InputError(
                f"{files[name].path} has the right size but is no {scheme} {_TITLES[name]}; "
                "check that it is the right file, and undamaged"
            ) from None


def _report(
    outcome: "Outcome", outputs: Mapping[str, Output], printed: Mapping[str, str], as_json: bool
) -> None:
    operation = outcome.operation
    if as_json:
        common.emit_json(
            {
                "scheme": operation.scheme,
                "op": operation.name,
                "cycles": outcome.cycles,
                "timing": outcome.timing,
                "stack_bytes": outcome.stack_bytes,
                "coins": outcome.coins,
                "simulated": outcome.simulated,
                "firmware": outcome.firmware,
                "files": {name: str(output.path) for name, output in outputs.items()},
                **printed,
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
    cycles = (
        "cycles not modelled with flash wait states"
        if outcome.cycles is None
        else f"{outcome.cycles:,} {outcome.timing} cycles"
    )
    origins = {"system": "the operating system", "trng": "the board's TRNG", "seed": "--seed"}
    coins = f", coins from {origins[outcome.coins]}" if outcome.coins else ""
    console.print(f"{operation}: {cycles}, {outcome.stack_bytes:,} bytes of stack{coins}")
