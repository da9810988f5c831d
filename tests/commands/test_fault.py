"""`pqlab fault` as a user meets it, on functions with planted weaknesses."""

import json
import os
import shlex
import signal

import pytest
from distributed import LocalCluster

import pqlab
from pqlab import cli
from pqlab_sim import compile_firmware
from support.sim.snippets import FIRST_LINE, assemble

SOURCE = """\
unsigned char pin[4] = {1, 2, 3, 4}, guess[4], key[16], out[16];
int check(void) {
    for (int i = 0; i < 4; i++)
        if (pin[i] != guess[i]) return 0;
    return 1;
}
void mask(void) {
    for (int i = 0; i < 16; i++) out[i] = key[i] ^ 0x5a;
}
unsigned slow(unsigned rounds) {
    unsigned x = 1;
    while (rounds--) x = x * 5 + key[x % 16];
    return x;
}
"""
# Success is 0xa5, and each half of it comes from a comparison of its own.
TWICE = """\
movs r2, #0; movs r3, #0
cmp r0, #1; it eq; moveq r2, #0xa0
cmp r0, #1; it eq; moveq r3, #0x05
orr r0, r2, r3"""
ONCE = "movs r2, #0xa5\ncmp r0, #1\nit ne\nmovne r2, #0\nmov r0, r2"


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    source = tmp_path_factory.mktemp("own") / "own.c"
    source.write_text(SOURCE)
    return compile_firmware([source], source.with_suffix(".elf"))


@pytest.fixture
def fault(capsys):
    def run(*arguments):
        return cli.run(["fault", *map(str, arguments)]), *capsys.readouterr()

    return run


def snippet(body):
    return "--elf", assemble(body), "--call", "f", "--arg", 2, "--must-not-return", "0xa5"


def slow(elf, **options):
    goal = {"must_not_return": [0], "secret": "key", "exhaustive": True, "jobs": 1}
    return pqlab.fault(elf=elf, call="slow", arguments=[2500], **goal | options)


def test_a_planted_weakness_is_located_and_replayed(fault):
    status, out, _ = fault(*snippet(ONCE), "--json")
    result = json.loads(out)
    assert (status, result["simulated"], result["sampled"], result["faults"]) == (1, True, False, 6)
    [found] = result["findings"]
    assert (found["place"]["line"], found["replay"]) == (FIRST_LINE + 3, "call:3")
    status, out, _ = fault(*shlex.split(result["command"])[2:], "--replay", found["replay"])
    assert status == 1
    assert "r0: 0xa5" in out
    assert "simulated" in out
    assert fault(*snippet(ONCE), "--replay", "call:0")[0] == 0


def test_a_decision_made_twice_passes(fault):
    status, out, _ = fault(*snippet(TWICE), "--detected", "0xa0", "--detected", 5, "--json")
    assert status == 0
    # Detected: either IT, and the first comparison. Harmless: the ORR, which leaves the argument.
    counts = {"no effect": 6, "detected": 3, "crash": 0, "harmless": 1, "dangerous": 0}
    assert json.loads(out)["counts"] == counts


def test_a_data_fault_defeats_what_no_skip_does(fault):
    body = "movs r0, #1; movs r0, #1; adds r0, #0xa5"
    assert fault(*snippet(body))[0] == 0
    assert fault(*snippet(body), "--kind", "zero")[0] == 1


def test_a_sample_says_so(fault, elf):
    own = "--elf", elf, "--call", "slow", "--arg", 99, "--must-not-return", 0
    assert "sampled" in fault(*own)[1]
    assert "one at each" in fault(*own, "--exhaustive")[1]


def test_goals_on_outputs(fault, elf):
    own = "--elf", elf, "--call", "mask", "--input", "key=" + "11" * 16
    status, out, _ = fault(*own, "--must-not-change", "out")
    assert (status, "own.c:8" in out) == (1, True)
    assert fault(*own, "--must-not-equal", "out:1=11")[0] == 1
    assert fault(*own, "--must-not-equal", "out=" + "11" * 16, "--exhaustive")[0] == 0
    result = pqlab.fault(
        elf=elf,
        call="mask",
        inputs={"key": bytes(range(1, 17))},
        outputs="out",
        goal=lambda _value, outputs: outputs["out"][7] == 8,
        exhaustive=True,
    )
    assert [each.place.instruction[:3] for each in result.dangerous] == ["eor"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--must-not-return 0", "meets the goal without any fault"),
        ("--must-not-return 1 --window 900:", "no instruction to strike"),
        ("--must-not-return 1 --function mask", "no instruction to strike"),
    ],
)
def test_what_could_not_have_failed_is_no_pass(fault, elf, arguments, cause):
    status, _, err = fault("--elf", elf, "--call", "check", *arguments.split())
    assert (status, cause in err) == (3, True), err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "name an operation"),
        ("ml-kem-768.decap", "did you mean 'ml-kem-768.decaps'"),
        ("sntrup761.decaps", "no goal"),
        ("ml-dsa-44.sign --unmasked", "only the masked"),
        ("saber.decaps --kind stall", "skip, flip or zero"),
        ("saber.decaps --window 9:3", "is empty"),
        ("saber.decaps --replay 12", "CASE:N"),
        ("saber.decaps --must-not-return 0", "is for your own code"),
        ("OWN", "there is no goal"),
        ("OWN --must-not-return yes", "no number"),
        ("OWN --must-not-equal out=00", "has 16 bytes"),
        ("OWN --must-not-equal out", "SYM=HEX"),
        ("OWN --must-not-return 1 --detected 0", "without any fault"),
        ("OWN --must-not-return 1 --stage hash", "is for the library"),
        ("OWN --must-not-return 1 --function chek", "did you mean 'check'"),
        ("OWN --must-not-return 1 --case u", "no case"),
        ("OWN --must-not-return 1 --budget 2", "--budget"),
        ("OWN --must-not-return 1 --replay call:999", "no fault can strike"),
    ],
)
def test_bad_input(fault, elf, arguments, cause):
    status, _, err = fault(*arguments.replace("OWN", f"--elf {elf} --call check").split())
    assert (status, cause in err) == (2, True), err


def test_an_interrupted_campaign_resumes(elf, tmp_path):
    whole, seen = slow(elf), []

    def interrupt(done, _total, _dangerous):
        if done:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        slow(elf, out=tmp_path, progress=interrupt)
    assert not (tmp_path / "result.json").exists()
    resumed = slow(elf, out=tmp_path, jobs=2, progress=lambda done, *_: seen.append(done))
    assert 0 < seen[0] < seen[-1] == whole.faults
    assert resumed.to_json() | {"command": ""} == whole.to_json() | {"command": ""}
    assert "simulated" in (tmp_path / "report.html").read_text()
    assert json.loads((tmp_path / "result.json").read_text())["faults"] == whole.faults


def test_the_folder_is_guarded(fault, tmp_path):
    out = "--out", tmp_path
    changed = tmp_path / assemble(ONCE).name
    changed.write_bytes(assemble(TWICE).read_bytes())
    assert fault(*snippet(ONCE), *out)[0] == 1
    for cause, other in {"Image": ("--elf", changed), "kind": ("--kind", "flip")}.items():
        status, _, err = fault(*snippet(ONCE), *other, *out)
        assert (status, f"with {cause} =" in err, "--restart" in err) == (2, True, True), err
    assert fault(*snippet(TWICE), *out, "--restart")[0] == 0
    (tmp_path / "report.html").write_text("mine")
    assert fault(*snippet(ONCE), *out, "--restart")[0] == 2
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_cluster_gives_the_same(elf):
    goal = {"goal": lambda value, _outputs: value % 64 == 1}
    options = {"threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, **options) as cluster:
        remote = slow(elf, scheduler=cluster.scheduler_address, **goal)
    local = slow(elf, **goal)
    assert local.dangerous
    assert (remote.findings, remote.cases) == (local.findings, local.cases)
