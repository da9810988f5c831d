"""`tvla --chip` on the simulator, and the reader of profiles."""

import json

import pytest

import pqlab
from pqlab_analysis.chip.profile import read_chip
from pqlab_analysis.summary import estimate, to_json, traces_needed
from pqlab_capture.campaign.calibration.chips import chip_power, load_chip
from support.campaigns.calibration import WEIGHTS, own_code, profile, write_profile

MEETING = """ldr r2, [r0]; ldr r3, [r1]; ldr r3, [r0, #32]; adds r12, r2, #1
adds r12, r3, #1"""


def campaign(chip, traces, **options):
    return pqlab.tvla(**own_code(MEETING), shared="in", chip=chip, traces=traces, jobs=1, **options)


def test_the_estimate_is_the_traces_that_the_leak_needs(tmp_path):
    """The latch flips 0 bits against 16, so t is 16 sqrt(N / 4) over the noise."""
    chip = write_profile(tmp_path / "chip.json", {"latch-a": (0, 1)}, (900, 100))
    result = campaign(chip, 100_000, out=tmp_path / "out")
    (leak,) = result.leaks
    assert leak.place.instruction == "adds.w ip, r3, #1"
    needed = traces_needed(result, leak)
    assert needed == pytest.approx(4 * (100 / 16 * (result.verdict.threshold + 1.28)) ** 2, rel=0.2)
    assert to_json(result)["leaks"][0]["traces_needed"] == needed
    assert f"about {needed:,} traces" in (tmp_path / "out/report.html").read_text()
    assert campaign(chip, 2 * needed, seed=1).leak
    with pytest.raises(pqlab.InconclusiveError):  # too few even for the control
        campaign(chip, needed // 8, seed=1)


def test_control_a_chip_without_that_term_passes(tmp_path):
    result = campaign(write_profile(tmp_path / "chip.json", {"weight-a": (1,)}, (5,)), 5000)
    assert result.passed and "needs more than about 5,000 traces" in estimate(result)


def test_a_term_that_was_not_measured_leaks_like_the_strongest(tmp_path):
    (path := tmp_path / "chip.json").write_text(json.dumps(profile({"weight-a": (1,)}, (5,))))
    assert chip_power(load_chip(path), "").weights["latch-a"] == (1,)
    result = campaign(path, 5000)
    assert result.leak and "no weights for weight-b" in " ".join(result.warnings)


def test_stored_traces_have_each_phase_and_belong_to_their_chip(tmp_path):
    chip, out = write_profile(tmp_path / "chip.json"), tmp_path / "out"
    run = {"unmasked": True, "window": (0, 300), "traces": 300, "store": True, "jobs": 1}
    result = pqlab.tvla("keccak.f1600", chip=chip, out=out, **run)
    traces = pqlab.open_traces(out)
    assert traces.shape[1] == 2 * result.cycles_covered == traces.origin.stages[-1].end
    found = pqlab.calibrate(out).chip
    ratio = found.terms["latch-a"].weights[0] / found.noise[0]
    assert ratio == pytest.approx(WEIGHTS["latch-a"][0] / 4, rel=0.1)
    with pytest.raises(pqlab.InputError, match="holds a campaign with chip ="):
        pqlab.tvla("keccak.f1600", chip=write_profile(chip, noise=(4, 7)), out=out, **run)


def test_no_weight_is_fitted_to_masks_that_the_chip_drew(tmp_path):
    run = {"stage": "permute", "window": (0, 400), "traces": 200, "store": True, "jobs": 1}
    pqlab.tvla("keccak.sha3-512", model="power", out=tmp_path, **run)
    with pytest.raises(pqlab.InputError, match="random words that the chip drew"):
        pqlab.calibrate(tmp_path)


def test_a_leak_behind_the_chips_own_masks_gets_its_line(tmp_path):
    """The shares are refreshed with a word that the second simulation cannot know."""
    body = f""".rept 100; nop; .endr; ldr r12, =0x50060808; ldr r12, [r12]
        ldr r2, [r0]; eors r2, r12; str r2, [r0]; mov r2, #0; ldr r2, [r1]; str r1, [r1, #4]
        eors r2, r1, r1; ldr r2, [r0, #32]; eors r2, r12; str r2, [r0, #32]
        mov r2, #0; str r2, [r1]; .rept 20; nop; .endr
        {MEETING}; .rept 5; nop; .endr"""
    code = pqlab.Description(own_code(body)["elf"], "f(in, out)", rng=True, shared="in")
    chip, out = write_profile(tmp_path / "chip.json", {"latch-a": (1,)}, (2,)), tmp_path / "out"
    leaks = pqlab.tvla(description=code, chip=chip, traces=400, store=True, out=out).leaks
    (planted,) = leaks
    result = pqlab.calibrate(out, description=code, chip=chip, out=tmp_path / "lines")
    (leak,) = result.leaks
    assert "Too few cycles depend on the inputs alone" in result.warnings[0]
    assert (leak.place, leak.term) == (planted.place, "latch-a")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_profile_opens_as_an_editor_saves_it(tmp_path, encoding):
    text = json.dumps(profile(), indent=1).replace("\n", "\r\n")
    (tmp_path / "chip.json").write_bytes(text.encode(encoding))
    assert {n: t.weights for n, t in read_chip(tmp_path).terms.items()} == WEIGHTS


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 2', "its version is 2"),
        ("pqlab-chip", "pqlab-matrix", "`format` is not"),
        ("[3.0, 1.0]", "[3.0]", "has 1 numbers, but the noise has 2"),
        ("[3.0, 1.0]", "[NaN, 1.0]", "finite numbers"),
        ("[3.0, 1.0]", '["3", 1.0]', "finite numbers"),
        ("[4.0, 6.0]", "[4.0, -6.0]", "negative"),
        ('"delay": 0', '"delay": 5', "from -4 to 4"),
        ('"delay"', '"dealy"', "and no more"),
        ("data-bus", "latch-a", "stands twice"),
        ("data-bus", "databus", "did you mean 'data-bus'"),
        ("}}", "}", "line 1 column"),
    ],
)
def test_a_damaged_profile_is_refused(tmp_path, old, new, cause):
    (tmp_path / "chip.json").write_text(json.dumps(profile()).replace(old, new))
    with pytest.raises(pqlab.InputError, match=cause):
        load_chip(tmp_path)
