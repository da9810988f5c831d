from dataclasses import replace

import pytest

from pqlab.cli import run
from pqlab_capture.checks.bench import attempts
from pqlab_capture.checks.bench.direct import DirectDevice
from pqlab_capture.checks.bench.operations import run_benchmarks
from pqlab_capture.device import Device


def test_the_correction_adds_or_takes_rejected_attempts():
    assert attempts.corrected_mean([100, 160], [30, 30], 4) == 100 + 3 * 30
    assert attempts.corrected_mean([100 + 5 * 30], [20, 40, 30, 30, 30], 4.25) == 100 + 3.25 * 30


def test_signing_is_corrected_and_says_from_what(as_json, capsys):
    rows = {row["op"]: row for row in as_json("bench", "ml-dsa-44", "--runs", "2")}
    assert list(rows) == ["keygen", "sign", "verify", "check-sk"]
    sign = rows["sign"]
    missing = (4.25 - sign["attempts"]) * sign["rejected_cycles"]
    assert sign["cycles"] == pytest.approx(sign["raw_cycles"] + missing, rel=1e-3)
    assert sign["cycles_min"] <= sign["raw_cycles"] <= sign["cycles_max"]
    assert sign["cycles"] / 2 < sign["instructions"] < sign["cycles"]
    assert rows["verify"]["attempts"] is None
    assert run(["bench", "ml-dsa-44", "--runs", "2"]) == 0
    text = capsys.readouterr().out
    assert f"{sign['raw_cycles']:,}" in text and f"{sign['attempts']:.2f}" in text


def test_the_simulator_and_the_stage_log_see_the_same_attempts(target):
    device = DirectDevice(target)
    sk = device.run(device.find("ml-dsa-44", "keygen"), {"coins": bytes(32)}).outputs["sk"]
    sign, watched = device.find("ml-dsa-44", "sign"), []
    device.watcher = lambda machine: watched.extend(attempts.watch_rejections(device, machine))
    device.run(sign, {"sk": sk, "msg": bytes(59), "coins": bytes(32)})
    device.watcher = None
    logged = attempts.log_rejections(device, sign)
    assert watched
    assert [cost.cycles for cost in watched] == [cost.cycles for cost in logged]


def test_a_board_needs_only_the_uart(target):
    board = replace(target, machine=None, simulated=False)
    rows = {row.op: row for row in run_benchmarks(board, ["ml-dsa-44"], runs=1)}
    (simulated,) = (r for r in run_benchmarks(target, ["ml-dsa-44"], runs=2) if r.op == "sign")
    assert (rows["sign"].timing, rows["sign"].instructions) == ("measured", None)
    assert rows["sign"].ram_bytes == simulated.ram_bytes
    assert rows["sign"].cycles == pytest.approx(simulated.cycles, rel=0.15)


def test_a_bad_signature_gives_no_figures(capsys, monkeypatch):
    honest = Device.run

    def flip_a_bit(device, operation, inputs, **options):
        result = honest(device, operation, inputs, **options)
        if signature := result.outputs.get("sig"):
            return replace(result, outputs={"sig": bytes([signature[0] ^ 1]) + signature[1:]})
        return result

    monkeypatch.setattr(Device, "run", flip_a_bit)
    assert run(["bench", "dilithium2"]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert "verify disagrees with sign" in err
