"""Builds tests/cmake/consumer, a user's CMake project, with the library in it."""

import os
import subprocess

from support.paths import TESTS

CONSUMER = TESTS / "cmake" / "consumer"
M4 = "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16"
M3 = "-mcpu=cortex-m3 -mthumb"
CROSS = [
    "-DCMAKE_SYSTEM_NAME=Generic",
    "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
    "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    "-DCMAKE_C_FLAGS=-ffreestanding -Wall -Wextra -Werror",
    "-DCMAKE_EXE_LINKER_FLAGS=-nostdlib -Wl,--gc-sections,-e,main,-Ttext=0x08000000",
]


def for_cpu(flags):
    """The flags reach the C files alone, and not through CMAKE_C_FLAGS."""
    only_c = " ".join(f"$<$<COMPILE_LANGUAGE:C>:{flag}>" for flag in flags.split())
    return [*CROSS, f"-DBEFORE=add_compile_options({only_c})\nadd_link_options({flags})"]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(folder, *options):
    output_of("cmake", "-S", CONSUMER, "-B", folder, *options)
    output_of("cmake", "--build", folder, "--parallel", str(os.cpu_count()))
    return folder / "consumer", folder / "pqlab" / "libpqlab.a"
