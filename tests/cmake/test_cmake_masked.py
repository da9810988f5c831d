"""Masked code keeps its protection in the builds that users' CMake projects make."""

import pytest

from pqlab_sim import Image, compile_firmware
from support.library import builds, shares
from support.library.cmake_builds import CONSUMER, M4, for_cpu, output_of
from support.library.masked_calls import operations_of
from support.library.targets import CortexM4, fresh
from support.paths import ROOT

CLANG = ["-DCMAKE_C_COMPILER=clang", "-DCMAKE_C_COMPILER_TARGET=arm-none-eabi"]
CLANG += ["-DCMAKE_C_FLAGS=-ffreestanding -fshort-enums"]  # as the GCC that links it has them


def build(folder, target, *options):
    output_of("cmake", "-S", CONSUMER, "-B", folder, *for_cpu(M4), *options)
    output_of("cmake", "--build", folder, "--target", target, "--parallel", "2")


class Linked(CortexM4):
    """The tests' own functions around the archive in a CMake build folder."""

    def build(self, folder, *_):
        flags = [f"-I{ROOT}", f"-I{ROOT / 'include'}", "-DPQLAB_BACKEND_CORTEX_M4"]
        flags += [f"-Wl,--wrap={name}" for name in builds.LOGGED]
        files = [*sorted(builds.HERE.glob("support*.c")), CONSUMER.with_name("aeabi.c")]
        files += ["-Wl,--whole-archive", folder / "pqlab/libpqlab.a", "-Wl,--no-whole-archive"]
        return Image(compile_firmware(files, folder / "linked.elf", flags))


@pytest.mark.slow(shipped=True)
@pytest.mark.parametrize("options", [["-DCMAKE_BUILD_TYPE=Debug"], CLANG], ids=["debug", "clang"])
def test_no_hold_is_longer_than_10000_cycles(tmp_path, options, rng):
    build(tmp_path, "pqlab", *options)
    linked = Linked(tmp_path)
    for name in ("firesaber", "ml-kem-1024", "ml-dsa-44", "ml-dsa-65", "ml-dsa-87"):
        m4 = fresh(linked)
        for label, operation in operations_of(name, m4, rng).items():
            shares.start_masks(m4)
            m4.caller = "support_call_triggered"
            operation()
            m4.caller = "support_call"
            assert 0 < m4.machine.window_hold.cycles <= 10_000, (name, label)


@pytest.mark.slow(shipped=True)
def test_a_hosted_build_hands_no_share_to_memcpy(tmp_path):
    """The control is the unmasked sponge, whose loops do become calls."""
    build(tmp_path, "pqlab", "-DCMAKE_C_FLAGS=", "-DPQLAB_ALL_SETS=OFF", "-DPQLAB_SABER=ON")
    objects = (tmp_path / "pqlab/CMakeFiles/pqlab.dir").rglob("*.obj")
    callers = [str(path) for path in objects if "memcpy" in output_of("nm", "-u", path).split()]
    assert [name for name in callers if "/kernels/sha3.c" in name]
    assert not [name for name in callers if "/if/masked/" in name]


@pytest.mark.slow(shipped=True)
@pytest.mark.parametrize("lab", ["OFF", "ON"])
def test_a_users_gadget_gets_the_librarys_back_end(tmp_path, lab):
    gadget = (
        "add_library(gadget STATIC gadget.c)\ntarget_link_libraries(gadget pqlab::pqlab)\n"
        f"target_include_directories(gadget PRIVATE {ROOT})"
    )
    build(tmp_path, "gadget", f"-DAFTER={gadget}", f"-DPQLAB_LAB={lab}")
    code = output_of("arm-none-eabi-objdump", "-dr", tmp_path / "libgadget.a")
    assert "cpsid" in code
    assert "pqlab_masked_keccak_f1600_m4" in code
