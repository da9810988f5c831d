"""`pqlab sim --flash` and `--load`."""

import json
from pathlib import Path

import pytest

from support.sim.snippets import assemble, peek, poke

DATA = 0x0802_0000
UNLOCK = poke((0x40023C04, 0x45670123), (0x40023C04, 0xCDEF89AB), (0x40023C10, 0x201))
COUNT = f"{UNLOCK}; {peek(DATA)}; lsls r0, #1; str r0, [r2]"  # clears one more bit at each call


def call(pqlab, body, options):
    return json.loads(pqlab(f"sim {assemble(body)} --call f --json {options}").out)["r0"]


def test_the_flash_is_kept_from_run_to_run_under_a_new_image(pqlab):
    assert [call(pqlab, COUNT, "--flash chip") for _ in range(2)] == [0xFFFFFFFE, 0xFFFFFFFC]
    assert call(pqlab, peek(DATA), "--flash chip") == 0xFFFFFFFC
    assert call(pqlab, peek(DATA), "") == 0xFFFFFFFF
    assert Path("chip").stat().st_mode & 0o077 == 0


def test_the_flash_is_kept_when_the_firmware_faults(pqlab):
    pqlab(f"sim {assemble(COUNT + '; udf #0')} --call f --flash chip", status=3)
    assert call(pqlab, peek(DATA), "--flash chip") == 0xFFFFFFFE


def test_files_are_loaded_as_they_are_over_the_kept_flash(pqlab):
    Path("a").write_bytes(b"12")
    Path("b=c").write_bytes(b"3")
    call(pqlab, COUNT, "--flash chip")
    options = f"--flash chip --load {DATA:#x}=a --load {DATA + 3:#x}=b=c"
    assert call(pqlab, peek(DATA), options).to_bytes(4, "little") == b"12\xff3"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--flash small", "a whole flash has 1,048,576"),
        ("--flash large", "larger than the flash"),
        ("--flash absent/chip", "cannot write"),
        ("--flash small --load 0x08020000=small", "is also an input"),
        ("--load small", "is not ADDRESS=FILE"),
        ("--load 0x08020000=absent", "cannot read absent"),
        ("--load 0x20000=small", "do not fit the flash"),
        ("--load 0x080fffff=small --flash chip", "do not fit the flash"),
        ("--load 0x08000000=small", "would overwrite the image"),
    ],
)
def test_bad_input_is_refused_and_no_file_changes(pqlab, options, cause):
    Path("small").write_bytes(b"keep")
    Path("large").write_bytes(bytes(2**20 + 1))
    printed = pqlab(f"sim {assemble('nop')} --call f {options}", status=2)
    assert cause in " ".join(printed.err.split())
    assert Path("small").read_bytes() == b"keep"
    assert sorted(path.name for path in Path().iterdir()) == ["large", "small"]
