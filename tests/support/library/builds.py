"""Builds of the library for the tests. Whoever passes the same folder shares the work."""

import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from pqlab_capture.firmware import c_library
from pqlab_capture.firmware.c_library import PROCESSORS
from pqlab_sim import compile_firmware
from pqlab_sim.toolchain import COMPILER
from support.paths import ROOT

HERE = Path(__file__).resolve().parent
FLAGS = ["-g", "-Wall", "-Wextra", "-Werror"]
# The calls that support_masked_log.c sees.
LOGGED = [f"pqlab_masked_{name}" for name in ("release", "sponge_absorb", "widen", "lift")]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def sources(backend, masked):
    """The library, and the tests' own functions around it."""
    support = sorted(HERE.glob("support*.c"))
    support = [path for path in support if masked or path.stem in ("support", "support_sig")]
    return [*(ROOT / name for name in c_library.sources(ROOT, backend, masked=masked)), *support]


def make_once(path, make):
    with FileLock(f"{path}.lock"):
        if not path.exists():
            partial = path.with_suffix(".partial")
            make(partial)
            partial.replace(path)
    return path


def objects(folder, compiler, backend, profile, files):
    """A file that preprocesses alike in both profiles is compiled once."""

    def compile_one(file):
        command = [*compiler, *FLAGS, *c_library.compile_flags(backend, profile, ROOT), file]
        text = subprocess.run([*command, "-E"], check=True, stdout=subprocess.PIPE).stdout
        key = hashlib.sha256(repr(compiler).encode() + text).hexdigest()[:16]
        return make_once(
            folder / f"{file.stem}-{key}.o",
            lambda out: subprocess.run([*command, "-c", "-o", out], check=True),
        )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(compile_one, files))


def host_program(folder, profile):
    def link(out):
        compiler = ["cc", *SANITIZERS, "-O1", "-DPQLAB_LAB"]
        files = [*sources("portable", masked=True), HERE / "host_main.c"]
        parts = objects(folder, compiler, "portable", profile, files)
        subprocess.run(["cc", *SANITIZERS, "-rdynamic", "-o", out, *parts, "-ldl"], check=True)

    return make_once(folder / f"host-{profile}", link)


def cortex_m_image(cpu, folder, optimisation, profile):
    def link(out):
        backend = PROCESSORS[cpu].backends[0]
        files = sources(backend, c_library.is_masked(cpu, backend))
        compiler = [COMPILER, *PROCESSORS[cpu].flags, "-ffreestanding"]
        parts = []
        for suffix, level in ((".c", [optimisation]), (".S", [])):
            chosen = [file for file in files if file.suffix == suffix]
            parts += objects(folder, [*compiler, *level], backend, profile, chosen)
        compile_firmware(parts, out, [f"-Wl,--wrap={name}" for name in LOGGED], cpu)

    return make_once(folder / f"{cpu}-{profile}{optimisation}.elf", link)
