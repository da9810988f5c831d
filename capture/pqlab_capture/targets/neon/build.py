"""Builds the programs of app/posix/, and caches them beside the firmware."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pqlab_capture.errors import TargetError
from pqlab_capture.firmware import c_library, cache_directory, check_profile
from pqlab_capture.firmware.building import make_once, write_sources
from pqlab_capture.firmware.c_library import OPTIMISATION, PROFILE_FLAGS, source_root
from pqlab_capture.targets.neon import tools

_SAME_IN_ALL_PROFILES = ("include/", "kernels/")
_SERVER = ("app/src/*", "app/posix/port.c")
_CALLS = "app/posix/calls.c"
_PLUGIN = "app/posix/qemu_plugin.c"
_FLAGS = (
    *(OPTIMISATION, "-fno-pie", "-D_DEFAULT_SOURCE", "-DPQLAB_LAB", "-DPQLAB_WITHOUT_MASKED"),
    "-DSTAGE_LOG_CAPACITY=16384",  # any signature's stages in one run: a second takes another time
)


@dataclass(frozen=True)
class Programs:
    """The command server, and the program that calls single functions. Both are static."""

    server: Path
    calls: Path


def build_programs(profile: str = "speed", *, neon: bool = True) -> Programs:
    """Return the programs for AArch64, with the Neon back end or else the portable one."""
    check_profile(profile)
    compiler = tools.target_compiler()
    version = tools.run(compiler, ["--version"])
    backend = "neon" if neon else "portable"
    flags = [*c_library.compile_flags(backend), *_FLAGS]
    library = _read(c_library.files(source_root(), backend, masked=False))
    kernels = {n: text for n, text in library.items() if n.startswith(_SAME_IN_ALL_PROFILES)}
    rest = {name: text for name, text in library.items() if name not in kernels}
    rest |= _read([*_SERVER, _CALLS, "app/posix/counter.*"])

    def make_kernels(folder: Path, identity: str) -> None:
        objects = _compile(kernels, flags, folder)
        tools.run(compiler, ["-r", "-nostdlib", *objects, "-o", "out/kernels.o"], folder)

    def make(folder: Path, identity: str) -> None:
        own = [*flags, *PROFILE_FLAGS[profile], f'-DPQLAB_BUILD_IDENTITY="{identity}"']
        objects = _compile(rest, own, folder)
        shared = _cached(kernels, (flags, version), make_kernels) / "kernels.o"  # by both profiles
        server = [name for name in objects if any(Path(name).match(f"{p}.o") for p in _SERVER)]
        for program, left_out in (("server", [f"{_CALLS}.o"]), ("calls", server)):
            linked = [str(shared), *(name for name in objects if name not in left_out)]
            tools.run(compiler, ["-static", "-no-pie", *linked, "-o", f"out/{program}"], folder)

    built = _cached(kernels | rest, (flags, profile, version), make)
    return Programs(built / "server", built / "calls")


def build_plugin() -> Path:
    """Return the plugin that counts instructions, for this machine's QEMU."""
    version = tools.run(tools.EMULATOR, ["--version"])
    if "-plugin" not in tools.run(tools.EMULATOR, ["-h"]):
        raise TargetError(
            f"this {tools.EMULATOR} takes no plugins, so it cannot count instructions; "
            "use Debian's qemu-user, or build QEMU with --enable-plugins"
        )
    # QEMU 9 dropped version 1 of the interface, but none of the functions that the plugin calls.
    is_old = re.search(r"version [0-8]\.", version)
    flags = ["-O2", "-shared", "-fPIC", f"-DINTERFACE_VERSION={1 if is_old else 2}"]

    def make(folder: Path, identity: str) -> None:
        tools.run("gcc", [*flags, _PLUGIN, "-o", "out/counter.so"], folder)

    return (
        _cached(_read([_PLUGIN]), (flags, tools.run("gcc", ["-dumpmachine"])), make) / "counter.so"
    )


def _compile(sources: Iterable[str], flags: Sequence[str], folder: Path) -> list[str]:
    def compile_one(name: str) -> str:
        tools.run(tools.target_compiler(), [*flags, "-c", name, "-o", f"{name}.o"], folder)
        return f"{name}.o"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(
            pool.map(compile_one, [name for name in sources if name.endswith(c_library.COMPILED)])
        )


def _read(patterns: Iterable[str]) -> dict[str, bytes]:
    root = source_root()
    if not (root / _CALLS).is_file():
        raise TargetError(f"the Neon target's sources are not in {root}; reinstall pqlab")
    paths = sorted(path for pattern in patterns for path in root.glob(pattern))
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in paths
        if path.suffix in c_library.SUFFIXES and not path.name.startswith(".")
    }


def _cached(
    sources: Mapping[str, bytes], recipe: object, make: Callable[[Path, str], None]
) -> Path:
    """Return what `make` leaves in out/, from a copy of exactly the bytes that name the entry."""
    identity = hashlib.sha256(repr((sources, recipe)).encode()).hexdigest()[:16]

    def build(folder: Path) -> Path:
        write_sources(sources, folder)
        (folder / "out").mkdir()
        make(folder, identity)
        return folder / "out"

    return make_once(cache_directory() / "neon" / identity, "the programs", build)
