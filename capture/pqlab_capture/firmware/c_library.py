"""The C library's sources, flags and parameter sets, as pqlab.json describes them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

COMPILED = (".c", ".S")
SUFFIXES = (*COMPILED, ".h", ".inc", ".ld")
"""Of all that a build reads."""


def source_root() -> Path:
    """Return the folder that the paths in the firmware's debug information are relative to."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "firmware_src"
    return packaged if packaged.is_dir() else package.parents[1]


@dataclass(frozen=True)
class Backend:
    """A set of kernels. The portable one has neither a folder nor a macro of its own."""

    name: str
    folder: str | None
    define: str | None
    suffix: str
    """That of its kernels' names."""


DESCRIPTION = json.loads((source_root() / "pqlab.json").read_text())
BACKENDS = {
    entry["name"]: Backend(entry["name"], entry.get("folder"), entry.get("define"), entry["suffix"])
    for entry in DESCRIPTION["backends"]
}
PROFILE_FLAGS: dict[str, tuple[str, ...]] = {
    entry["name"]: tuple(f"-D{name}" for name in entry["defines"])
    for entry in DESCRIPTION["profiles"]
}
FAMILIES: dict[str, list[str]] = {
    entry["name"]: [each["name"] for each in entry["sets"]] for entry in DESCRIPTION["families"]
}
OPTIMISATION: str = DESCRIPTION["optimisation"]
MASKED_BACKEND: str = DESCRIPTION["masking"]["backend"]


def symbol(name: str) -> str:
    """Return a name as macros and Kconfig write it: ML_KEM_512 for ml-kem-512."""
    return name.upper().replace("-", "_")


def folders(*, masked: bool = True) -> list[str]:
    """Return the library's folders, with that of its public headers."""
    return [
        DESCRIPTION["headers"],
        *DESCRIPTION["folders"],
        *DESCRIPTION["masked_folders"] * masked,
    ]


def files_in(root: Path, trees: Iterable[str]) -> list[str]:
    """Return the sources and what they include in these folders and below, relative to `root`."""
    paths = (path for tree in trees for path in (root / tree).rglob("[!.]*"))
    return sorted(p.relative_to(root).as_posix() for p in paths if p.suffix in SUFFIXES)


def files(root: Path, backend: str, *, masked: bool) -> list[str]:
    """Return all that a build of the library reads, relative to `root`."""
    foreign = tuple(f"{b.folder}/" for b in BACKENDS.values() if b.folder and b.name != backend)
    names = [n for n in files_in(root, folders(masked=masked)) if not n.startswith(foreign)]
    return [name for name in names if backend != "portable" or not name.endswith(".S")]


def sources(root: Path, backend: str, *, masked: bool) -> list[str]:
    """Return what a build of the library compiles, relative to `root`."""
    return [name for name in files(root, backend, masked=masked) if name.endswith(COMPILED)]


def handles_shares(name: str) -> bool:
    """Tell whether this source is masked code, or unmasked code that masked code runs on shares."""
    masked = tuple(f"{folder}/" for folder in DESCRIPTION["masked_folders"])
    return name.startswith(masked) or name in DESCRIPTION["masking"]["phases_call"]


def has_fixed_level(name: str, masked: bool) -> bool:
    """Tell whether this source is built at `OPTIMISATION`, whatever the rest has."""
    return name in DESCRIPTION["deciding"] or (masked and handles_shares(name))


def compile_flags(backend: str, profile: str = "speed", root: Path = Path()) -> list[str]:
    """Return the flags of the library under `root`, but for the CPU's and the optimisation."""
    define = BACKENDS[backend].define
    return [
        *(f"-I{root / DESCRIPTION['headers']}", f"-I{root}", f"-std=c{DESCRIPTION['standard']}"),
        *DESCRIPTION["flags"],
        *([f"-D{define}"] if define else []),
        *PROFILE_FLAGS[profile],
    ]
