"""Builds of the masked Keccak that run the jobs of keccak_jobs.c."""

import ctypes
import subprocess
from pathlib import Path

from pqlab_sim import Image, Machine, compile_firmware
from support.compiling import SANITIZERS
from support.paths import ROOT

HERE = Path(__file__).parent
LAB_FLAGS = [f"-I{ROOT}", f"-I{ROOT / 'include'}", "-DPQLAB_LAB"]
PERMUTE_BYTES, SHA3_512, SPONGE, PERMUTE_SHARES = range(4)
BUFFER_BYTES = 512
Buffer = ctypes.c_uint8 * BUFFER_BYTES


class Job(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_uint32) for name in ("operation", "status", "random_fails")),
        *((name, ctypes.c_uint32) for name in ("random_drawn", "rate", "suffix", "length")),
        *((name, ctypes.c_uint32) for name in ("public_length", "out_length", "chunk", "skew")),
        *((name, ctypes.c_uint32) for name in ("in_place", "null_index", "stage_count")),
        ("stages", ctypes.c_uint8 * 32),
        ("random", ctypes.c_uint8 * 200),
        ("inputs", Buffer * 2),
        ("public_input", Buffer),
        ("outputs", Buffer * 2),
    )


def sources(*suffixes):
    """The masked Keccak and the kernels under it."""
    gadgets = ("keccak", "sha3", "clear", "masks", "phase", "shares", "tape")
    patterns = (
        *(f"masked/gadgets/{name}*" for name in gadgets),
        "kernels/ct*",
        "kernels/**/keccak*",
    )
    paths = (path for pattern in patterns for path in ROOT.glob(pattern))
    return sorted(path for path in paths if path.suffix in suffixes)


def build_m4(directory, harness, *flags):
    flags = [*LAB_FLAGS, "-DPQLAB_BACKEND_CORTEX_M4", *flags]
    return compile_firmware([HERE / harness, *sources(".c", ".S")], directory / "m4.elf", flags)


class Host:
    """The portable twin, under AddressSanitizer and UndefinedBehaviorSanitizer."""

    def __init__(self, directory):
        self.program = directory / "host"
        command = ["cc", "-std=c11", "-O1", "-Wall", "-Wextra", "-Werror", *SANITIZERS, *LAB_FLAGS]
        files = [HERE / "keccak_jobs.c", *sources(".c")]
        subprocess.run([*command, *files, "-o", self.program], check=True)

    def run(self, jobs):
        request = b"".join(map(bytes, jobs))
        reply = subprocess.run([self.program], input=request, stdout=subprocess.PIPE, check=True)
        return list((Job * len(jobs)).from_buffer_copy(reply.stdout))


class M4:
    def __init__(self, directory, *flags):
        self.image = Image(build_m4(directory, "keccak_jobs.c", *flags))
        self.machine = Machine(self.image, boot=False)

    def run(self, jobs):
        results = []
        for job in jobs:
            self.machine.write("job", bytes(job))
            self.machine.call("run_job")
            results.append(Job.from_buffer_copy(self.machine.read("job", ctypes.sizeof(Job))))
        return results
