"""Runs pqlab, or another module such as west, with the imitated bench attached.

python -m doubles.run --model pro --missed-trigger 0.02 --hang @5,9 -- tvla ...
python -m doubles.run --flash flash.bin --module west -- flash -d build
"""

import argparse
import runpy
import sys
from dataclasses import fields
from pathlib import Path

from doubles import MODELS, Bench, Faults


def _when(text):
    return {int(word) for word in text[1:].split(",")} if text.startswith("@") else float(text)


def _parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", choices=MODELS, default="lite")
    parser.add_argument("--image", type=Path, help="the ELF that the target holds at first")
    parser.add_argument("--flash", type=Path, help="keeps the flash between runs; empty is blank")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", type=float, default=2.0)
    parser.add_argument("--log", type=Path, help="append each capture here")
    parser.add_argument("--module", default="pqlab")
    for field in fields(Faults):
        option = "--" + field.name.replace("_", "-")
        parser.add_argument(option, type=_when, default=field.default, metavar="P|@N,N")
    parser.add_argument("arguments", nargs="*")
    return parser.parse_args()


def main():
    options = _parse()
    faults = Faults(**{field.name: getattr(options, field.name) for field in fields(Faults)})
    kept = options.flash and options.flash.exists()
    bench = Bench(
        options.model,
        image=options.flash.read_bytes() if kept else options.image,
        faults=faults,
        seed=options.seed,
        noise=options.noise,
        log=options.log,
    )
    sys.argv = [options.module, *options.arguments]
    try:
        with bench:
            runpy.run_module(options.module, run_name="__main__", alter_sys=True)
    finally:
        if options.flash:
            options.flash.write_bytes(bench.board.flash)


if __name__ == "__main__":
    main()
