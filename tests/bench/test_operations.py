import csv
import json
from dataclasses import replace

import pytest

from pqlab.cli import run
from pqlab_capture.bench import run_benchmarks
from pqlab_capture.device import Device
from pqlab_capture.targets import Target


def bench(capsys, *arguments):
    assert run(["bench", "--runs", "2", *arguments]) == 0
    return capsys.readouterr().out


def test_unmasked_figures(capsys):
    rows = {row["op"]: row for row in json.loads(bench(capsys, "Saber", "--json"))}
    assert {op: row["random_bytes"] for op, row in rows.items()} == {
        "keygen": 96,
        "encaps": 32,
        "decaps": 0,
        "inner-product": 0,
    }
    for row in rows.values():
        assert (row["scheme"], row["masked"], row["timing"]) == ("saber", False, "modelled")
        assert row["cycles_min"] == row["cycles"] == row["cycles_max"]
        assert row["cycles"] / 2 < row["instructions"] < row["cycles"]
    for key in ("cycles", "ram_bytes"):
        assert 512 < rows["inner-product"][key] < rows["decaps"][key]


def test_masked_figures_cover_what_is_masked(target):
    masked = run_benchmarks(target, masked=True, runs=1)
    offered = {(op.scheme, op.name) for op in target.device.operations if op.masked}
    assert {(row.scheme, row.op) for row in masked} == offered
    plain = {(row.scheme, row.op): row.cycles for row in run_benchmarks(target, runs=1)}
    assert all(row.masked and row.cycles > plain[row.scheme, row.op] for row in masked)


def test_every_format_has_the_same_figures(capsys):
    rows = json.loads(bench(capsys, "keccak", "--json"))
    from_csv = list(csv.DictReader(bench(capsys, "keccak", "--csv").splitlines()))
    assert from_csv == [
        {key: "" if value is None else str(value) for key, value in row.items()} for row in rows
    ]
    text, markdown = bench(capsys, "keccak"), bench(capsys, "keccak", "--markdown").splitlines()
    assert "modelled, at 24 MHz" in text
    assert set(markdown[1]) == set("| -:")
    for row, line in zip(rows, markdown[2:], strict=False):
        assert line.split("|")[3].strip() == f"{row['cycles']:,}"
        assert f"{row['cycles']:,}" in text


def test_no_cycles_where_they_are_not_modelled(target, monkeypatch):
    monkeypatch.setattr(Target, "timing", None)
    row = run_benchmarks(target, ["keccak"], runs=1)[0]
    assert (row.cycles, row.cycles_min, row.timing) == (None, None, None)
    assert row.instructions > 0


@pytest.mark.parametrize(
    ("arguments", "spoiled"),
    [
        (["lightsaber"], "decaps"),
        (["lightsaber", "--masked"], "inner-product"),
        (["keccak"], "f1600"),
        (["keccak", "--masked"], "sha3-512"),
    ],
)
def test_a_wrong_output_gives_no_figures(capsys, monkeypatch, arguments, spoiled):
    honest = Device.run

    def flip_a_bit(device, operation, inputs, **options):
        result = honest(device, operation, inputs, **options)
        name, value = next(iter(result.outputs.items()))
        flipped = bytes([value[0] ^ (operation.name == spoiled)]) + value[1:]
        return replace(result, outputs={**result.outputs, name: flipped})

    monkeypatch.setattr(Device, "run", flip_a_bit)
    assert run(["bench", *arguments]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert f"{spoiled} disagrees" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["sabre"], "choose from lightsaber"), (["--csv", "--json"], "only one")],
)
def test_bad_arguments(capsys, arguments, message):
    assert run(["bench", *arguments]) == 2
    assert message in capsys.readouterr().err
