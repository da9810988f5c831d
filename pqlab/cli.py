"""The `pqlab` command: its subcommands, and the exit status and message of each kind of error."""

import gc
import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from pqlab.commands import (
    analyze,
    attack,
    bench,
    calibrate,
    check,
    demo,
    fault,
    kat,
    keys,
    listing,
    matrix,
    profile,
    shell,
    signatures,
    sim,
    timing,
    tvla,
)
from pqlab.commands.common import ExitStatus, stderr
from pqlab_analysis.errors import ClusterError
from pqlab_capture.errors import InputError, TargetError
from pqlab_sim.errors import FaultError, ImageError, ToolchainError

app = typer.Typer(add_completion=False, rich_markup_mode=None)
app.command("demo")(demo.demo)
app.command("list")(listing.listing)
app.command("kat")(kat.kat)
app.command("bench")(bench.bench)
app.command("profile")(profile.profile)
app.command("tvla")(tvla.tvla)
app.command("analyze")(analyze.analyze)
app.command("snr")(attack.snr)
app.command("cpa")(attack.cpa)
app.command("calibrate")(calibrate.calibrate)
app.command("export")(analyze.export)
app.command("timing")(timing.timing)
app.command("fault")(fault.fault)
app.command("matrix")(matrix.matrix)
app.command("check")(check.check)
app.command("sim")(sim.sim)
app.command("shell")(shell.shell)
app.command("keygen")(keys.keygen)
app.command("encaps")(keys.encaps)
app.command("decaps")(keys.decaps)
app.command("sign")(signatures.sign)
app.command("verify")(signatures.verify)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"pqlab {version('pqlab')}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Post-quantum firmware for Cortex-M, and the lab that shows whether it leaks.

    Exit status: 0 fine, 1 a leak or a wrong answer, 2 bad input, 3 no verdict, or the target or the
    set-up failed.
    """


def _fail(message: object, status: ExitStatus) -> int:
    stderr.print("pqlab: " + " ".join(str(message).split()))
    return status


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        return int(app(list(arguments) or ["--help"], "pqlab", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _fail(f"{error.format_message().rstrip('.')}; see --help", ExitStatus.BAD_INPUT)
    except (InputError, ImageError) as error:
        return _fail(error, ExitStatus.BAD_INPUT)
    except (TargetError, ClusterError, FaultError, ToolchainError) as error:
        return _fail(error, ExitStatus.TARGET_FAILED)
    except (KeyboardInterrupt, typer.Abort):
        return _fail("interrupted", ExitStatus.INTERRUPTED)
    except MemoryError:
        return _fail(
            "out of memory; trace less, with --stage or --window, or use fewer --jobs",
            ExitStatus.TARGET_FAILED,
        )
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _fail(f"{where}{error.strerror or error}", ExitStatus.TARGET_FAILED)
    except Exception as error:  # Python would exit with 1, which here means a leak
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        return _fail(
            f"internal error at {place}: {error!r}; please report it", ExitStatus.TARGET_FAILED
        )


def main() -> None:
    """The entry point."""
    # Idle BLAS threads spin, on cores that the simulator could use.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and leak tables make many objects and little garbage.
    gc.set_threshold(200_000)
    sys.exit(run(sys.argv[1:]))
