"""`calibrate` on a user's files and code: what it recovers, what it lists and what it refuses."""

import json
import shlex

import numpy as np
import pytest

import pqlab
from pqlab import cli
from pqlab_analysis.chip.profile import read_chip
from pqlab_capture.campaign.calibration import locate
from support.campaigns.calibration import (
    BODY,
    LEAD,
    NOISE,
    STALL_EVERY,
    WEIGHTS,
    chip_traces,
    own_code,
    random_inputs,
    write_profile,
)
from support.sim.snippets import FIRST_LINE

INPUTS = random_inputs()


@pytest.fixture(scope="module")
def traces():
    return chip_traces(INPUTS)


@pytest.fixture
def calibrate(tmp_path):
    def run(traces, rows=INPUTS, body=BODY, **options):
        np.save(tmp_path / "traces.npy", traces)
        usual = {"public": "in", "inputs": {"in": rows}, "samples_per_cycle": 2}
        return pqlab.calibrate(tmp_path / "traces.npy", **own_code(body) | usual | options)

    return run


def assert_recovered(chip, scale=1):
    for name, term in chip.terms.items():
        assert np.array(term.weights) / scale == pytest.approx(WEIGHTS.get(name, (0, 0)), abs=0.15)
    assert WEIGHTS.keys() <= chip.terms.keys()


def test_the_command_recovers_weights_noise_and_timing(tmp_path, capsys, traces):
    np.savez(tmp_path / "set.npz", traces=traces / 1000 + 7, plain=INPUTS)
    words = ["calibrate", tmp_path / "set.npz", "--elf", own_code()["elf"], "--call", "f"]
    words += ["--arg", "in", "--public", "in", "--input", "in=plain", "--samples-per-cycle", 2]
    assert cli.run([*map(str, words), "--out", str(tmp_path / "out")]) == 0
    text = capsys.readouterr().out
    assert "latch-a" in text and "No leakage was found that the terms do not explain" in text
    chip = read_chip(tmp_path / "out")
    assert_recovered(chip, 1e-3)
    assert np.array(chip.noise) * 1000 == pytest.approx(NOISE, rel=0.03)
    stored = json.loads((tmp_path / "out/result.json").read_text())
    assert stored["unmeasured"] == ["address-bus"]
    cycles, medians = stored["modelled_cycles"], stored["median_correlation"]
    assert stored["chip_cycles"] == pytest.approx(cycles * (1 + 1 / STALL_EVERY), abs=2)
    assert medians["plain"] + 0.1 < medians["profile"] == pytest.approx(medians["free"], abs=0.03)
    assert "address-bus" in (tmp_path / "out/report.html").read_text()

    (tmp_path / "out/chip.json").write_text("edited")
    assert cli.run(shlex.split(stored["command"])[1:]) == 2
    assert (tmp_path / "out/chip.json").read_text() == "edited"


def test_a_rate_that_is_no_whole_number_and_inputs_as_words(calibrate, traces):
    fast = traces[:, (np.arange(int(traces.shape[1] * 10.3)) / 10.3 + 0.5 / 10.3).astype(int)]
    result = calibrate(fast, INPUTS.view("<i4"), samples_per_cycle=20.6)
    assert result.chip.phases == 8 and abs(result.aligned[0] - LEAD) <= 1
    assert result.chip.terms["latch-a"].weights[1::4] == pytest.approx(WEIGHTS["latch-a"], abs=0.15)


def test_control_shuffled_inputs_are_refused(calibrate, traces, tmp_path):
    with pytest.raises(pqlab.InputError, match="do not follow the simulation at all"):
        calibrate(traces, np.roll(INPUTS, 1, axis=0), out=tmp_path / "out")
    assert not (tmp_path / "out/chip.json").exists()


def test_control_an_elf_that_only_starts_alike_is_refused(calibrate, traces):
    lines = BODY.splitlines()
    other = "\n".join(
        [
            *lines[:10],
            *(line.replace("ror", "lsl").replace("r0, #", "r0, #4 ^ ") for line in lines[10:]),
        ]
    )
    with pytest.raises(pqlab.InputError, match="only in places"):
        calibrate(traces, body=other)


def test_leakage_of_no_term_is_listed_with_its_line(calibrate, traces):
    cycle = 100
    stray = traces.copy()
    stray[:, 2 * (LEAD + cycle + cycle // STALL_EVERY)] += 3 * np.unpackbits(INPUTS[:, [9]], 1).sum(
        1
    )
    result = calibrate(stray)
    (residue,) = result.residues
    assert residue.resembles == "the weight of in[9]"
    assert residue.cycle == LEAD + cycle + cycle // STALL_EVERY
    rounds = (residue.place.line - FIRST_LINE) // 2
    assert rounds == cycle * 16 // result.extent[0]
    assert_recovered(result.chip)


@pytest.mark.parametrize("stretch", [4000, 200])
def test_a_leak_gets_its_line_and_term(calibrate, monkeypatch, tmp_path, stretch):
    """The last line makes two shares meet in one latch. Each by itself tells nothing."""
    monkeypatch.setattr(locate, "STRETCH", stretch)
    body = f"""ldr r2, [r0]; str r2, [r1]; ldr r3, [r0, #8]; str r3, [r1, #4]
        ldr r3, [r0, #4]; str r3, [r1, #8]\n{BODY}\n{BODY}
        ldr r2, [r1]; ldr r3, [r1, #4]; ldr r3, [r1, #8]; adds r12, r2, #1
        adds r12, r3, #1"""
    inputs, groups = INPUTS.copy(), np.arange(len(INPUTS)) % 2
    inputs[groups == 0, 4:8] = inputs[groups == 0, :4]
    chip = write_profile(tmp_path / "chip.json")
    result = calibrate(5 * chip_traces(inputs, body), inputs, body, groups=groups, chip=chip)
    last = max(result.leaks, key=lambda leak: leak.cycle)
    assert (last.place.line, last.term) == (FIRST_LINE + body.count("\n"), "latch-a")
    assert last.cycle // 2 > 200 and not result.warnings


def test_only_the_cycles_before_a_branch_on_data_are_used(calibrate):
    body = f"{BODY}\ncmp r2, #0; bmi 1f; nop; nop; nop; 1:\n{BODY}"
    result = calibrate(chip_traces(INPUTS, body).clip(-500), body=body)
    assert "different branches in f" in result.warnings[0]
    assert_recovered(result.chip)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"samples_per_cycle": None}, "add --samples-per-cycle"),
        ({"samples_per_cycle": float("nan")}, "at least 1"),
        ({"samples": (0, 20)}, "cover 10 cycles"),
        ({"first_cycle": 5000}, "has ended by cycle 5,000"),
        ({"fit": 590}, "--fit must be from 150 to 550"),
        ({"inputs": None}, "add --input in=FIELD"),
        ({"inputs": {"key": INPUTS}}, "'key' is no input"),
        ({"inputs": {"in": INPUTS[:, :5]}}, "takes 64 bytes"),
        ({"inputs": {"in": INPUTS[:, :32]}}, "takes 64 bytes, but a row .* has only 32"),
        ({"inputs": {"in": INPUTS[:500]}}, "500 rows"),
        ({"inputs": {"in": INPUTS + 0.5}}, "no whole numbers of 8 bits"),
        ({"inputs": {"in": INPUTS[0]}}, "differs between the traces"),
        ({"public": (), "inputs": None}, "name the arrays"),
        ({"elf": None}, "needs both --elf and --call"),
        ({"target": "chipwhisperer"}, "is for a capture"),
    ],
)
def test_bad_input_is_refused_with_its_cause(calibrate, traces, options, cause):
    with pytest.raises(pqlab.InputError, match=cause):
        calibrate(traces, **options)


def test_few_traces_and_gaps_are_refused(calibrate, traces):
    with pytest.raises(pqlab.InputError, match="needs at least 200"):
        calibrate(traces[:199], INPUTS[:199])
    with pytest.raises(pqlab.InputError, match="trace 7 of"):
        calibrate(np.where(np.arange(len(traces))[:, None] == 7, np.nan, traces))


def test_a_term_that_always_equals_another_is_not_measured_as_zero(tmp_path):
    """Every term of `power` weighs 1. Those of these stores always carry the same bits."""
    step = """ldr r3, [r0], #4; ldr r2, [r0], #4; eors r3, r2; str r3, [r1], #4
        movs r3, #0; movs r2, #0; str r3, [sp, #-4]; ldr r3, [sp, #-4]; eors r3, r2; eors r2, r3"""
    body = "\n".join([step] * 8)
    code = own_code(body) | {"secret": "in"}
    pqlab.tvla(**code, model="power", noise=1, traces=400, seed=1, store=True, out=tmp_path)
    terms = pqlab.calibrate(tmp_path, **code).chip.terms
    assert terms["latch-a"].peak == pytest.approx(1, abs=0.1)
    assert all(terms[name].peak > 0.4 for name in ("weight-c", "latch-c") if name in terms)
