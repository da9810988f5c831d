"""`pqlab matrix`: its rows, a short run, and stopping and continuing."""

import json
import signal
import threading
from dataclasses import replace

import pytest

from pqlab.cli import run
from pqlab_capture.catalogue import EXPERIMENTS
from pqlab_capture.firmware import build_firmware
from pqlab_capture.matrix.rows import choose_rows, matrix_rows
from pqlab_capture.runner import Runner
from pqlab_sim import Image

AND, ADD = "gadget.and+extreme", "gadget.add+extreme"


def matrix(out, *words, only=(AND,)):
    patterns = [word for name in only for word in ("--only", name)]
    return run(["matrix", "--short", "--out", str(out), "-j1", *patterns, *map(str, words)])


def stored(out):
    return {row["name"]: row for row in json.loads((out / "matrix.json").read_text())["rows"]}


def test_the_matrix_covers_every_masked_experiment_with_a_control():
    rows = {row.name: row for row in matrix_rows(False)}
    assert len(rows) == len(matrix_rows(False))
    for name, experiment in EXPERIMENTS.items():
        if experiment.scheme in ("gadget", "keccak"):
            least = {"": 100_000, "+extreme": 10_000, "+pairing": 100_000}
        elif experiment.operation == "inner-product" or "ntru" in experiment.scheme:
            continue
        elif experiment.scheme in ("saber", "ml-kem-768"):
            main = name.endswith((".decaps", ".accept"))
            least = {"": 100_000 if main else 10_000, "+extreme": 10_000, "+stack": 2000}
        elif experiment.scheme == "ml-dsa-65":
            main = name.endswith(".sign")
            least = {"": 100_000 if main else 10_000, "+extreme": 2000, "+stack": 2000}
        else:
            least = {"": 2000, "+stack": 2000}
        for marks, traces in least.items():
            assert (rows[name + marks].traces, rows[name + marks].expected) == (traces, "no leak")
            control = rows[f"{name}{marks}+masks-off"]
            assert (control.traces, control.expected) == (1000, "leak")


def test_the_signatures_follow_the_kems_and_each_half_can_be_chosen():
    rows = matrix_rows(False)
    kem, sig = (choose_rows(rows, [half]) for half in ("kem", "sig"))
    assert kem + sig == rows
    assert (kem[0].name, sig[0].name) == ("saber.decaps", "ml-dsa-65.sign")
    assert not any("dsa" in row.name or "dilithium" in row.name for row in kem)


def test_the_short_matrix_is_as_expected(tmp_path):
    assert matrix(tmp_path, only=()) == 0
    rows = stored(tmp_path)
    assert list(rows) == [row.name for row in matrix_rows(True)]
    for row in rows.values():
        assert row["verdict"] == (row["expected"] or "leak")
        assert row["cycles_covered"] == row["cycles"] > 500
    assert {row["image_sha256"] for row in rows.values()} == {Image(build_firmware()).sha256}
    assert "| `lightsaber.encaps` " in (tmp_path / "matrix.md").read_text()
    assert not (tmp_path / "campaigns").exists()


def test_a_run_continues_after_ctrl_c_with_the_same_result(tmp_path, monkeypatch):
    assert matrix(tmp_path / "straight", only=(AND, ADD)) == 0
    task, traces = Runner._task, []

    def interrupting(runner, group, ranks, sums):
        traces.append(len(ranks))
        if len(traces) == 1:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            assert stop.wait(60)
        return task(runner, group, ranks, sums)

    stop = threading.Event()
    monkeypatch.setattr("pqlab_capture.matrix.run.Event", lambda: stop)
    monkeypatch.setattr(Runner, "_task", interrupting)
    assert matrix(tmp_path / "broken", only=(AND, ADD)) == 130
    assert 0 < sum(traces) < 2000
    assert not stored(tmp_path / "broken")
    stop.clear()
    for _ in range(2):
        assert matrix(tmp_path / "broken", only=(AND, ADD)) == 0
        assert sum(traces) == 4000
    straight, broken = (
        [row | {"seconds": 0} for row in stored(tmp_path / name).values()]
        for name in ("straight", "broken")
    )
    assert straight == broken


def test_another_image_or_seed_is_refused(tmp_path, capsys):
    other = tmp_path / "other.elf"
    other.write_bytes(build_firmware().read_bytes() + b"\0")
    assert matrix(tmp_path) == 0
    before = stored(tmp_path)
    for words, cause in [(("--image", other), "the speed image ="), (("--seed", 1), "seed = 0")]:
        assert matrix(tmp_path, *words, only=(ADD,)) == 2
        assert cause in capsys.readouterr().err
        assert stored(tmp_path) == before
    assert matrix(tmp_path, "--image", other, "--restart", only=(ADD,)) == 2
    assert matrix(tmp_path, "--image", other, "--restart") == 0
    assert [row["image_sha256"] for row in stored(tmp_path).values()] == [Image(other).sha256]


@pytest.mark.slow
def test_a_restart_of_some_rows_keeps_the_others(tmp_path):
    assert matrix(tmp_path, only=(AND, ADD)) == 0
    record = json.loads((tmp_path / "matrix.json").read_text())
    for row in record["rows"]:
        row["notes"] = ["old"]
    (tmp_path / "matrix.json").write_text(json.dumps(record))
    assert matrix(tmp_path, "--restart", only=(ADD,)) == 0
    assert {name for name, row in stored(tmp_path).items() if row["notes"] == ["old"]} == {AND}


def test_a_pass_with_too_few_traces_is_run_again(tmp_path):
    assert matrix(tmp_path) == 0
    path = tmp_path / "matrix.json"
    path.write_text(path.read_text().replace('"traces": 2000', '"traces": 200'))
    assert stored(tmp_path)[AND]["traces"] == 200
    assert matrix(tmp_path) == 0
    assert stored(tmp_path)[AND]["traces"] == 2000


def test_an_unexpected_verdict_fails_and_an_error_is_tried_again(tmp_path, monkeypatch, capsys):
    sound = EXPERIMENTS["gadget.and"]
    monkeypatch.setitem(EXPERIMENTS, sound.name, replace(sound, expect=lambda _: {"x": b"wrong"}))
    assert matrix(tmp_path) == 1
    assert "gave a wrong 'x'" in capsys.readouterr().out
    # With nothing that differs between the classes, the control cannot leak.
    blind = replace(sound.parts[0], shape=lambda uniform: uniform * 0)
    monkeypatch.setitem(EXPERIMENTS, sound.name, replace(sound, parts=(blind, sound.parts[1])))
    assert matrix(tmp_path, only=(AND, f"{AND}+masks-off")) == 1
    verdicts = [(row["verdict"], row["traces"]) for row in stored(tmp_path).values()]
    assert verdicts == [("no leak", 2000), ("no leak", 1000)]
    assert "**no leakage detected** at 1,000" in (tmp_path / "matrix.md").read_text()


@pytest.mark.parametrize("content", ["[1, 2]", '{"format": "mine"}', "not JSON"])
def test_someone_elses_file_is_left_alone(tmp_path, capsys, content):
    (tmp_path / "matrix.json").write_text(content)
    assert matrix(tmp_path, "--restart") == 2
    assert "is not a matrix" in capsys.readouterr().err
    assert (tmp_path / "matrix.json").read_text() == content


def test_a_pattern_that_matches_nothing_is_refused(tmp_path, capsys):
    assert matrix(tmp_path, only=("sabre.*",)) == 2
    assert "no row matches 'sabre.*'" in capsys.readouterr().err
