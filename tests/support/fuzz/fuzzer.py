"""Builds and runs the command server's fuzzer. `scripts/fuzz` is its command line."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pqlab_capture.firmware import c_library
from support.compiling import SANITIZERS, STRICT
from support.paths import ROOT

SERVER = "app/src"
OPTIONS = ("-max_len=512", "-timeout=20", "-print_final_stats=1")

_TREES = (SERVER, "tests/support/fuzz")
_FLAGS = (
    *c_library.compile_flags("portable"),
    "-O1",
    *STRICT,
    "-DPQLAB_LAB",
)
# Every set of a family has the same rows, so the smallest will do, in a small arena.
_LEFT_OUT = (
    *("SABER", "FIRESABER", "ML_KEM_768", "ML_KEM_1024", "KYBER512", "KYBER768", "KYBER1024"),
    *("ML_DSA_65", "ML_DSA_87", "DILITHIUM3", "DILITHIUM5"),
    *("NTRUHPS4096821", "NTRUHRSS701", "SNTRUP761"),
)
_SMALL = ("-DSESSION_ARENA_BYTES=19456", *(f"-DPQLAB_WITHOUT_{name}" for name in _LEFT_OUT))
# Only the server steers the search. The library is constant-time, so its paths say nothing.
_GUIDE = ("-fsanitize=fuzzer-no-link",)
_COUNT_LINES = ("-fprofile-instr-generate", "-fcoverage-mapping")
_INSTALL = "install it (Debian 12: sudo apt install clang libclang-rt-14-dev llvm)"


def missing_tool() -> str | None:
    """Say what the fuzzer needs and this machine lacks, if anything."""
    if shutil.which("clang") is None:
        return f"clang is not on the PATH; {_INSTALL}"
    link = ["clang", "-fsanitize=fuzzer,address", "-x", "c", "-", "-o", os.devnull]
    target = b"int LLVMFuzzerTestOneInput(void) { return 0; }"
    if subprocess.run(link, input=target, capture_output=True).returncode:
        return f"clang has no libFuzzer or ASan run-time library; {_INSTALL}"
    return None


def compile_source(source: Path, output: Path, *, guides: bool, count_lines: bool = False) -> Path:
    """Compile one file under the sanitizers; if it `guides`, its coverage steers the search."""
    extra = (*_GUIDE, *(_COUNT_LINES if count_lines else ())) if guides else ()
    command = ["clang", *_FLAGS, *_SMALL, *SANITIZERS, *extra, "-c", str(source), "-o", str(output)]
    subprocess.run(command, cwd=ROOT, check=True)
    return output


def compile_all(folder: Path, *, count_lines: bool = False) -> Mapping[Path, Path]:
    """Compile the library, the server and the harness. Returns the object file of each source."""
    sources = sorted(p.relative_to(ROOT) for tree in _TREES for p in (ROOT / tree).rglob("*.c"))
    sources += map(Path, c_library.sources(ROOT, "portable", masked=True))

    def compile_one(source: Path) -> Path:
        output = folder / ("-".join(source.parts) + ".o")
        guides = source.is_relative_to(SERVER)
        return compile_source(source, output, guides=guides, count_lines=count_lines)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(sources, pool.map(compile_one, sources), strict=True))


def link(objects: Iterable[Path], program: Path, *, count_lines: bool = False) -> Path:
    """Link object files with libFuzzer."""
    flags = ["-fsanitize=fuzzer", *SANITIZERS, *(_COUNT_LINES if count_lines else ())]
    subprocess.run(["clang", *flags, *map(str, objects), "-o", str(program)], check=True)
    return program


def _print_coverage(program: Path, counts: Path) -> None:
    merge, report = (
        subprocess.check_output(["clang", f"-print-prog-name={name}"], text=True).strip()
        for name in ("llvm-profdata", "llvm-cov")
    )
    if not (shutil.which(merge) and shutil.which(report)):
        print(f"fuzz: no coverage report, as llvm-cov is missing; {_INSTALL}", file=sys.stderr)
        return
    profile = counts.with_suffix(".profdata")
    subprocess.run([merge, "merge", counts, "-o", profile], check=True)
    shown = [str(program), f"-instr-profile={profile}", str(ROOT / SERVER)]
    subprocess.run([report, "report", "-show-region-summary=false", *shown], check=True)
    listing = counts.with_suffix(".txt")
    listing.write_bytes(subprocess.check_output([report, "show", *shown]))
    print(f"The count of each line is in {listing}")


def main() -> int:
    """Exit status: 0 nothing found, 1 a finding, 2 bad arguments, 3 the set-up failed."""
    parser = argparse.ArgumentParser(
        "scripts/fuzz",
        description="Fuzz the command server under ASan and UBSan.",
        epilog=main.__doc__,
    )
    parser.add_argument("seconds", nargs="?", type=int, default=600, help="by default 600")
    parser.add_argument(
        "--out", type=Path, default=ROOT / "build/fuzz", help="for the program, corpus and findings"
    )
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("the time must be at least one second")
    if reason := missing_tool():
        print(f"fuzz: {reason}", file=sys.stderr)
        return 3
    folder = arguments.out.absolute()
    try:
        for name in ("corpus", "objects"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        objects = compile_all(folder / "objects", count_lines=True)
        program = link(objects.values(), folder / "fuzzer", count_lines=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"fuzz: cannot build the fuzzer: {error}", file=sys.stderr)
        return 3
    counts = folder / "coverage.profraw"
    command = [str(program), *OPTIONS, f"-max_total_time={arguments.seconds}", "corpus"]
    environment = os.environ | {"LLVM_PROFILE_FILE": str(counts)}
    if subprocess.run(command, cwd=folder, env=environment).returncode:
        print(f"fuzz: to see it again, run ./fuzzer FILE in {folder}", file=sys.stderr)
        return 1
    _print_coverage(program, counts)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
