"""Where the tests find the source tree, and the public test files that lie beside it."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
DOCS = ROOT / "docs"
SHARED = ROOT.parent / "shared"
VECTORS = SHARED / "vectors"
