"""The public headers' constants and attributes, as a user's compiler sees them."""

import re
import subprocess
import tomllib

import pytest

from pqlab_capture.firmware import build_library
from pqlab_capture.firmware.c_library import DESCRIPTION, symbol
from pqlab_sim import Image, Machine, compile_firmware
from support.compiling import STRICT
from support.library.cmake_builds import output_of
from support.paths import ROOT

HEADERS = sorted((ROOT / "include/pqlab").glob("*.h"))
INCLUDES = "".join(f"#include <pqlab/{path.name}>\n" for path in HEADERS)
COMPILERS = [["gcc", "-xc", "-std=c99"], ["g++", "-xc++"], ["clang", "-xc"], ["clang", "-xc++"]]


def compile_text(compiler, text, *flags):
    command = [*compiler, *STRICT, "-Wpedantic", f"-I{ROOT / 'include'}", *flags]
    command += ["-S", "-o", "-", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_each_size_is_the_sets_own(tmp_path):
    rows = {}
    for family in DESCRIPTION["families"]:
        kind = family["kind"]
        for each in family["sets"]:
            name = f"PQLAB_{symbol(each['name'])}"
            parts = ["public_key", "secret_key", "ciphertext" if kind == "kem" else "signature"]
            sizes = {part: f"{name.lower()}.{part}_bytes" for part in [*parts, "seed"]}
            sizes["masked_key"] = f"pqlab_masked_{kind}_key_bytes(&{name.lower()})"
            rows |= {f"{name}_{part.upper()}_BYTES": size for part, size in sizes.items()}
    # A constant that is absent stands for a size of 0.
    source = INCLUDES + "int wrong(void) {\n"
    for number, (constant, size) in enumerate(rows.items(), 1):
        source += f"#ifdef {constant}\nif (sizeof(char[{constant}]) != {size})\n"
        source += f"#else\nif ({size})\n#endif\nreturn {number};\n"
    (tmp_path / "sizes.c").write_text(source + "return 0;\n}\n")
    files, flags = [tmp_path / "sizes.c", build_library()], [f"-I{ROOT / 'include'}"]
    image = Image(compile_firmware(files, tmp_path / "sizes.elf", flags))
    assert [None, *rows][Machine(image, boot=False).call("wrong").value] is None


def test_every_status_must_be_checked():
    text = "".join(path.read_text() for path in HEADERS)
    declared = re.findall(r"^(.*)\n(?:static inline )?pqlab_status\s+(\w+)\(", text, re.M)
    assert len(declared) > 25
    assert [name for before, name in declared if before != "PQLAB_MUST_CHECK"] == []


@pytest.mark.parametrize("compiler", COMPILERS, ids="".join)
def test_an_ignored_status_is_a_warning(compiler):
    call = "pqlab_kem_check_public_key(&pqlab_saber, key, 1);"
    checked = f"{INCLUDES}pqlab_status f(const uint8_t *key) {{ return {call} }}\n"
    ignored = f"{INCLUDES}void f(const uint8_t *key) {{ {call} }}\n"
    assert compile_text(compiler, checked).stderr == ""
    assert "unused-result" in compile_text(compiler, ignored).stderr
    assert compile_text(compiler, ignored, "-DPQLAB_MUST_CHECK=").stderr == ""


def test_the_version_is_the_projects(tmp_path):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    major, minor, patch = map(int, version.split("."))
    (tmp_path / "main.c").write_text(
        "#include <pqlab/pqlab.h>\n#include <stdio.h>\n"
        'int main(void) { printf("%s %d.%d.%d %d", pqlab_version(), PQLAB_VERSION_MAJOR,\n'
        "    PQLAB_VERSION_MINOR, PQLAB_VERSION_PATCH, PQLAB_VERSION); }\n"
    )
    files = [tmp_path / "main.c", ROOT / "schemes/version.c"]
    output_of("cc", f"-I{ROOT / 'include'}", *files, "-o", tmp_path / "main")
    assert (
        output_of(tmp_path / "main") == f"{version} {version} {major * 10000 + minor * 100 + patch}"
    )


@pytest.mark.parametrize(
    "path", [*HEADERS, *ROOT.glob("zephyr/*/include/pqlab/*.h")], ids=lambda path: path.name
)
def test_a_header_names_its_licence(path):
    assert "/* SPDX-License-Identifier: Apache-2.0 */" in path.read_text().splitlines()[:2]
