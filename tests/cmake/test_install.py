"""The installed library, and the switch for each set."""

import re
import shutil
import subprocess
import tomllib

import pytest

from pqlab_capture.firmware.c_library import FAMILIES, symbol
from pqlab_sim import Image, Machine
from support.library.cmake_builds import CONSUMER, CROSS, M4, output_of
from support.paths import ROOT

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
SETS = [symbol(name) for names in FAMILIES.values() for name in names]
SABER_ALONE = ["-DPQLAB_ALL_SETS=OFF", "-DPQLAB_SABER=ON"]


def install(folder, *options):
    """The prefix is moved and the build removed, so that nothing can depend on either."""
    output_of("cmake", "-S", ROOT, "-B", folder / "build", "-DCMAKE_INSTALL_LIBDIR=lib", *options)
    output_of("cmake", "--build", folder / "build", "--parallel", "2")
    output_of("cmake", "--install", folder / "build", "--prefix", folder / "first")
    shutil.rmtree(folder / "build")
    return (folder / "first").rename(folder / "prefix")


def configure(folder, prefix, *options):
    command = ["cmake", "-S", CONSUMER.with_name("installed"), "-B", folder]
    command += [f"-DCMAKE_PREFIX_PATH={prefix}", *options]
    return subprocess.run(command, capture_output=True, text=True)


def consumer(folder, prefix, *options):
    done = configure(folder, prefix, f"-DWANTED={VERSION}", *options)
    assert done.returncode == 0, done.stderr
    output_of("cmake", "--build", folder)
    return folder / "consumer"


def macros(prefix):
    header = prefix / "include/pqlab/pqlab.h"
    text = output_of("cc", "-E", "-dM", f"-I{prefix / 'include'}", header)
    return set(re.findall(r"#define PQLAB_(\w+)", text))


def sets_in(prefix):
    names = output_of("nm", "--defined-only", prefix / "lib/libpqlab.a").split()
    return [name for name in SETS if f"pqlab_{name.lower()}" in names]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return install(tmp_path_factory.mktemp("host"), *SABER_ALONE, "-DPQLAB_ML_DSA_65=ON")


def test_a_project_finds_and_links_it(tmp_path, host):
    assert subprocess.call(consumer(tmp_path, host)) == 0
    files = [path for path in host.rglob("*") if path.suffix in (".h", ".cmake")]
    assert not [path for path in files if str(ROOT) in path.read_text()]


def test_a_later_version_is_not_found(tmp_path, host):
    assert f"version: {VERSION}" in configure(tmp_path, host, "-DWANTED=99").stderr


def test_the_headers_name_the_sets_that_the_archive_lacks(host):
    defined = macros(host)
    assert sets_in(host) == ["SABER", "ML_DSA_65"]
    assert [name for name in SETS if f"WITHOUT_{name}" not in defined] == sets_in(host)
    assert "WITHOUT_MASKED" in defined


@pytest.mark.slow(shipped=True)
@pytest.mark.parametrize("profile", ["stack", "size"])
def test_cross_compiled(tmp_path, profile):
    cross = [*CROSS, f"-DCMAKE_C_FLAGS=-ffreestanding -Wall -Wextra -Werror {M4}"]
    prefix = install(tmp_path, *cross, *SABER_ALONE, f"-DPQLAB_PROFILE={profile}")
    program = consumer(tmp_path / "user", prefix, *cross)
    assert Machine(Image(program), boot=False).call("main").value == 0
    assert macros(prefix) >= {
        "BACKEND_CORTEX_M4",
        "PROFILE_STACK",
        "CHOSE_OPTIMISED",
        "WITHOUT_ML_KEM_768",
    }
    assert "WITHOUT_MASKED" not in macros(prefix)
    assert ("PROFILE_SIZE" in macros(prefix)) == (profile == "size")


def test_a_switch_that_changes_reaches_the_headers(tmp_path):
    def left_out(*options):
        output_of("cmake", "-S", ROOT, "-B", tmp_path, *options)
        output_of("cmake", "--build", tmp_path, "--target", "pqlab_choice")
        text = (tmp_path / "choice/choice.h").read_text()
        return [name for name in SETS if f"PQLAB_WITHOUT_{name} " in text]

    assert left_out() == []
    assert left_out("-DPQLAB_KYBER768=OFF") == ["KYBER768"]
    assert left_out("-DPQLAB_ALL_SETS=OFF") == SETS


def test_as_a_subdirectory_it_installs_nothing(tmp_path):
    output_of("cmake", "-S", CONSUMER, "-B", tmp_path / "build")
    output_of("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
