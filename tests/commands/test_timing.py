"""`pqlab timing` as a user meets it."""

import json

import pytest

from pqlab import cli
from pqlab_capture.firmware.c_library import source_root
from pqlab_sim import compile_firmware
from support.sim.snippets import FIRST_LINE, assemble

SOURCE = """\
#include "kernels/public.h"
unsigned char key[16], guess[16], table[256];
unsigned divisor = 3329;
int compare(void) {
    for (int i = 0; i < 16; i++)
        if (key[i] != guess[i]) return 0;
    return 1;
}
int look_up(void) { return table[key[3]]; }
unsigned divide(void) { return key[0] / divisor; }
int sound(void) {
    int difference = 0;
    for (int i = 0; i < 16; i++) difference |= key[i] ^ guess[i];
    return difference;
}
int released(void) { return table[PQLAB_PUBLIC_WORD(REJECTION, key[0])]; }
int rare(void) { return guess[0] & 1 ? look_up() : key[0]; }
"""


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    source = tmp_path_factory.mktemp("own") / "own.c"
    source.write_text(SOURCE)
    flags = ["-DPQLAB_LAB", f"-I{source_root()}", "-fno-inline"]
    return compile_firmware([source], source.with_suffix(".elf"), flags)


@pytest.fixture
def timing(capsys):
    def run(*arguments):
        return cli.run(["timing", *map(str, arguments)]), *capsys.readouterr()

    return run


def own(elf, function):
    return "--elf", elf, "--call", function, "--secret", "key"


@pytest.mark.parametrize(
    ("function", "kind", "line", "mnemonic"),
    [
        ("compare", "branch", 6, "b"),
        ("look_up", "address", 9, "ldrb"),
        ("divide", "division", 10, "udiv"),
    ],
)
def test_a_planted_leak_is_located(timing, elf, function, kind, line, mnemonic):
    status, out, _ = timing(*own(elf, function), "--json")
    (finding,) = json.loads(out)["findings"]
    assert status == 1
    assert (finding["kind"], finding["function"], finding["line"]) == (kind, function, line)
    assert finding["file"].endswith("own.c")
    assert finding["instruction"].startswith(mnemonic)
    assert finding["count"] >= 4
    assert f"own.c:{line}): {mnemonic}" in timing(*own(elf, function))[1]


def test_sound_code_passes(timing, elf):
    status, out, _ = timing(*own(elf, "sound"))
    assert status == 0
    assert "nothing found in 4 simulated runs" in out


def test_decisions_are_listed_with_their_reasons(timing, elf):
    status, out, _ = timing(*own(elf, "released"), "--json")
    (used,) = json.loads(out)["decisions"]
    assert (status, used["decision"], used["line"], used["count"]) == (0, "REJECTION", 16, 4)
    assert "attempt" in used["reason"]
    assert f"REJECTION: {used['reason']}" in timing(*own(elf, "released"))[1]


def test_a_decision_of_ones_own_needs_a_reason(timing):
    image = assemble("ldr r2, [r0]\npqlab_public.MINE.r2.0: cbz r2, 1f; nop; 1:")
    call = "--elf", image, "--call", "f", "--arg", "in", "--secret", "in"
    status, _, error = timing(*call)
    assert (status, "unknown decision 'MINE'" in error) == (2, True)
    status, out, _ = timing(*call, "--decision", "MINE=it is [b]sent[/b]")
    assert status == 0
    assert "MINE: it is [b]sent[/b]" in out
    assert f":{FIRST_LINE + 1}): 4 times" in out


def test_a_path_that_did_not_run_is_named_and_public_inputs_reach_it(timing, elf):
    status, out, _ = timing(*own(elf, "rare"), "--json")
    assert status == 0
    assert [place["line"] for place in json.loads(out)["builds"][0]["untaken"]] == [17]
    assert timing(*own(elf, "rare"), "--public", "guess", "--runs", 8)[0] == 1


@pytest.mark.slow
def test_a_scheme_is_checked_at_three_levels(timing):
    status, out, _ = timing("keccak", "--json")
    summary = json.loads(out)
    assert (status, summary["findings"]) == (0, [])
    assert [b["build"] for b in summary["builds"]] == ["speed -O2", "speed -O3", "speed -Os"]
    assert len({b["sha256"] for b in summary["builds"]}) == 3
    assert "masked keccak.f1600" in [o["operation"] for o in summary["builds"][0]["operations"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sabre", "-O2"], "no scheme 'sabre'"),
        (["saber.sign", "-O2"], "no operation 'sign'"),
        (["-O1"], "no level -O1"),
        (["--profile", "small"], "no profile 'small'"),
        (["--secret", "key"], "give both --elf and --call"),
        (["--image", "ELF", "-O2"], "leave it out with --image"),
        (["--decision", "MINE"], "NAME=WHY"),
        (["--elf", "ELF", "--call", "sound"], "nothing is secret"),
        (["--elf", "ELF", "--call", "sound", "--secret", "table"], "never reads 'table'"),
        (["--elf", "ELF", "--call", "sound", "--secret", "kye"], "did you mean 'key'"),
        (["--elf", "ELF", "--call", "sound", "--secret", "key", "saber"], "either it or the"),
        (["--elf", "ELF", "--call", "sound", "--secret", "key", "-Os"], "leave it out with --elf"),
    ],
)
def test_bad_input_is_named(timing, elf, arguments, cause):
    status, out, error = timing(*(elf if word == "ELF" else word for word in arguments))
    assert (status, out) == (2, "")
    assert cause in error
