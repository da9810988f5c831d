"""Builds the bare-metal firmware with arm-none-eabi-gcc alone, and caches it."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from pqlab_capture.building import make_once, run_tool, write_sources
from pqlab_capture.errors import InputError, TargetError
from pqlab_sim.image import M3_SYMBOL, Cpu
from pqlab_sim.toolchain import COMPILER, FLAGS_BY_CPU

PROFILE_FLAGS = {"speed": (), "stack": ("-DPQLAB_PROFILE_STACK",)}

_FOLDERS = ("include", "kernels", "schemes", "masked", "app/src", "app/baremetal")
_FOREIGN = {
    "cortex-m4": ("kernels/cortex_m3/", "kernels/neon/"),
    "cortex-m3": ("kernels/cortex_m4/", "kernels/neon/", "masked/"),
}
_COMPILED = (".c", ".S")
_INCLUDED = (".h", ".inc", ".ld")
_LINKER_SCRIPT = "app/baremetal/stm32f405.ld"
_COMPILE_FLAGS = (
    *("-I", "include", "-I", ".", "-DPQLAB_LAB"),
    *("-std=c11", "-g", "-ffreestanding", "-ffunction-sections", "-fdata-sections"),
)
_BACKEND_FLAGS = {
    "cortex-m4": ("-DPQLAB_BACKEND_CORTEX_M4", '-DSESSION_ARENA_SECTION=".ccm_noinit"'),
    "cortex-m3": ("-DPQLAB_BACKEND_CORTEX_M3", "-DPQLAB_WITHOUT_MASKED"),
}
_LINK_FLAGS = ("-nostdlib", "-T", _LINKER_SCRIPT)
_DROP_UNUSED = "-Wl,--gc-sections"
# Without --unique, static functions of one name would share a section, and be kept together.
_LIBRARY_LINK_FLAGS = ("-nostdlib", "-r", "-Wl,--unique")


def source_root() -> Path:
    """Return the folder that the paths in the firmware's debug information are relative to."""
    package = Path(__file__).resolve().parent
    packaged = package / "firmware_src"
    return packaged if packaged.is_dir() else package.parents[1]


def cache_directory() -> Path:
    """Return $PQLAB_CACHE, or else pqlab's folder in the user's cache."""
    if chosen := os.environ.get("PQLAB_CACHE"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "pqlab"


def find_compiler() -> str:
    """Return the cross compiler's path, or raise `TargetError` that says what to install."""
    compiler = shutil.which(COMPILER)
    if compiler is None:
        raise TargetError(
            f"{COMPILER} is not on the PATH; install it with `sudo apt install gcc-arm-none-eabi` "
            "(Debian, Ubuntu), `sudo dnf install arm-none-eabi-gcc-cs` (Fedora) or "
            "`brew install --cask gcc-arm-embedded` (macOS)"
        )
    return str(Path(compiler).absolute())


def check_profile(profile: str | None) -> None:
    """Raise `InputError` for a profile that does not exist. None stands for any."""
    if profile is not None and profile not in PROFILE_FLAGS:
        raise InputError(f"there is no profile {profile!r}; use {' or '.join(PROFILE_FLAGS)}")


def build_firmware(
    root: Path | None = None,
    *,
    external_clock_hz: int | None = None,
    profile: str = "speed",
    optimisation: str = "-O2",
    keep_unused: bool = False,
    cpu: Cpu = "cortex-m4",
) -> Path:
    """Return the ELF built from the sources under `root`, by default pqlab's own.

    The build identity is a hash of the sources, the flags and the compiler's version. It names
    the cache entry, and the firmware reports it. The same identity gives the same bytes.
    With `external_clock_hz` the core runs from a clock of that frequency, such as a scope's.
    `keep_unused` keeps what nothing calls, such as the kernels' portable twins.
    The Cortex-M3's firmware is unmasked, and for an STM32F207.
    """
    check_profile(profile)
    sources = _read_sources(root or source_root(), cpu)
    flags: tuple[str, ...] = (*_compile_flags(cpu), optimisation, *PROFILE_FLAGS[profile])
    if external_clock_hz is not None:
        flags = (*flags, f"-DEXTERNAL_CLOCK_HZ={external_clock_hz:d}")
    link_flags = [*FLAGS_BY_CPU[cpu], *_LINK_FLAGS, *[_DROP_UNUSED] * (not keep_unused)]
    if cpu == "cortex-m3":
        link_flags.append(f"-Wl,--defsym={M3_SYMBOL}=1")
    return _cached_build(sources, flags, link_flags, ".elf")


def build_library(profile: str = "speed", cpu: Cpu = "cortex-m4") -> Path:
    """Return the library as a product links it, without lab features, in one object file."""
    check_profile(profile)
    everything = _read_sources(source_root(), cpu)
    sources = {name: text for name, text in everything.items() if not name.startswith("app/")}
    flags = [flag for flag in _compile_flags(cpu) if flag not in ("-DPQLAB_LAB", "-g")]
    flags += ["-O2", *PROFILE_FLAGS[profile]]
    return _cached_build(sources, flags, (*FLAGS_BY_CPU[cpu], *_LIBRARY_LINK_FLAGS), ".o")


def link_part(library: Path, symbols: Iterable[str], cpu: Cpu = "cortex-m4") -> bytes:
    """Return an ELF with only what `symbols` need of `library`, and no C library."""
    with tempfile.TemporaryDirectory() as scratch:
        part = Path(scratch) / "part.elf"
        flags = [*FLAGS_BY_CPU[cpu], "-nostdlib", "-s", _DROP_UNUSED, "-Wl,-e,0"]
        flags += ["-Wl,--unresolved-symbols=ignore-all", *(f"-Wl,-u,{name}" for name in symbols)]
        _call([find_compiler(), *flags, str(library), "-lgcc", "-o", str(part)])
        return part.read_bytes()


def compiler_version() -> str:
    """Return the cross compiler's version, such as "12.2.1"."""
    return _call([find_compiler(), "-dumpfullversion"]).strip()


def _compile_flags(cpu: Cpu) -> tuple[str, ...]:
    return (*FLAGS_BY_CPU[cpu], *_BACKEND_FLAGS[cpu], *_COMPILE_FLAGS)


def _cached_build(
    sources: Mapping[str, bytes], flags: Sequence[str], link_flags: Sequence[str], suffix: str
) -> Path:
    compiler = find_compiler()
    identity = _identity(sources, (*flags, *link_flags), _call([compiler, "--version"]))
    image = cache_directory() / "firmware" / f"pqlab-{identity}{suffix}"
    build = partial(_build, compiler, sources, flags, link_flags, identity)
    return make_once(image, "the firmware", build)


def _read_sources(root: Path, cpu: Cpu) -> dict[str, bytes]:
    if not (root / _LINKER_SCRIPT).is_file():
        raise TargetError(f"the firmware's sources are not in {root}; reinstall pqlab")
    paths = (path for folder in _FOLDERS for path in (root / folder).rglob("[!.]*"))
    names = (p.relative_to(root).as_posix() for p in paths if p.suffix in _COMPILED + _INCLUDED)
    return {n: (root / n).read_bytes() for n in sorted(names) if not n.startswith(_FOREIGN[cpu])}


def _identity(sources: Mapping[str, bytes], flags: Sequence[str], compiler_version: str) -> str:
    hashes = [(name, hashlib.sha256(text).hexdigest()) for name, text in sources.items()]
    recipe = (compiler_version.splitlines()[:1], flags, hashes)
    return hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]


def _build(
    compiler: str,
    sources: Mapping[str, bytes],
    flags: Sequence[str],
    link_flags: Sequence[str],
    identity: str,
    scratch: Path,
) -> Path:
    write_sources(sources, scratch)
    flags = [*flags, f'-DPQLAB_BUILD_IDENTITY="{identity}"']
    flags.append(f"-fdebug-prefix-map={scratch}=.")

    def compile_one(name: str) -> str:
        _call([compiler, *flags, "-c", name, "-o", f"{name}.o"], scratch)
        return f"{name}.o"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, [n for n in sources if n.endswith(_COMPILED)]))
    _call([compiler, *link_flags, *objects, "-lgcc", "-o", "firmware.elf"], scratch)
    return scratch / "firmware.elf"


def _call(command: list[str], folder: Path | None = None) -> str:
    remedy = f"fix the source or check {COMPILER}"
    return run_tool(command, folder, "the firmware does not build", remedy)
