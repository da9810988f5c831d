"""Builds of the library for the tests. Whoever passes the same folder shares the work."""

import hashlib
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from filelock import FileLock

from pqlab_capture.firmware import PROFILE_FLAGS
from pqlab_sim import compile_firmware
from pqlab_sim.toolchain import COMPILER, CPU_FLAGS, FLAGS_BY_CPU

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FLAGS = [f"-I{ROOT / 'include'}", f"-I{ROOT}", "-std=c11", "-g", "-Wall", "-Wextra", "-Werror"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def sources(suffixes, backend="cortex_m4"):
    folders = ("kernels", "schemes", "masked")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    foreign = {"cortex_m4", "cortex_m3", "neon"} - {backend}
    paths = [path for path in paths if path.parent.name not in foreign]
    paths += HERE.glob("support*.c")
    return sorted(path for path in paths if path.suffix in suffixes)


def make_once(path, make):
    with FileLock(f"{path}.lock"):
        if not path.exists():
            partial = path.with_suffix(".partial")
            make(partial)
            partial.replace(path)
    return path


def objects(folder, compiler, profile, files):
    """A file that preprocesses alike in both profiles is compiled once."""

    def compile_one(file):
        command = [*compiler, *FLAGS, *PROFILE_FLAGS[profile], file]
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
        parts = objects(folder, compiler, profile, [*sources({".c"}), HERE / "host_main.c"])
        subprocess.run(["cc", *SANITIZERS, "-rdynamic", "-o", out, *parts, "-ldl"], check=True)

    return make_once(folder / f"host-{profile}", link)


def m4_image(folder, optimisation, profile):
    def link(out):
        target = [*CPU_FLAGS, "-ffreestanding", "-DPQLAB_BACKEND_CORTEX_M4"]
        compiled = objects(folder, [COMPILER, *target, optimisation], profile, sources({".c"}))
        assembled = objects(folder, [COMPILER, *target], profile, sources({".S"}))
        compile_firmware([*compiled, *assembled], out)

    return make_once(folder / f"m4-{profile}{optimisation}.elf", link)


def m3_image(folder, optimisation, profile):
    def link(out):
        target = [*FLAGS_BY_CPU["cortex-m3"], "-ffreestanding", "-DPQLAB_BACKEND_CORTEX_M3"]
        files = sources({".c", ".S"}, "cortex_m3")
        files = [
            path
            for path in files
            if not re.search("masked|masks|gadgets", str(path.relative_to(ROOT)))
        ]
        compiled = objects(folder, [COMPILER, *target, optimisation], profile, files)
        compile_firmware(compiled, out, cpu="cortex-m3")

    return make_once(folder / f"m3-{profile}{optimisation}.elf", link)
