import csv
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from pqlab.cli import run
from pqlab_capture.checks.bench import rounds
from pqlab_capture.checks.bench.flash import linked_bytes, scheme_symbols
from pqlab_capture.checks.bench.memory import key_excess
from pqlab_capture.checks.bench.operations import run_benchmarks
from pqlab_capture.checks.bench.runner import WrongAnswerError
from pqlab_capture.device import Buffer, Device, Operation
from pqlab_capture.firmware import build_library
from pqlab_capture.sharing import Sharing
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
        "check-sk": 0,
        "inner-product": 0,
    }
    for row in rows.values():
        assert (row["scheme"], row["masked"], row["timing"]) == ("saber", False, "modelled")
        assert row["cycles_min"] == row["cycles"] == row["cycles_max"]
        assert row["cycles"] / 2 < row["instructions"] < row["cycles"]
    for key in ("cycles", "ram_bytes"):
        assert 512 < rows["inner-product"][key] < rows["decaps"][key]


def test_the_longest_hold_is_the_librarys_own_and_is_placed(capsys):
    (plain, *_), (masked, *_) = (
        json.loads(bench(capsys, "keccak", "--json", *kind)) for kind in ([], ["--masked"])
    )
    assert (plain["hold_cycles"], plain["hold_function"]) == (0, None)
    assert 0 < masked["hold_cycles"] < masked["cycles"] / 2
    assert "masked" in masked["hold_function"]
    heading, first, *_ = bench(capsys, "keccak", "--masked").splitlines()
    assert heading.split()[-4:] == ["longest", "hold", "held", "by"]
    assert first.split()[-2:] == [f"{masked['hold_cycles']:,}", masked["hold_function"]]


def test_masked_figures_cover_what_is_masked(target):
    signing = {op.scheme for op in target.device.operations if op.signs}
    schemes = [name for name in target.device.schemes if name not in signing and "ntru" not in name]
    masked = run_benchmarks(target, schemes, masked=True, runs=1)
    offered = {(o.scheme, o.name) for o in target.device.operations if o.masked}
    offered = {(scheme, name) for scheme, name in offered if name != "self-test"}
    offered = {(scheme, name) for scheme, name in offered if scheme not in signing}
    assert {(row.scheme, row.op) for row in masked} == offered
    assert all(row.masked for row in masked)
    cycles = {(row.scheme, row.op): row.cycles for row in masked}
    plain = run_benchmarks(target, ["lightsaber", "keccak"], runs=1)
    ratios = [cycles[r.scheme, r.op] / r.cycles for r in plain if (r.scheme, r.op) in cycles]
    assert len(ratios) >= 3 and min(ratios) > 1


@pytest.mark.slow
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
        (["keccak", "--masked"], "kmac256"),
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


def test_ml_kem_reports_its_key_check_by_itself(as_json):
    rows = {row["op"]: row for row in as_json("bench", "ml-kem-512", "--runs", "2")}
    assert list(rows) == ["keygen", "encaps", "decaps", "check-sk"]
    # It hashes the public key in six permutations, and draws the matrix in twelve.
    assert 18 * 7000 < rows["check-sk"]["cycles"] < rows["decaps"]["cycles"]


def test_the_seed_alone_decides_the_figures(target):
    alone = run_benchmarks(target, ["kyber512"], runs=1, seed=1)
    assert run_benchmarks(target, ["keccak", "kyber512"], runs=1, seed=1)[-4:] == alone
    # Two seeds may happen to reject as many candidates for the matrix.
    assert any(run_benchmarks(target, ["kyber512"], runs=1, seed=s) != alone for s in range(2, 8))


def test_the_uart_gives_the_same_figures_as_direct_access(target):
    board = replace(target, machine=None, simulated=False)
    direct, over_uart = (
        [(row.cycles, row.ram_bytes) for row in run_benchmarks(each, ["lightsaber"], runs=1)]
        for each in (target, board)
    )
    assert direct == over_uart


def test_flash_is_that_of_one_family(target):
    library = build_library()
    saber, ml_kem = (scheme_symbols(target.device, name) for name in ("saber", "ml-kem-768"))
    keccak = linked_bytes(library, ["pqlab_keccak_f1600_m4"])
    alone = [linked_bytes(library, symbols) for symbols in (saber, ml_kem)]
    assert max(alone) + 2000 < linked_bytes(library, saber + ml_kem) < sum(alone) - keccak


def operation(scheme, name, masked, **inputs):
    buffers = {n.replace("_", "."): Buffer(n, 0, size, True) for n, size in inputs.items()}
    return Operation(scheme, name, masked, buffers)


@pytest.mark.parametrize(
    ("inputs", "excess"),
    [
        ({"s_0": 1152, "s_1": 1152, "z_0": 32, "z_1": 32, "public": 1216}, 0),
        ({"s_0": 1536, "s_1": 1536, "z_0": 32, "z_1": 32, "public": 1216}, 768),
        ({"sk_0": 2400, "sk_1": 2400}, 1216),
    ],
)
def test_a_masked_key_pays_for_what_it_holds_beyond_its_shares(inputs, excess):
    plain = [
        operation("kem", "encaps", False, pk=1184),
        operation("kem", "decaps", False, sk=2400, ct=1088),
    ]
    masked = operation("kem", "decaps", True, ct=1088, **inputs)
    assert key_excess(SimpleNamespace(operations=[*plain, masked]), masked) == excess


@pytest.mark.parametrize("spoiled", [False, True])
def test_a_gadget_without_a_round_is_checked_against_its_twin(target, monkeypatch, spoiled):
    monkeypatch.delitem(rounds._ROUNDS, "f1600")
    if spoiled:
        monkeypatch.setattr(Sharing, "join", lambda self, first, second: first)
        with pytest.raises(WrongAnswerError, match="its twin"):
            run_benchmarks(target, ["keccak"], masked=True, runs=1)
    else:
        rows = run_benchmarks(target, ["keccak"], masked=True, runs=2)
        assert {(row.op, row.runs, row.checked) for row in rows} >= {("f1600", 2, True)}
