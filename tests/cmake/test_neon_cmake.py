"""The library as a user's CMake project builds it for AArch64, and what it leaves behind."""

import re
from pathlib import Path

import pytest

from pqlab_capture.targets.neon import tools
from pqlab_capture.targets.neon.process import BASE_CORE, SHA3_CORE
from support.library.cmake_builds import build, output_of
from support.paths import ROOT

pytestmark = pytest.mark.slow(shipped=True)


@pytest.fixture(
    scope="module",
    params=[
        ("speed", ""),
        ("size", ""),
        pytest.param(("speed", "Release"), marks=pytest.mark.slow),
        pytest.param(("stack", "Debug"), marks=pytest.mark.slow),
        pytest.param(("stack", "MinSizeRel"), marks=pytest.mark.slow),
    ],
    ids="-".join,
)
def built(request, tmp_path_factory):
    profile, kind = request.param
    return build(
        tmp_path_factory.mktemp("cmake"),
        *(f"-DPQLAB_PROFILE={profile}", f"-DCMAKE_BUILD_TYPE={kind}"),
        *(f"-DCMAKE_C_COMPILER={tools.target_compiler()}", "-DCMAKE_SYSTEM_NAME=Linux"),
        *("-DCMAKE_C_FLAGS=-Wall -Wextra -Werror", "-DCMAKE_EXE_LINKER_FLAGS=-static"),
    )


def test_neon_is_chosen_and_needs_no_static_ram_or_executable_stack(built):
    program, archive = built
    output_of(tools.EMULATOR, "-cpu", BASE_CORE, program)
    assert re.search(r"GNU_STACK.* RW ", output_of("readelf", "-lW", program))
    assert re.search(r"UND pqlab_ntt25_forward_neon", output_of("readelf", "-sW", archive))
    sections = re.findall(
        r"\] (\.(?:data|bss)\S*) +\w+ +\w+ \w+ (\w+)", output_of("readelf", "-SW", archive)
    )
    assert sections
    assert not [name for name, size in sections if int(size, 16) and ".rel.ro" not in name]


def test_no_secret_stays_on_the_stack_or_in_a_vector(built, tmp_path):
    source, program = Path(__file__).with_name("residue.c"), tmp_path / "residue"
    flags = ["-O2", "-static", f"-I{ROOT / 'include'}"]
    output_of(tools.target_compiler(), *flags, source, built[1], "-o", program)
    for core in (BASE_CORE, SHA3_CORE):
        *lines, control = output_of(tools.EMULATOR, "-cpu", core, program).splitlines()
        assert len(lines) == 14 * 3 + 6 * 2
        assert [line for line in lines if not line.endswith(" 0 0")] == []
        assert control == "none.control 0 1"
