"""Masked signatures through the protocol, on the simulated M4."""

import json

import pytest

from pqlab.cli import run
from pqlab_capture.checks.bench.operations import run_benchmarks
from pqlab_capture.reference_mldsa import MLDSA_SETS
from support.paths import VECTORS


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.parametrize("scheme", [each.name for each in MLDSA_SETS[::4]])
def test_known_answers_of_each_kind(capsys, tmp_path, scheme):
    """`pqlab kat --masked` on the whole folder is the long form of this."""
    for operation in ("keygen", "sign", "verify"):
        name = f"{scheme}.{operation}.jsonl"
        lines = (VECTORS / name).read_text().splitlines()
        (tmp_path / name).write_text(f"{lines[0]}\n{lines[-1]}\n")
    assert run(["kat", "--masked", "--json", str(tmp_path)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["passed"], report["skipped"]) == (6, 0)
    assert ["ordinary" in (file["note"] or "") for file in report["files"]] == [False, False, True]


def test_masked_signing_is_corrected_for_its_attempts(target):
    rows = {row.op: row for row in run_benchmarks(target, ["ml-dsa-44"], masked=True, runs=1)}
    assert list(rows) == [
        "keygen",
        "sign",
        "check-sk",
        "import-key",
        "export-key",
        "refresh-key",
        "keygen-seed",
    ]
    assert all(row.masked and row.checked for row in rows.values())
    sign = rows["sign"]
    missing = (4.25 - sign.attempts) * sign.rejected_cycles
    assert sign.cycles == pytest.approx(sign.raw_cycles + missing, rel=1e-3)
