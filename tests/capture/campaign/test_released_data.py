"""Campaigns and a matrix that the release 21489e1 stored, under version 1 of the leakage models.

released/README.md has the commands that wrote them.
"""

import csv
import json
import shutil
from pathlib import Path

import pytest

import pqlab
from pqlab.cli import run
from pqlab_capture.firmware import build_firmware

RELEASED = Path(__file__).with_name("released")
PASS = ["tvla", "gadget.and", "--traces", "200", "--out", "pass"]
LEAK = ["tvla", "gadget.and", "--traces", "100", "--masks", "off", "--out", "leak"]
POWER = ["tvla", "gadget.and", "--traces", "200", "--masks", "off", "--model", "power"]
POWER += ["--window", "450:490", "--store", "--out", "power"]
MATRIX = ["matrix", "--short", "--out", "matrix"]
ROWS = ["--only", "gadget.and*"]
STANDARD = ["--model", "standard"]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))


def untouched():
    return contents(Path()) == contents(RELEASED)


@pytest.mark.parametrize(
    ("words", "status", "stored"),
    [
        ([*PASS, *STANDARD], 0, "pass/result.json"),
        ([*LEAK, *STANDARD], 1, "leak/result.json"),
        (POWER, 1, "power/result.json"),
        ([*MATRIX, *ROWS, *STANDARD], 0, "matrix/matrix.json"),
    ],
)
def test_the_stored_result_is_given(capsys, words, status, stored):
    assert run([*words, "--json"]) == status
    out, err = capsys.readouterr()
    assert json.loads(out).items() >= json.loads((RELEASED / stored).read_text()).items()
    assert "from older leakage models" in err
    assert run(words) == status
    assert untouched()


def test_no_firmware_is_run_for_it(monkeypatch):
    """The release's images cannot replay today's scripts."""
    monkeypatch.setattr(
        "pqlab.simulation.prepare_operation", lambda *_, **__: pytest.fail("it ran")
    )
    assert run([*PASS, *STANDARD]) == 0


def test_another_image_is_refused(capsys):
    image = str(build_firmware())
    for words, cause in ((PASS, "firmware_sha256 ="), ([*MATRIX, *ROWS], "the speed image =")):
        assert run([*words, *STANDARD, "--image", image]) == 2
        assert cause in capsys.readouterr().err


def test_python_gets_every_leak():
    result = pqlab.tvla("gadget.and", traces=100, masks=False, model="standard", out="leak")
    with Path("leak/leaks.csv").open() as file:
        table = [(int(row["address"], 16), row["term"]) for row in csv.DictReader(file)]
    assert len(table) > 100
    assert [(leak.place.address, leak.term) for leak in result.leaks] == table


def test_stored_traces_are_analysed_as_they_were():
    stored = json.loads(Path("power/result.json").read_text())
    result = pqlab.analyze("power")
    assert (result.leak, result.traces) == (True, 200)
    assert result.verdict.max_abs_t == pytest.approx(stored["max_abs_t"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (PASS, "add --model standard"),
        ([*PASS, *STANDARD, "--traces", "400"], "cannot be extended; --traces 200 gives"),
        ([*PASS, *STANDARD, "--alpha", "0.5"], "cannot be judged again; --alpha 1e-05 gives"),
        ([*PASS, *STANDARD, "--threshold", "2"], "cannot be judged again"),
        ([*PASS, *STANDARD, "--seed", "1"], "seed = 0, not 1"),
        ([*PASS, *STANDARD, "--fixed", "extreme"], "fixed_sha256"),
        ([*PASS, *STANDARD, "--interrupts", "500"], "interrupts"),
        ([*PASS, *STANDARD, "--profile", "stack"], "other firmware"),
        ([*MATRIX, *ROWS], "add --model standard"),
        ([*MATRIX, *STANDARD], "cannot be extended by lightsaber.decaps.accept"),
        ([*MATRIX, *ROWS, *STANDARD, "--seed", "1"], "seed = 0, not 1"),
        ([*MATRIX, *ROWS, *STANDARD, "--restart"], "model_version = 1"),
    ],
)
def test_anything_else_is_refused_and_nothing_is_lost(capsys, words, cause):
    assert run(words) == 2
    assert cause in " ".join(capsys.readouterr().err.split())
    assert untouched()


@pytest.mark.parametrize("lost", ["result.json", "leaks.csv"])
def test_a_campaign_without_its_result_is_not_finished_under_other_models(capsys, lost):
    Path("leak", lost).unlink()
    assert run([*LEAK, *STANDARD]) == 2
    assert "cannot be finished" in capsys.readouterr().err


def test_a_restart_begins_a_campaign_of_today():
    assert run([*LEAK, "--restart"]) == 1
    assert json.loads(Path("leak/result.json").read_text())["model"] == "strict"
    assert run([*LEAK, "--traces", "200"]) == 1
