"""Measure every public function's stack on the simulator, and write include/pqlab/stack.inc."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from stack import table
from stack.probe import measure

TABLE = Path(__file__).resolve().parent.parent / "include/pqlab/stack.inc"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", "-j", type=int, help="by default one for each core")
    measured = {}
    with ProcessPoolExecutor(parser.parse_args().jobs) as pool:
        for build, depths in zip(table.BUILDS, pool.map(measure, table.BUILDS), strict=True):
            print(f"{build.backend}, {build.profile}: {len(depths)} constants", flush=True)
            measured[build] = depths
    TABLE.write_text(table.text(measured))


if __name__ == "__main__":
    main()
