"""A Husky's sample of jitter and a count that was not cleared are no faults of the code."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

from doubles import Bench, Faults
from pqlab import TargetError, analyze
from pqlab.leakage import InconclusiveError
from pqlab_capture.hardware.scope import Scope
from support.campaigns.measured import FIXED, measure, run_command, secret_of, stored

CHECK = ("check", "--target", "chipwhisperer", "--json", "--samples-per-cycle", 1)


def failed_checks(capsys):
    checks = run_command(capsys, *CHECK)[1]["checks"]
    return [check["name"] for check in checks if check["status"] == "failed"]


@pytest.mark.parametrize("per_cycle", [1, 2])
def test_a_huskys_jitter_keeps_the_verdict(tmp_path, per_cycle):
    with Bench("husky"):
        result = measure(tmp_path, 30, samples_per_cycle=per_cycle)
    lengths = stored(tmp_path)["trigger_samples"][:]
    assert set(lengths.ravel() - result.cycles * per_cycle) == {-1, 0, 1}
    assert result.passed and not result.warnings and not result.divergences
    assert analyze(tmp_path).passed


def test_two_samples_are_not_jitter(tmp_path, monkeypatch):
    length, dice = Scope.trigger_samples, random.Random(0)

    def unsteady(*_):
        monkeypatch.setattr(Scope, "trigger_samples", lambda s: length(s) + dice.choice([0, 2]))

    with (
        Bench("husky", faults=Faults(late_edge=0.0)),
        pytest.raises(InconclusiveError, match="a trigger of another length"),
    ):
        measure(tmp_path, 30, samples_per_cycle=1, progress=unsteady)


def test_jitter_does_not_hide_a_cycle_by_which_the_classes_differ(tmp_path, monkeypatch):
    length = Scope.trigger_samples

    def longer_if_fixed(scope):
        return length(scope) + (secret_of(SimpleNamespace(inputs=bench.board.run.inputs)) == FIXED)

    def begin(*_):
        monkeypatch.setattr(Scope, "trigger_samples", longer_if_fixed)

    # Only rising edges are late, so that every length stays within a sample of the usual one.
    with Bench("husky", faults=Faults(late_edge=range(0, 10**4, 10))) as bench:
        result = measure(tmp_path, 60, samples_per_cycle=1, window=(0, 1), progress=begin)
    assert "0 in class 0, 0 in class 1" in result.setup["Trigger length"]
    assert result.leak and [leak.term for leak in result.leaks] == ["length"]


def test_the_check_allows_a_husky_one_sample_and_no_more(capsys):
    with Bench("husky") as bench:
        assert failed_checks(capsys) == []
        assert bench.dice.struck["late_edge"] > 30
        bench.faults.jitter = 8
        assert failed_checks(capsys) in (["gain"], ["alignment"])


@pytest.mark.slow
def test_the_check_allows_a_lite_no_jitter(capsys, monkeypatch):
    length, dice = Scope.trigger_samples, random.Random(0)
    monkeypatch.setattr(Scope, "trigger_samples", lambda s: length(s) + dice.randrange(2))
    with Bench():
        assert failed_checks(capsys) == ["trigger"]


def test_an_accumulated_count_is_retried(tmp_path):
    with Bench(faults=Faults(accumulated_count={1, 2, 25, 28, 29})) as bench:
        result = measure(tmp_path, 30)
        assert result.passed and result.setup["Retries"] == "accumulated trigger count: 3"
        assert np.ptp(stored(tmp_path)["trigger_samples"][:]) == 0
        bench.faults.accumulated_count = 1.0
        with pytest.raises(TargetError, match="added the trigger's length to the last one"):
            measure(tmp_path, 31)


def test_code_that_really_takes_twice_as_long_is_kept(tmp_path, monkeypatch):
    length = Scope.trigger_samples

    def doubled_if_fixed(scope):
        fixed = secret_of(SimpleNamespace(inputs=bench.board.run.inputs)) == FIXED
        return length(scope) * (1 + fixed)

    def begin(*_):
        monkeypatch.setattr(Scope, "trigger_samples", doubled_if_fixed)

    with Bench() as bench:
        result = measure(tmp_path, 30, window=(0, 1), progress=begin)
    assert result.leak and "length" in [leak.term for leak in result.leaks]
