"""What counts as a leak, on routines whose behaviour is known."""

import numpy as np
import pytest
import zarr
from scipy import stats

import pqlab
from pqlab_analysis.scan import Criteria
from pqlab_capture import draws
from pqlab_capture.campaign.assessment import Assessment
from pqlab_capture.campaign.simulated.function_subject import (
    experiment_of,
    load_program,
    prepare_function,
)
from pqlab_capture.campaign.simulated.keep_traces import simulate_traces
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.schemes.experiment import Inputs
from pqlab_sim.lockstep import ABSENT, Recording
from support.sim.routines import WIDE_CLEAR
from support.sim.snippets import FIRST_LINE, assemble

MIX = "ldm r0, {r2, r3}; mul r2, r3; str r2, [r1]; movs r3, #5; ldrb r2, [r0, #1]; adds r2, r3"
BRANCHING = "ldr r2, [r1]; cmp r2, #0; bmi 1f; ldr r3, [r0]; 1: ldr r2, [r0, #4]"

BOTH_SHARES = "; ".join(f"ldr.w r4, [r0, #{at}]; mov.w r4, #0; {WIDE_CLEAR}" for at in (0, 4))
BOTH_SHARES = BOTH_SHARES.replace("#12]", "#128]")


def run(body, **options):
    """`in` is a clear secret and `out` is random, unless the options say otherwise."""
    options = {"secret": "in:8", "random": "out:8", "traces": 2000} | options
    return pqlab.tvla(elf=assemble(body), call="f", arguments=["in", "out", "scratch"], **options)


def run_shared(body, **options):
    """`in` is two shares."""
    return run(body, secret=(), shared="in:8", **options)


def run_decision(body, on_secret, **options):
    """A routine that decides by `out` alone must still read the secret: it reads each share."""
    return run(body, **options) if on_secret else run_shared(f"{BOTH_SHARES}; {body}", **options)


def scipy_t(traces, groups):
    t = np.zeros(traces.shape[1])
    for sample, column in enumerate(traces.T):
        zero, one = (column[(groups == g) & (column != ABSENT)].astype(float) for g in (0, 1))
        if zero.var() + one.var():
            t[sample] = stats.ttest_ind(one, zero, equal_var=False).statistic
        else:
            t[sample] = 1e9 * np.sign(one[0] - zero[0])
    return t


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize("body", [MIX, BRANCHING])
def test_standard_t_values_equal_scipy(tmp_path, body):
    result = run(body, out=tmp_path, seed=4, traces=1501)
    description = pqlab.Description(
        assemble(body), "f(in, out, scratch)", secret="in:8", random="out:8"
    )
    program = load_program(description, 4, 1000)
    subject = prepare_function(program, Inputs(experiment_of(program), 4, None, False), True)
    lockstep = survey(subject, Recording(), 4)
    traces, groups = simulate_traces(lockstep, subject.feed, 4, range(1501))
    t = np.load(tmp_path / "t.npy")
    np.testing.assert_allclose(t, scipy_t(traces, groups), rtol=0, atol=1e-9)
    assert result.verdict.max_abs_t == abs(t[result.verdict.peak_index]) == np.abs(t).max() > 50
    assert result.class_traces == (np.sum(groups == 0), np.sum(groups == 1))


def test_stored_power_traces_give_the_reported_t_values(tmp_path):
    options = {"out": tmp_path, "model": "power", "noise": 4, "store": True, "stage": "absorb"}
    for count in (333, 700):
        pqlab.tvla("keccak.sha3-512", masks=False, traces=count, **options)
        stored = zarr.open_group(tmp_path / "campaign.zarr", mode="r")
        traces, groups = stored["traces"][:].astype(float), stored["groups"][:]
        assert len(traces) == count
        expected = stats.ttest_ind(traces[groups == 1], traces[groups == 0], equal_var=False)
        np.testing.assert_allclose(
            np.load(tmp_path / "t.npy"), expected.statistic, rtol=0, atol=1e-9
        )
    assert stored.attrs["settings"]["seed"] == 0
    assert stored.attrs["settings"]["firmware_identity"] == pqlab.connect().device.identity


def test_classes_are_fair_coin_tosses_split_evenly():
    tosses = draws.classes(9, range(100_000))
    assert stats.binomtest(int(tosses.sum()), len(tosses)).pvalue > 1e-4
    assert stats.binomtest(int(np.sum(tosses[1:] != tosses[:-1])), len(tosses) - 1).pvalue > 1e-4
    assert np.array_equal(draws.classes(9, range(300, 777)), tosses[300:777])
    sizes = draws.group_sizes(9, 777)
    assert sizes[1] + sizes[3] == tosses[:777].sum() == 777 - sizes[0] - sizes[2]
    assert {sizes[0] - sizes[2], sizes[1] - sizes[3]} <= {0, 1}


# Each routine decides something by the word at {p}.
DECISIONS = {
    "path": "ldr r2, [{p}]; cmp r2, #0\nbmi 1f\nnop; 1:",
    "address": "ldrb r3, [{p}]; and r3, #28\nldr r3, [r2, r3]",
    "latency": "ldrb r2, [{p}]; movs r3, #1\nudiv r2, r2, r3",
}


@pytest.mark.parametrize("model", ["standard", "power"])
@pytest.mark.parametrize("kind", DECISIONS)
def test_a_decision_leaks_only_if_it_depends_on_the_class(kind, model):
    for pointer, leak in (("r0", True), ("r1", False)):
        result = run_decision(DECISIONS[kind].format(p=pointer), leak, model=model)
        found = [d for d in result.divergences if d.kind == kind]
        assert [(d.place.line - FIRST_LINE, d.leak) for d in found] == [(1, leak)]
        assert result.leak == leak
        assert (kind in {row.term for row in result.leaks}) == leak


def test_a_secret_length_leaks_and_a_random_one_does_not():
    loop = "ldrb r2, [{p}]; lsrs r2, #5; 1: subs r2, #1; bpl 1b"
    assert "length" in {leak.term for leak in run(loop.format(p="r0")).leaks}
    result = run_decision(loop.format(p="r1"), False)
    assert not result.leak
    assert any("Traces take from" in warning for warning in result.warnings)


def test_a_leak_behind_a_random_delay_is_still_found():
    result = run("ldrb r2, [r1]; lsrs r2, #5; 1: subs r2, #1; bpl 1b\nldr r3, [r0]")
    assert {leak.place.line - FIRST_LINE for leak in result.leaks} == {1}


def test_code_that_few_traces_reach_is_not_covered_and_rules_out_a_pass():
    body = "ldrb r2, [r1]; cmp r2, #16; bhs 1f; .rept 50; adds r2, r2; .endr; 1:"
    with pytest.raises(pqlab.InconclusiveError, match=r"Too few traces.*--traces") as stopped:
        run_decision(body, False, traces=300)
    few, many = stopped.value.result, run_decision(body, False, traces=4000)
    assert few.cycles == many.cycles == many.cycles_covered > 50
    assert few.cycles_covered < few.cycles - 40
    assert many.passed


# Each turn is the last with a chance of one half.
TURNS = "ldr r2, [r1]; 1: lsrs r2, #1; bcs 1b"


def test_the_last_turns_of_a_loop_rule_out_a_pass_only_if_enough_traces_take_them():
    result = run_decision(TURNS, False)
    assert result.passed
    assert result.cycles_covered < result.cycles
    with pytest.raises(pqlab.InconclusiveError, match=r"beyond the pilot.*--scouts 20000"):
        run_decision(TURNS, False, traces=20_000, scouts=8)


RECOMBINE = "ldr r2, [r0]; ldr r3, [r0, #4]; eors r2, r3"
RARELY = BOTH_SHARES + "; ldrh r2, [r1]; cmp r2, #{odds}; bhs 1f\n" + RECOMBINE + "\n1:"


def test_scouts_find_a_leak_on_a_rare_path():
    result = run_shared(RARELY.format(odds=128), traces=60_000)
    assert {leak.place.line - FIRST_LINE for leak in result.leaks} == {1}


@pytest.mark.parametrize(("scouts", "cause"), [(None, "Too few traces"), (2, "no pilot")])
def test_a_leak_on_a_path_too_rare_to_test_is_no_pass(scouts, cause):
    with pytest.raises(pqlab.InconclusiveError, match=rf"{cause}.*more --traces"):
        run_shared(RARELY.format(odds=128), traces=10_000, scouts=scouts)


@pytest.mark.parametrize("model", ["standard", "power"])
def test_code_that_no_pilot_reached_rules_out_a_pass(model):
    body = RARELY.format(odds=128).replace(RECOMBINE, "nop; adds r2, r2")
    with pytest.raises(pqlab.InconclusiveError, match=rf"f \(.*S:{FIRST_LINE + 1},.*--scouts"):
        run_shared(body, traces=60_000, model=model, scouts=2)
    assert run_shared(body, traces=60_000, model=model).passed


def test_a_length_with_one_mean_and_two_distributions_leaks():
    """One branch on each share: equal shares give the two outer lengths, unequal the middle."""
    branch = "ldr r2, [r0, #{}]; lsls r2, #31; bmi 1f; nop; nop; nop; 1: movs r2, #0; ldr r3, [r1]"
    body = f"{branch.format(0)}; cmp r2, r2; {branch.format(4)}"
    result = run_shared(body, model="standard")  # the shares also meet in the shifter
    assert {leak.term for leak in result.leaks} == {"length"}


def test_a_secret_that_is_never_read_is_refused():
    with pytest.raises(pqlab.InputError, match=r"never reads 'in'.*--arg"):
        run("ldr r2, [r1]")
    assert any("never reads share 1" in w for w in run_shared("ldr r2, [r0]", masks=False).warnings)
    assert not run_shared("ldm r0, {r2, r3}").warnings


def test_a_class_of_one_trace_gives_no_verdict():
    with pytest.raises(pqlab.InconclusiveError, match="smaller class"):
        run_shared("ldr r2, [r0]", traces=7)


def test_the_threshold_and_alpha_override_the_level():
    default = run(MIX)
    assert default.leak
    assert run(MIX, threshold=default.verdict.max_abs_t - 1).leak
    with pytest.raises(pqlab.InconclusiveError, match="a lower --threshold"):
        run(MIX, threshold=default.verdict.max_abs_t + 1)
    assert run(MIX, alpha=1e-20).verdict.threshold > default.verdict.threshold


class TestClassicHitAlone:
    """At this alpha the Sidak level is far above the 4.5 of the classic test."""

    WEAK = "ldrb r2, [r0]"

    def test_counts_if_it_recurs(self, tmp_path):
        result = run(self.WEAK, model="power", noise=65, alpha=1e-100, out=tmp_path)
        assert not result.verdict.leak
        assert result.verdict.classic_hits == 1
        assert result.classic_recurred is True
        assert result.leak
        assert [leak.place.instruction for leak in result.leaks] == [self.WEAK]
        again = zarr.open_group(tmp_path / "confirmation.zarr", mode="r")
        assert again.attrs["settings"]["seed"] != 0

    def test_recurs_without_a_second_classic_hit(self, monkeypatch):
        scanned = []
        add_recurring = Assessment.add_recurring

        def noting(first, again):
            scanned.append(Assessment(again, Criteria(1e-100)).verdict)
            return add_recurring(first, again)

        monkeypatch.setattr(Assessment, "add_recurring", noting)
        result = run(self.WEAK, model="power", noise=140, alpha=1e-100, seed=6)
        assert [verdict.classic_hits for verdict in scanned] == [0]
        assert result.leak and result.classic_recurred and not result.verdict.leak

    def test_is_not_dismissed_by_a_campaign_that_leaks_elsewhere(self, monkeypatch):
        monkeypatch.setattr(Assessment, "add_recurring", lambda *_: False)
        with pytest.raises(pqlab.InconclusiveError) as stopped:  # |t| is 11.8, and then 13.7
            run(self.WEAK, model="power", noise=80, alpha=1e-33, seed=3)
        assert any("unconfirmed" in defect for defect in stopped.value.result.defects)

    def test_does_not_count_if_it_is_gone(self, monkeypatch):
        draw = Inputs.draw
        confirmation = draws.derive_seed(0, "confirmation")
        monkeypatch.setattr(
            Inputs,
            "draw",
            lambda self, seed, group, ranks: draw(
                self, seed, group | (seed == confirmation), ranks
            ),
        )
        with pytest.raises(pqlab.InconclusiveError) as stopped:  # the control is as weak
            run(self.WEAK, model="power", noise=65, alpha=1e-100)
        result = stopped.value.result
        assert result.verdict.classic_hits == 1
        assert result.classic_recurred is False
        assert not result.leak
