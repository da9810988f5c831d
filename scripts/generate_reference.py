"""Write the generated pages of docs/reference/, or with --check report those that are stale."""

import argparse
import sys
from pathlib import Path

from reference import c_api, command_line, python_api

ROOT = Path(__file__).resolve().parent.parent
COMMAND = "python scripts/generate_reference.py"


def pages() -> dict[Path, str]:
    """The text of each page, by its path."""
    texts = {
        "command-line.md": command_line.page(),
        "python-api.md": python_api.page(),
        "c-api.md": c_api.page(ROOT),
    }
    notice = f"<!-- Generated from the source by `{COMMAND}`. Do not edit. -->"
    return {ROOT / "docs/reference" / name: f"{notice}\n\n{text}\n" for name, text in texts.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if stale")
    check = parser.parse_args().check
    stale = {
        path: text
        for path, text in pages().items()
        if not path.exists() or path.read_text(encoding="utf-8") != text
    }
    for path, text in stale.items():
        if check:
            print(f"{path.relative_to(ROOT)} is stale: run {COMMAND}", file=sys.stderr)
        else:
            path.write_text(text, encoding="utf-8")
            print(f"wrote {path.relative_to(ROOT)}")
    return 1 if stale and check else 0


if __name__ == "__main__":
    sys.exit(main())
