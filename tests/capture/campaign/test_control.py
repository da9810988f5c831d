"""A pass needs cycles that handle every share, and traces in which a control leaks."""

import json
from unittest.mock import Mock

import pytest

import pqlab
from pqlab import cli
from pqlab_capture.campaign.simulated import control
from support.sim.routines import WIDE_CLEAR
from support.sim.snippets import assemble


def read(*offsets):
    """Loads these words of `in`, with nothing of one left when the next comes."""
    return "; ".join(f"ldr.w r4, [r0, #{at}]; mov.w r4, #0; {WIDE_CLEAR}" for at in offsets)


SOUND = read(0, 4)
LEAKY = "ldr r2, [r0]; ldr r3, [r0, #4]"
WAIT = "movs r2, #50; 1: subs r2, #1; bne 1b"


def outcome(*experiment, **options):
    try:
        return pqlab.tvla(*experiment, **{"traces": 400, "jobs": 1, "scouts": 64} | options)
    except pqlab.InconclusiveError as error:
        return error.result


def own(body, **options):
    options = {"shared": "in:8", "arguments": ["in", "out", "scratch"]} | options
    return outcome(elf=assemble(body), call="f", **options)


def defect(result):
    assert result.inconclusive
    return result.defects[0]


@pytest.mark.parametrize("model", ["strict", "standard", "pairing", "power"])
def test_a_pass_says_what_its_control_showed(model):
    result = own(SOUND, model=model)
    assert result.passed
    assert result.setup["Seen in the traces"] == "both shares of 'in'"
    assert result.setup["Control"] == "leaks within 200 traces, with unmasked inputs"


@pytest.mark.parametrize(
    ("body", "options", "missed"),
    [
        (read(0), {}, "share 1 of 'in'"),
        (read(4), {}, "share 0 of 'in'"),
        (read(4), {"masks": False}, "share 0 of 'in'"),
        (read(0), {"identical": True}, "share 1 of 'in'"),
        (read(0), {"model": "power", "noise": 3}, "share 1 of 'in'"),
        (SOUND, {"shared": ["in:8", "scratch:8"]}, "'scratch'"),
        ("ldr r2, [r1]", {"random": "out:4", "window": (0, 1000)}, "'in'"),
        (f"{WAIT}; {LEAKY}", {"window": (0, 100)}, "'in'"),
        (f"{WAIT}; {LEAKY}", {"window": (0, 100), "shared": (), "secret": "in:8"}, "'in'"),
        (f"{read(0)}; {WAIT}; {read(4)}", {"window": (0, 100)}, "share 1 of 'in'"),
        (f"{read(0)}; {WAIT}; {read(4)}", {"window": (100, 900)}, "share 0 of 'in'"),
    ],
    ids=range(11),
)
def test_cycles_that_miss_a_share_give_no_verdict(body, options, missed):
    assert f"never handle {missed}, so" in defect(own(body, **options))


def test_stored_traces_pass_only_if_their_campaign_did(tmp_path, monkeypatch):
    stored = {"model": "power", "noise": 1, "store": True}
    assert own(SOUND, out=tmp_path / "sound", **stored).passed
    assert pqlab.analyze(tmp_path / "sound").passed
    for part in ({"samples": (0, 3)}, {"trace_range": (0, 100)}):
        with pytest.raises(pqlab.InconclusiveError, match="Only the whole campaign"):
            pqlab.analyze(tmp_path / "sound", **part)
    assert own(read(0), out=tmp_path / "half", **stored).inconclusive
    with pytest.raises(pqlab.InconclusiveError, match="never handle share 1"):
        pqlab.analyze(tmp_path / "half")

    monkeypatch.setattr(control.Control, "run", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        own(SOUND, out=tmp_path / "cut", **stored)
    with pytest.raises(pqlab.InconclusiveError, match="Let it finish"):
        pqlab.analyze(tmp_path / "cut")


def test_what_is_computed_from_the_shares_stands_for_them():
    move = "ldr.w r4, [r0, #{0}]; eor.w r4, r4, #5; str.w r4, [r2, #{0}]; mov.w r4, #0; "
    first = "; ".join(move.format(at) + WIDE_CLEAR for at in (0, 4))
    body = f"{first}; mov r0, r2; {WAIT}; {SOUND}"
    assert own(body, window=(100, 900)).passed
    assert own(f"{body}; {LEAKY}", window=(100, 900)).leak


def test_a_share_of_one_bit_is_seen_under_any_seed():
    body = "; ".join(f"ldr.w r4, [r0, #{at}]; and.w r4, r4, #1; {WIDE_CLEAR}" for at in (0, 4))
    body = body.replace("r4", "r5", 3) + f"; {WAIT}; tst r5, #1; {WIDE_CLEAR}; tst r4, #1"
    for seed in range(4):
        result = own(body, window=(100, 900), seed=seed, identical=True, model="standard")
        assert result.passed


def test_too_few_traces_for_a_control_give_no_verdict():
    for seed in range(12):
        assert not own(LEAKY, traces=10, seed=seed).passed
    assert any("Even without masks" in each for each in own(SOUND, traces=100).defects)
    assert own(SOUND, traces=200).passed


def test_noise_asks_for_more_traces_and_an_extension_is_judged_anew(tmp_path):
    options = {"model": "power", "noise": 200}
    assert "less --noise" in defect(own(LEAKY, **options))
    assert own(LEAKY, traces=20_000, **options).leak
    assert "less --noise" in defect(own(SOUND, out=tmp_path, **options))
    assert own(SOUND, out=tmp_path, traces=20_000, **options).passed
    stored = json.loads((tmp_path / "result.json").read_text())
    assert stored["setup"]["Control"].endswith("traces, with no masks")
    assert stored["setup"]["Control"] in (tmp_path / "report.html").read_text()
    assert [path.name for path in tmp_path.glob("*.zarr")] == ["campaign.zarr"]


def test_a_fixed_value_that_hides_the_secret_gives_no_verdict():
    """A word of weight 16 looks like a random one."""
    options = {"fixed": b"\xff\xff\0\0", "model": "standard"}
    assert "another --fixed" in defect(own(LEAKY, **options))
    clear = own("ldr r4, [r0]", shared=(), secret="in:4", **options)
    assert "has no masks, yet" in defect(clear)


def test_a_control_that_cannot_run_gives_no_verdict():
    masked = "ldr r3, [r1]; 2: cmp r3, #0; beq 2b; ldr r4, [r0]; eors r4, r3; movs r3, #0"
    body = f"{masked}; {WIDE_CLEAR}; {WAIT}; str r4, [r1, #8]"
    options = {"shared": (), "secret": "in:4", "random": "out:4", "window": (100, 900)}
    assert "did not run" in defect(own(body, max_cycles=1000, **options))
    assert own(body.replace("beq 2b", "nop"), **options).passed


def test_identical_classes_have_a_control_whose_classes_differ():
    result = own("ldr r2, [r0]", shared=(), secret="in:4", identical=True)
    assert result.passed
    assert result.setup["Control"].endswith("and classes that differ")
    noisy = own(LEAKY, identical=True, masks=False, model="power", noise=200)
    assert "Even without masks" in defect(noisy)


def test_an_excerpt_of_a_long_trace_changes_no_verdict(monkeypatch):
    monkeypatch.setattr(control, "_EXCERPT_CYCLES", 20)
    assert own(f"{WAIT}; {SOUND}").passed
    assert own(f"{SOUND}; {WAIT}").passed
    assert "share 1" in defect(own(f"{read(0)}; {WAIT}"))
    assert own(f"{read(0)}; {WAIT}; {read(4)}").passed
    end = own(f"{WAIT}; {read(0)}").cycles - 4
    assert "share 1" in defect(own(f"{WAIT}; {SOUND}", window=(0, end)))


@pytest.mark.parametrize(
    "words",
    [
        "ml-kem-768.decaps --unmasked --window 0:50",
        "keccak.sha3-512 --masks off --window 0:2000",
        "saber.inner-product --stage ntt-secret:0",
    ],
)
def test_an_experiment_needs_cycles_with_its_secret(capsys, words):
    assert cli.run(["tvla", *words.split(), "--traces", "400", "-j", "1", "--scouts", "2"]) == 3
    assert "never handle" in capsys.readouterr().err


def test_a_stage_after_a_refresh_has_the_firmware_with_masks_off_as_its_control():
    result = outcome("keccak.f1600", window=(10_000, 11_000))
    assert result.passed
    assert result.setup["Control"] == "leaks within 200 traces, with no masks"


def test_traces_in_which_nothing_varies_give_no_verdict():
    options = {"unmasked": True, "identical": True, "stage": "base-mul"}
    assert "Every t is 0" in defect(outcome("lightsaber.decaps.oracle", **options))
