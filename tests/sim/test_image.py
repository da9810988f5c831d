"""Loading ELF files, good and bad."""

import random
import subprocess
import sys

import pytest

from pqlab_sim import FaultError, Image, ImageError, Machine, ToolchainError, compile_firmware
from pqlab_sim.cores import DEFAULT_CORE
from pqlab_sim.toolchain import COMPILER
from support.sim.snippets import assemble

SOURCE = """\
unsigned counter = 40;
unsigned zeroed[4];
unsigned add(unsigned a, unsigned b, unsigned c, unsigned d, unsigned e) {
    return counter + zeroed[3] + a + b + c + d + e;
}
"""


def gcc(tmp_path, *flags):
    (tmp_path / "add.c").write_text(SOURCE)
    command = [COMPILER, *DEFAULT_CORE.flags, "-O1", "-nostdlib", "add.c", "-o", "add.elf", *flags]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    return tmp_path / "add.elf"


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("-Ttext=0x08000000",),
        ("-Ttext=0x08000000", "-Tdata=0x20000000"),
        ("-Ttext=0x20000000",),
    ],
    ids=str,
)
def test_functions_run_wherever_a_plain_link_puts_them(tmp_path, flags):
    machine = Machine(Image(gcc(tmp_path, *flags)), boot=False)
    assert machine.call("add", 1, 2, 3, 4, 5).value == 55


@pytest.mark.parametrize("version", [3, 4, 5])
def test_source_lines(tmp_path, version):
    image = Image(gcc(tmp_path, f"-gdwarf-{version}"))
    place = image.locate(image.function("add").address)
    assert (place.function, place.file, place.line) == ("add", "add.c", 3)


def test_without_debug_information_the_function_is_still_named(tmp_path):
    image = Image(gcc(tmp_path))
    address = image.function("add").address
    assert str(image.locate(address)) == f"add ({address:#010x})"
    assert image.function_at(0x0807_0000) == "?"


def test_unusable_files_are_named_with_the_cause(tmp_path):
    (tmp_path / "text").write_text("hello")
    (tmp_path / "empty").touch()
    (tmp_path / "cut").write_bytes(assemble("nop").read_bytes()[:200])
    cases = {
        tmp_path / "absent": "cannot read",
        tmp_path: "cannot read",
        tmp_path / "text": "not an ELF file",
        tmp_path / "empty": "not an ELF file",
        tmp_path / "cut": "damaged|cut short",
        sys.executable: "built for",
        gcc(tmp_path, "-c"): "link it first",
    }
    for path, cause in cases.items():
        with pytest.raises(ImageError, match=cause):
            Image(path)


def test_missing_symbols(tmp_path):
    image = Image(gcc(tmp_path))
    with pytest.raises(ImageError, match="no symbol 'countre'; did you mean 'counter'"):
        image.symbol("countre")
    with pytest.raises(ImageError, match="is data"):
        image.function("counter")
    with pytest.raises(ImageError, match="stripped"):
        Image(gcc(tmp_path, "-s")).symbol("add")


def test_arm_mode_code_is_refused(tmp_path):
    image = Image(gcc(tmp_path, "-mcpu=arm7tdmi", "-marm", "-mfloat-abi=soft"))
    with pytest.raises(ImageError, match="-mthumb"):
        image.function("add")


def test_an_image_without_vectors_cannot_boot():
    with pytest.raises(ImageError, match="vector table"):
        Machine(Image(assemble("nop")))


def test_code_outside_the_chip_is_refused(tmp_path):
    with pytest.raises(ImageError, match="does not fit"):
        Machine(Image(gcc(tmp_path, "-Ttext=0x60000000")), boot=False)


def test_random_damage_gives_only_our_errors(tmp_path):
    content = gcc(tmp_path, "-g", "-Wl,-n").read_bytes()
    rng = random.Random(1)
    refused = 0
    for _ in range(400):
        damaged = bytearray(content)
        for _ in range(6):
            damaged[rng.randrange(rng.choice((120, len(content))))] = rng.getrandbits(8)
        (tmp_path / "damaged").write_bytes(damaged)
        try:
            machine = Machine(Image(tmp_path / "damaged"), boot=False)
            machine.call("add", max_cycles=1000)
            machine.whereabouts()
        except (ImageError, FaultError):
            refused += 1
    assert 0 < refused < 400


def test_a_compiler_error_is_passed_on(tmp_path):
    (tmp_path / "bad.c").write_text("int f(void) { return missing; }")
    with pytest.raises(ToolchainError, match="missing"):
        compile_firmware([tmp_path / "bad.c"], tmp_path / "bad.elf")
