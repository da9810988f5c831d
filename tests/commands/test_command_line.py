"""The commands demo, list, tvla and sim, as a user meets them."""

import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys

import pytest

from pqlab import cli
from pqlab.studies import paper
from pqlab_capture.firmware import build_firmware
from support.sim.routines import WIDE_CLEAR
from support.sim.snippets import FIRST_LINE, assemble

VERSION_REQUEST = bytes.fromhex("027601027900")
VERSION_REPLY = bytes.fromhex("057201034e0003650102eb00")
SIM = [sys.executable, "-m", "pqlab", "sim"]


@pytest.fixture
def pqlab(capsys):
    def run(*arguments):
        status = cli.run([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def own(body="ldr r2, [r0]"):
    return ["tvla", "--elf", assemble(body), "--call", "f", "--arg", "in", "--traces", 400]


def test_list(pqlab):
    status, out, _ = pqlab("list", "--json")
    listed = json.loads(out)
    assert status == 0
    assert {"lightsaber", "saber", "firesaber"} <= set(listed["schemes"])
    assert {"saber.inner-product", "saber.decaps", "keccak.f1600"} <= set(listed["experiments"])
    assert "inverse-ntt" in listed["stages"]
    text = pqlab("list")[1]
    assert all(name in text for name in listed["experiments"])


def test_tvla_of_own_code_names_the_line_and_reproduces(pqlab, tmp_path):
    status, out, _ = pqlab(
        *own("nop\nldr r2, [r0]"), "--secret", "in", "--out", tmp_path / "a b", "--json"
    )
    result = json.loads(out)
    assert (status, result["leak"], result["traces"], result["cycles"]) == (1, True, 400, 6)
    assert result["max_abs_t"] > result["threshold"] > 4.5
    assert {(leak["function"], leak["line"]) for leak in result["leaks"]} == {("f", FIRST_LINE + 1)}
    for name in ("report.html", "t.png", "history.png", "leaks.csv", "t.npy", "result.json"):
        assert (tmp_path / "a b" / name).stat().st_size
    again = pqlab(*shlex.split(result["command"])[1:], "--restart", "--json")
    assert json.loads(again[1]) == result


def test_a_pass_says_how_many_traces_and_never_secure(pqlab):
    sound = own(f"ldr.w r4, [r0]; mov.w r4, #0; {WIDE_CLEAR}; ldr.w r4, [r0, #32]")
    sound += ["--arg", "out"]
    status, out, _ = pqlab(*sound, "--shared", "in")
    assert status == 0
    assert "No leakage detected with 400 traces" in out
    assert "simulated" in out
    assert "The control leaks within 200 traces" in out
    assert "secure" not in out
    assert pqlab(*sound, "--shared", "in", "--masks", "off")[0] == 1


def test_warnings(pqlab):
    assert "below 200" in pqlab(*own(), "--shared", "in", "--traces", 100)[2]
    assert "meet in one word" in pqlab(*own(), "--shared", "in:6")[2]


def test_the_fixed_value_comes_from_a_file(pqlab, tmp_path):
    """A fixed word of weight 16 hides a leak of its weight."""
    (tmp_path / "half.hex").write_text("FF ff 00 00\r\n")
    assert pqlab(*own(), "--secret", "in:4", "--fixed", tmp_path / "half.hex")[0] == 3
    assert pqlab(*own(), "--secret", "in:4")[0] == 1


KECCAK = ["tvla", "keccak.sha3-512", "--traces", 300]
BAD_INPUT = {
    "no experiment": (["tvla"], "name an experiment"),
    "unknown experiment": (["tvla", "saber.innerproduct"], "did you mean 'saber.inner-product'"),
    "masked only": (["tvla", "gadget.and", "--unmasked"], "no unmasked gadget.and"),
    "no masks": ([*KECCAK, "--unmasked", "--masks", "off"], "either --unmasked or"),
    "few traces": ([*KECCAK, "--traces", 0], "number of traces"),
    "traces in words": ([*KECCAK, "--traces", "many"], "--traces"),
    "unknown option": ([*KECCAK, "--fast"], "--fast"),
    "unknown command": (["analyse"], "analyse"),
    "unknown model": ([*KECCAK, "--model", "best"], "no model 'best'"),
    "noise on standard": ([*KECCAK, "--noise", 1], "has no noise"),
    "noise NaN": ([*KECCAK, "--model", "power", "--noise", "nan"], "noise must be"),
    "alpha": ([*KECCAK, "--alpha", 2], "alpha must be"),
    "unknown stage": ([*KECCAK, "--stage", "lunch"], "no stage 'lunch'"),
    "absent stage run": ([*KECCAK, "--stage", "permute:7"], "no run 7"),
    "bad stage run": ([*KECCAK, "--stage", "permute:x"], "NAME:K"),
    "bad window": ([*KECCAK, "--window", "5"], "START:END"),
    "empty window": ([*KECCAK, "--window", "9:3"], "START < END"),
    "late window": ([*KECCAK, "--window", "9000000:"], "nothing runs in that window"),
    "absent fixed file": ([*KECCAK, "--fixed", "absent.hex"], "cannot read absent.hex"),
    "store": ([*KECCAK, "--store"], "--model power"),
    "out is a file": ([*KECCAK, "--out", __file__], "another --out"),
    "both kinds": ([*KECCAK, "--secret", "in"], "--secret is for your own code"),
    "other CPU": ([*KECCAK, "--cpu", "z80"], "z80"),
    "no ELF": (["sim", __file__], "not an ELF file"),
    "no ELF image": ([*KECCAK, "--image", __file__], "not an ELF file"),
    "no secret": (own, "give --secret or --shared"),
    "missing array": (lambda: [*own(), "--secret", "key"], "no symbol 'key'"),
    "missing function": (lambda: ["sim", assemble("nop"), "--call", "main"], "no symbol 'main'"),
    "array in flash": (lambda: [*own(), "--secret", "f"], "not all in RAM"),
    "array too small": (lambda: [*own(), "--secret", "in:65"], "only 64 bytes"),
    "odd shares": (lambda: [*own(), "--shared", "in:7"], "two shares"),
    "array twice": (lambda: [*own(), "--shared", "in", "--random", "in"], "overlap"),
    "not read": (lambda: [*own("ldr r2, [r1]"), "--secret", "in"], "never reads 'in'"),
    "wide argument": (lambda: [*own(), "--secret", "in", "--arg", 2**32], "32 bits"),
    "no data": (lambda: [*own("nop"), "--secret", "in", "--model", "standard"], "handles no data"),
}
TARGET_FAILURES = {
    "fault": (lambda: [*own("movs r0, #0; str r0, [r0]"), "--secret", "in"], "write to 0x00000000"),
    "loop": (
        lambda: [*own("1: nop; b 1b"), "--secret", "in", "--max-cycles", 9999],
        "endless loop",
    ),
    "loop on some inputs": (
        lambda: [
            *own("1: ldrb r2, [r0]; cmp r2, #77; beq 1b"),
            "--secret",
            "in",
            "--traces",
            4000,
            "--max-cycles",
            9999,
        ],
        "endless loop",
    ),
    "fault in sim": (lambda: ["sim", assemble("udf #0"), "--call", "f"], "undefined"),
    "loop in sim": (lambda: ["sim", assemble("1: b 1b"), "--call", "f"], "endless loop"),
}


@pytest.mark.parametrize("name", [*BAD_INPUT, *TARGET_FAILURES])
def test_an_error_is_one_line_with_its_cause(pqlab, name):
    arguments, cause = (BAD_INPUT | TARGET_FAILURES)[name]
    status, out, err = pqlab(*(arguments() if callable(arguments) else arguments))
    assert (status, out) == (2 if name in BAD_INPUT else 3, "")
    assert cause in err
    assert err.startswith("pqlab: ")
    assert err.count("\n") == 1
    if name in TARGET_FAILURES:
        assert re.search(rf"in f \(\S+\.S:{FIRST_LINE}, 0x", err)


def test_an_internal_error_does_not_look_like_a_leak(pqlab, monkeypatch):
    monkeypatch.setattr("pqlab.leakage.tvla", lambda *_, **__: 1 / 0)
    status, _, err = pqlab(*KECCAK)
    assert status == 3
    assert "internal error" in err


def test_a_fixed_key_out_of_range_is_bad_input(pqlab, tmp_path):
    (tmp_path / "key").write_bytes(b"\x90" * 1248)
    status, _, err = pqlab("tvla", "saber.inner-product", "--unmasked", "--fixed", tmp_path / "key")
    assert status == 2
    assert "from -4 to 4" in err


def test_an_argument_may_point_into_an_array(pqlab):
    arguments = ("--call", "f", "--arg", "in+0x14", "--arg", "in", "--json")
    assert json.loads(pqlab("sim", assemble("subs r0, r1"), *arguments)[1])["r0"] == 20


def test_sim_times_a_function(pqlab):
    status, out, _ = pqlab(
        "sim", assemble("adds r0, r1"), "--call", "f", "--arg", 5, "--arg", "0x10", "--json"
    )
    assert status == 0
    assert json.loads(out) == {"cycles": 4, "instructions": 2, "timing": "modelled", "r0": 21}


def test_sim_boots_with_its_uart_on_pipes():
    done = subprocess.run([*SIM, build_firmware()], input=VERSION_REQUEST, capture_output=True)
    assert (done.returncode, done.stdout) == (0, VERSION_REPLY)
    assert b"modelled cycles" in done.stderr


def test_sim_reports_a_booted_image_that_hangs():
    vectors = ".word 0x20020000, f"
    elf = assemble("1: nop; b 1b", before=vectors)
    done = subprocess.run(
        [*SIM, elf, "--max-cycles", "1000000"], input="", capture_output=True, text=True
    )
    assert done.returncode == 3
    assert re.fullmatch(r"pqlab: the target stopped in f \(.*endless loop.*\n", done.stderr)


def test_sim_serves_a_pty():
    with subprocess.Popen(
        [*SIM, build_firmware(), "--pty"], stderr=subprocess.PIPE, text=True
    ) as sim:
        try:
            port = os.open(
                re.search(r"on (\S+)\. ", sim.stderr.readline())[1], os.O_RDWR | os.O_NOCTTY
            )
            os.write(port, VERSION_REQUEST)
            reply = b""
            while len(reply) < len(VERSION_REPLY) and select.select([port], [], [], 60)[0]:
                reply += os.read(port, 100)
            os.close(port)
        finally:
            sim.send_signal(signal.SIGINT)
        assert (reply, sim.wait()) == (VERSION_REPLY, 0)


def test_demo(pqlab, tmp_path):
    status, out, _ = pqlab("demo", "--out", tmp_path, "--traces", 200, "--json")
    assert status == 0
    assert [(campaign["name"], campaign["leak"]) for campaign in json.loads(out)["campaigns"]] == [
        ("ml-kem-768-unmasked", True),
        ("ml-kem-768-masked", False),
        ("saber-unmasked", True),
        ("saber-masked", False),
    ]
    assert "ML-KEM-768 decapsulation" in (tmp_path / "report.html").read_text()


@pytest.mark.slow
def test_demo_of_the_paper(pqlab, tmp_path):
    status, out, _ = pqlab("demo", "--study", "paper", "--out", tmp_path, "--traces", 600, "--json")
    campaigns = {campaign["name"]: campaign for campaign in json.loads(out)["campaigns"]}
    assert status == 0
    assert {name for name, c in campaigns.items() if not c["leak"]} == {
        "key-masked",
        "keccak-masked",
    }

    def inverse_ntt_leaks(name):
        return any(s["leak"] for s in campaigns[name]["stages"] if s["name"] == "inverse-ntt")

    assert inverse_ntt_leaks("ciphertext-unmasked")
    assert not inverse_ntt_leaks("ciphertext-masked")
    report = (tmp_path / "report.html").read_text()
    assert "Spikes from public data" in report
    assert "has them in the control too" in report


@pytest.mark.slow
def test_demo_fails_when_a_verdict_is_not_the_expected_one(pqlab, tmp_path, monkeypatch):
    for name in ("_KEY", "_CONTROL", "_CIPHERTEXT"):  # masked, this shows no spike
        monkeypatch.setattr(paper, name, "keccak.f1600")
    status, out, _ = pqlab("demo", "--study", "paper", "--out", tmp_path, "--traces", 200)
    assert status == 1
    assert "NOT AS EXPECTED" in out
