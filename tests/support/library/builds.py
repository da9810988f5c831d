"""Builds of the library for the tests. Whoever passes the same folder shares the work."""

import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pqlab_capture.firmware import c_library
from pqlab_capture.firmware.building import make_once
from pqlab_capture.firmware.cpus import PROCESSORS
from pqlab_sim import compile_firmware
from pqlab_sim.toolchain import COMPILER
from support.compiling import SANITIZERS, STRICT
from support.paths import ROOT

HERE = Path(__file__).resolve().parent
# The calls that support_masked_log.c sees.
LOGGED = [f"pqlab_masked_{name}" for name in ("release", "sponge_absorb", "widen", "lift")]


def sources(backend, masked):
    """The library, and the tests' own functions around it."""
    support = sorted(HERE.glob("support*.c"))
    support = [path for path in support if masked or path.stem in ("support", "support_sig")]
    return [*(ROOT / name for name in c_library.sources(ROOT, backend, masked=masked)), *support]


def cached(path, write):
    """`path`, which `write(out)` makes if no process has yet."""

    def make(scratch):
        write(scratch / path.name)
        return scratch / path.name

    return make_once(path, "a test's build", make)


def objects(folder, compiler, backend, profile, files):
    """A file that preprocesses alike in both profiles is compiled once."""

    def compile_one(file):
        command = [*compiler, *STRICT, *c_library.compile_flags(backend, profile, ROOT), file]
        text = subprocess.run([*command, "-E"], check=True, stdout=subprocess.PIPE).stdout
        key = hashlib.sha256(repr(compiler).encode() + text).hexdigest()[:16]
        return cached(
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

    return cached(folder / f"host-{profile}", link)


def cortex_m_image(cpu, folder, optimisation, profile):
    def link(out):
        backend = PROCESSORS[cpu].backends[0]
        files = sources(backend, PROCESSORS[cpu].is_masked(backend))
        compiler = [COMPILER, *PROCESSORS[cpu].flags, "-ffreestanding"]
        parts = []
        for suffix, level in ((".c", [optimisation]), (".S", [])):
            chosen = [file for file in files if file.suffix == suffix]
            parts += objects(folder, [*compiler, *level], backend, profile, chosen)
        compile_firmware(
            parts, out, [f"-Wl,--wrap={name}" for name in LOGGED], PROCESSORS[cpu].core.name
        )

    return cached(folder / f"{cpu}-{profile}{optimisation}.elf", link)
