"""A stored campaign's fields are the inputs that its traces really had."""

import hashlib
import json
import pickle
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import zarr

import pqlab
from doubles import Bench
from pqlab_analysis.traces import export
from pqlab_analysis.traces.campaign.checksums import with_checksums
from pqlab_capture.campaign import store_fields
from pqlab_capture.campaign.store_settings import stored_attributes
from pqlab_capture.sharing import PACKED_MOD_Q
from support.campaigns.measured import FIXED, executions, measure, secret_of
from support.sim.snippets import assemble

# pqlab tvla gadget.and --traces 200 --masks off --model power --window 870:910 --store
VERSION_2 = Path(__file__).with_name("version_2")


@pytest.fixture(autouse=True)
def _no_reports(monkeypatch):
    monkeypatch.setattr("pqlab_analysis.report.write_report", lambda *_, **__: None)


@pytest.fixture
def _small_chunks(monkeypatch):
    monkeypatch.setattr(store_fields, "_MOST_CHUNK_ROWS", 7)


def simulate(out, traces, *experiment, **options):
    if not experiment:
        code = "ldr r2, [r0]; nop; nop; ldr r3, [r0, #4]; nop; nop; ldr r2, [r1]; nop; nop"
        own = {"elf": assemble(code), "call": "f", "arguments": ["in", "scratch"]}
        options = own | {"shared": "in:8", "random": "scratch:4"} | options
    with suppress(pqlab.InconclusiveError):
        pqlab.tvla(
            *experiment, traces=traces, model="power", store=True, jobs=1, out=out, **options
        )
    return pqlab.open_traces(out)


def assert_same_fields(found, expected):
    assert list(found) == list(expected)
    for name in expected:
        np.testing.assert_array_equal(found[name], expected[name], name)


def downgrade(out):
    """Leave what version 2 wrote."""
    path = out / "campaign.zarr"
    for array in path.glob("field-*"):
        shutil.rmtree(array)
    document = json.loads((path / "zarr.json").read_text())
    kept = {k: v for k, v in document["attributes"].items() if k not in ("fields", "checksums")}
    document["attributes"] = with_checksums(kept | {"format_version": 2})
    (path / "zarr.json").write_text(json.dumps(document))
    assert not pqlab.open_traces(out).fields


def best_correlation(traces, rows):
    weights, samples = np.unpackbits(rows, axis=1).sum(axis=1), traces[:].T
    return max(abs(np.corrcoef(weights, column)[0, 1]) for column in samples if column.std())


def test_the_fields_of_own_code_explain_its_traces(tmp_path):
    traces = simulate(tmp_path, 500, fixed=b"\x01\x02\x03\x04")
    fields = traces.fields
    assert list(fields) == ["in", "in.0", "in.1", "scratch"]
    np.testing.assert_array_equal(fields["in.0"] ^ fields["in.1"], fields["in"])
    np.testing.assert_array_equal((fields["in"] == [1, 2, 3, 4]).all(axis=1), traces.groups == 0)
    for loaded in (fields["in.0"], fields["in.1"] ^ fields["scratch"]):
        assert best_correlation(traces, loaded) > 0.6
        assert best_correlation(traces, np.roll(loaded, 1, axis=0)) < 0.25


def test_a_description_gives_its_public_inputs_and_each_share_whole(tmp_path):
    shares = {"at": "in:12", "shares": 3, "bits": 16, "modulus": 3329, "interleave": 2}
    code = "ldrh r2, [r0, #4]; nop; nop; ldrh r3, [r0, #10]; ldr r2, [r0]; ldr r2, [r0, #4]"
    description = pqlab.Description(
        assemble(code), "f(in)", shared={"s": shares}, public={"u": {"at": "scratch:4"}}
    )
    traces = simulate(tmp_path, 500, None, description=description)
    fields = {name: rows.view("<u2") for name, rows in traces.fields.items()}
    assert list(fields) == ["s", "u", "s.0", "s.1", "s.2"]
    np.testing.assert_array_equal(sum(fields[f"s.{k}"] for k in range(3)) % 3329, fields["s"])
    assert best_correlation(traces, traces.fields["s.2"][:, :2]) > 0.6
    assert len(np.unique(fields["u"], axis=0)) == 500


def test_a_key_has_its_shares_and_takes_little_room_where_it_is_fixed(tmp_path):
    traces = simulate(tmp_path, 400, "ml-kem-512.decaps", stage="base-mul", window=(0, 20))
    fields = traces.fields
    assert list(fields) == ["sk", "ct", "sk:s.0", "sk:s.1", "sk:z.0", "sk:z.1"]
    s = PACKED_MOD_Q.join(fields["sk:s.0"], fields["sk:s.1"])
    np.testing.assert_array_equal(s, fields["sk"][:, :768])
    room = [(tmp_path / f"campaign.zarr/field-{n}/c/0/0").stat().st_size for n in (0, 1)]
    assert room[0] < 1.2 * (768 + 32) * traces.groups.sum()
    assert room[1] < 2 * 768
    # Campaigns of earlier versions get their fields from the seed, so it must draw as it did.
    digest = hashlib.sha256(b"".join(fields[name][:8].tobytes() for name in fields))
    assert digest.hexdigest()[:16] == "2084db27ae2e22bc"


@pytest.mark.usefixtures("_small_chunks")
@pytest.mark.parametrize("between", [lambda _out: None, downgrade], ids=["same", "version 2"])
def test_a_continued_campaign_has_the_fields_of_an_unbroken_one(tmp_path, between):
    simulate(tmp_path / "parts", 30)
    between(tmp_path / "parts")
    parts, whole = simulate(tmp_path / "parts", 45), simulate(tmp_path / "whole", 45)
    np.testing.assert_array_equal(parts[:], whole[:])
    assert_same_fields(parts.fields, whole.fields)
    assert stored_attributes(tmp_path / "parts/campaign.zarr")["format_version"] == 3


def test_a_store_of_version_2_opens_whole():
    traces, stored = pqlab.open_traces(VERSION_2), zarr.open_group(VERSION_2 / "campaign.zarr")
    assert (stored.attrs["format_version"], list(traces.fields)) == (2, [])
    np.testing.assert_array_equal(traces[:], stored["traces"][:])
    peak = json.loads((VERSION_2 / "result.json").read_text())["max_abs_t"]
    assert pqlab.analyze(VERSION_2).verdict.max_abs_t == pytest.approx(peak)


@pytest.mark.usefixtures("_small_chunks")
def test_each_window_of_a_measured_trace_has_the_shares_that_the_target_got(tmp_path):
    out, log, options = tmp_path / "out", tmp_path / "log", {"stage": "all", "window": (0, 6200)}
    with Bench("lite", log=log):
        measure(out, 6, **options)
        downgrade(out)
        measure(out, 10, **options)
        measure(out, 16, **options)
    fields, runs = pqlab.open_traces(out).fields, executions(out, log)
    assert [len(windows) for windows in runs] == [2] * 16
    assert list(map(bytes, fields["input"])) == [secret_of(windows[0]) for windows in runs]
    assert FIXED in map(bytes, fields["input"])
    for name in ("input.0", "input.1"):
        sent = [b"".join(run.inputs[name] for run in windows) for windows in runs]
        assert list(map(bytes, fields[name])) == sent


@pytest.mark.usefixtures("_small_chunks")
@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda p: (p / "field-1/c/1/0").unlink(), "trace 7 in field-1/c/1/0"),
        (lambda p: shutil.copy(p / "field-2/c/0/0", p / "field-1/c/0/0"), "field-1/c/0/0"),
        (lambda p: (p / "field-1/c/2/0").write_bytes(b"short"), "field-1/c/2/0 cannot be"),
        (lambda p: (p / "field-checksums/c/0/0").unlink(), "field-checksums/c/0/0"),
        (lambda p: shutil.rmtree(p / "field-1"), "field-1/zarr.json is missing"),
    ],
)
def test_a_damaged_field_is_refused_until_the_campaign_writes_it_again(tmp_path, harm, named):
    sound = dict(simulate(tmp_path, 20).fields)
    harm(tmp_path / "campaign.zarr")
    with pytest.raises(pqlab.InputError, match=f"is damaged .*{named}.*repeat the campaign"):
        pqlab.open_traces(tmp_path).fields["in.0"]
    assert_same_fields(simulate(tmp_path, 20).fields, sound)


def test_fields_travel_to_a_worker_and_go_with_a_restart(tmp_path):
    fields = simulate(tmp_path, 20).fields
    assert_same_fields(pickle.loads(pickle.dumps(fields)), fields)
    again = simulate(tmp_path, 20, shared=(), random=(), secret="in:4", restart=True)
    assert list(again.fields) == ["in"]


@pytest.mark.parametrize("name", ["traces.npy", "traces.trs"])
def test_an_export_has_the_fields_and_still_its_groups(tmp_path, name):
    traces = simulate(tmp_path / "out", 200, masks=False, noise=1)
    pqlab.export(tmp_path / "out", tmp_path / name)
    found = pqlab.open_traces(tmp_path / name).fields
    for field, rows in traces.fields.items():
        written = field.replace(".", "_") if name.endswith(".npy") else field
        np.testing.assert_array_equal(found[written], rows)
    result = pqlab.analyze(tmp_path / name)
    assert list(result.class_traces) == np.bincount(traces.groups).tolist()


def test_trs_leaves_out_the_fields_that_do_not_fit_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_TRS_DATA_BYTES", 12)
    simulate(tmp_path / "out", 20, random="scratch:64")
    warnings = pqlab.export(tmp_path / "out", tmp_path / "traces.trs")
    assert list(pqlab.open_traces(tmp_path / "traces.trs").fields) == ["groups", "in", "in.0"]
    assert "scratch, in.1 were left out" in warnings[0]
