"""Write every generated source file, or with --check report those that are stale."""

import argparse
import sys
from pathlib import Path

from codegen import generated_files, stale_files

ROOT = Path(__file__).resolve().parent.parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    parser.add_argument("modules", nargs="*", help="such as cortex_m4.keccak (default: all)")
    arguments = parser.parse_args()
    try:
        files = generated_files(arguments.modules)
    except LookupError as error:
        parser.error(str(error))
    stale = stale_files(ROOT, files)
    for name in stale:
        if arguments.check:
            print(f"{name} is stale: run python scripts/generate.py", file=sys.stderr)
        else:
            (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
            (ROOT / name).write_text(files[name])
            print(f"wrote {name}")
    return 1 if stale and arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
