"""A damaged store is refused by name, or else gives the very values that were stored."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import zarr

import pqlab
from doubles import Bench
from pqlab_analysis.traces.campaign import checksums
from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_capture import draws
from pqlab_capture.campaign import store
from pqlab_capture.campaign.measured import trace_rows
from pqlab_capture.campaign.measured.sums import Trace
from pqlab_capture.campaign.simulated import checkpoints
from pqlab_capture.campaign.simulated.checkpoints import Checkpoints, empty_checkpoint
from pqlab_capture.campaign.store import Store
from pqlab_capture.campaign.store_folder import lock_store
from pqlab_capture.campaign.store_settings import require_same, stored_attributes
from support.campaigns.measured import measure
from support.sim.snippets import assemble

RELEASED = Path(__file__).with_name("released")
SUMS = np.arange(20, dtype=np.int64).reshape(10, 2)
ROWS = 600  # three chunks


@pytest.fixture
def sums(tmp_path, monkeypatch):
    """A store whose groups each have sums in three chunks, and what reads all of it."""
    monkeypatch.setattr(checkpoints, "CHUNK", 4)
    path = tmp_path / "campaign.zarr"
    written = Checkpoints(Store.create(path, True, {"seed": 0}, empty_checkpoint()))
    for group in (0, 1):
        staged = written.stage(group, 7, 10, np.array([[group, 7]]))
        for start in (0, 4, 8):
            staged[start : start + 4] = SUMS[start : start + 4] + group
    written.commit([7, 7, 0, 0], [(8, 1.25)])

    def read():
        with lock_store(path):
            require_same(path, stored_attributes(path), {"seed": 0})
            opened = Checkpoints(Store(path))
            found = [opened.history]
            for saved in map(opened.load, (0, 1)):
                parts = [opened.read_sums(saved.sums, at, min(at + 4, 10)) for at in (0, 4, 8)]
                found += [saved.traces, saved.tally.tolist(), np.vstack(parts).tolist()]
            return found

    assert read()[-1] == (SUMS + 1).tolist()
    return path, read


def record(opened, traces):
    samples, first = trace_rows.bench_attributes(opened)[0].coverage.samples, opened.kept_traces
    rng = np.random.default_rng(first)
    new = [
        Trace(rng.integers(0, 1024, samples, np.int16), klass, np.array([900]), n == 20, False)
        for n, klass in enumerate(draws.classes(0, range(first, traces)).tolist(), first)
    ]
    trace_rows.reserve_traces(opened, traces)
    trace_rows.write_traces(opened, first, new, {})


def rows_of(path):
    stored_attributes(path)
    return [
        (t.samples.tobytes(), t.klass, t.trigger_samples.tolist(), t.clipped, t.faint)
        for t in trace_rows.read_traces(Store(path))
    ]


@pytest.fixture
def measured(tmp_path):
    old = stored_attributes(RELEASED / "measured/campaign.zarr")
    path = tmp_path / "campaign.zarr"
    attributes = trace_rows.first_attributes(Calibration.from_json(old["calibration"]))
    record(Store.create(path, False, old["settings"], attributes), ROWS)
    return path


def flip(path, bit):
    content = bytearray(path.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    path.write_bytes(content)


def swap(first, second):
    spare = first.rename(first.with_name("spare"))
    second.rename(first)
    spare.rename(second)


def flips(files, count):
    """Flip a random bit of a random file, yield that file, and put the bit back."""
    rng, files = random.Random(1), sorted(files)
    for file in rng.choices(files, k=count):
        bit = rng.randrange(8 * file.stat().st_size)
        flip(file, bit)
        yield file
        flip(file, bit)


def chunks(path):
    return [file for file in path.glob("*/c/**/*") if file.is_file()]


def test_each_flipped_bit_in_a_chunk_is_refused_by_name(sums):
    path, read = sums
    for file in flips(chunks(path), 60):
        with pytest.raises(pqlab.InputError, match=rf"damaged \({file.relative_to(path)} "):
            read()


def test_each_flipped_bit_in_measured_traces_is_refused_by_name(measured):
    for file in flips(chunks(measured), 12):
        for read in (rows_of, lambda path: pqlab.open_traces(path)[:]):
            with pytest.raises(pqlab.InputError, match=rf"damaged \({file.relative_to(measured)} "):
                read(measured)


def test_no_flipped_bit_in_the_metadata_changes_a_value(sums):
    path, read = sums
    sound, refused = read(), 0
    for _ in flips([*path.rglob("zarr.json"), *[path / "zarr.json"] * 3], 80):
        try:
            assert read() == sound
        except pqlab.InputError as error:
            assert str(path) in str(error)
            refused += 1
    assert refused > 40


def edit(path, before, after):
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda p: (p / "sums-1-7/c/1/0").unlink(), "sums-1-7/c/1/0"),
        (lambda p: swap(p / "sums-0-7/c/0", p / "sums-0-7/c/1"), "sums-0-7/c/0/0"),
        (lambda p: swap(p / "sums-0-7", p / "sums-1-7"), "sums-0-7/c/0/0"),
        (lambda p: swap(p / "tally-0-7", p / "tally-1-7"), "tally-0-7/c/0/0"),
        (lambda p: edit(p / "sums-0-7/zarr.json", "little", "big"), "sums-0-7/c/0/0"),
        (lambda p: edit(p / "zarr.json", "1.25", "1.24"), "the attribute history"),
        (lambda p: edit(p / "zarr.json", '"checksums"', '"checksumz"'), "lacks its checksums"),
        (lambda p: edit(p / "zarr.json", 'version": 3,', 'version": 1,'), "format_version"),
        (lambda p: (p / "zarr.json").unlink(), "zarr.json is missing"),
    ],
)
def test_damage_to_sums_that_leaves_each_chunk_sound(sums, harm, named):
    path, read = sums
    harm(path)
    with pytest.raises(pqlab.InputError, match=f"is damaged .*{named}"):
        read()


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda p: (p / "traces/c/1/0").unlink(), "traces/c/1/0"),
        (lambda p: (p / "clipped/c/0").unlink(), "trace 20 in clipped/c/0"),
        (lambda p: (p / "checksums/c/0/0").unlink(), "checksums/c/0/0"),
        (lambda p: swap(p / "traces/c/0", p / "traces/c/1"), "trace 0 in traces/c/0/0"),
        (lambda p: swap(p / "clipped", p / "faint"), "clipped/c/0"),
        (lambda p: edit(p / "traces/zarr.json", "int16", "float16"), "traces"),
        (lambda p: edit(p / "zarr.json", f": {ROWS},", ": 400,"), "the attribute kept_traces"),
    ],
)
def test_damage_to_traces_that_leaves_each_chunk_sound(measured, harm, named):
    harm(measured)
    for read in (rows_of, lambda path: pqlab.open_traces(path)[:]):
        with pytest.raises(pqlab.InputError, match=f"is damaged .*{named}"):
            read(measured)


def test_a_chunk_from_an_earlier_backup_is_refused(measured):
    chunk = measured / "traces/c/2/0"
    earlier = chunk.read_bytes()
    record(Store(measured), ROWS + 5)
    assert len(rows_of(measured)) == ROWS + 5
    chunk.write_bytes(earlier)
    with pytest.raises(pqlab.InputError, match=f"trace {ROWS} in traces/c/2/0"):
        pqlab.open_traces(measured)[:]


def test_any_part_of_long_traces_is_read_and_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "PIECE", 16)
    monkeypatch.setattr(store, "CHUNK", 32)
    own = {"elf": assemble("ldr r2, [r0]" + "; adds r2, r2" * 90), "call": "f", "secret": "in"}
    own |= {"arguments": ["in"], "model": "power", "noise": 1, "store": True, "out": tmp_path}
    for traces in (100, 250):
        pqlab.tvla(**own, traces=traces, jobs=1)
    whole = zarr.open_group(tmp_path / "campaign.zarr", mode="r")["traces"][:]
    found = pqlab.open_traces(tmp_path)
    for key in np.s_[:, :], np.s_[90:110, 15:50], np.s_[3, 70:], np.s_[:, 33]:
        np.testing.assert_array_equal(found[key], whole[key])
    (tmp_path / "campaign.zarr/traces/c/0/1").unlink()  # would read as cycles not reached
    np.testing.assert_array_equal(found[:, :32], whole[:, :32])
    for read in (lambda: found[:, 33], lambda: pqlab.tvla(**own, traces=250)):
        with pytest.raises(pqlab.InputError, match="traces/c/0/1"):
            read()


def test_a_simulated_campaign_is_not_extended_with_its_groups_lost(tmp_path):
    own = {"elf": assemble("ldr r2, [r0]"), "call": "f", "secret": "in", "arguments": ["in"]}
    own |= {"model": "power", "store": True, "out": tmp_path}
    pqlab.tvla(**own, traces=200)
    (tmp_path / "campaign.zarr/groups/c/0").unlink()
    for read in (lambda: pqlab.open_traces(tmp_path), lambda: pqlab.tvla(**own, traces=300)):
        with pytest.raises(pqlab.InputError, match="its groups are not those of its seed"):
            read()


def test_a_user_may_add_an_attribute(measured):
    zarr.open_group(measured, mode="r+").attrs["probe"] = "H-field"
    record(Store(measured), ROWS + 1)
    assert stored_attributes(measured)["probe"] == "H-field"


def test_the_releases_measured_campaign_opens_and_gains_checksums_as_it_grows(tmp_path):
    out = Path(shutil.copytree(RELEASED / "measured", tmp_path / "out"))
    path = out / "campaign.zarr"
    peak = json.loads((out / "result.json").read_text())["max_abs_t"]
    before = pqlab.open_traces(out)[:]
    test = pqlab.TTest()
    test.update(before, pqlab.open_traces(out).groups)
    assert np.abs(test.t()).max() == pytest.approx(peak)

    # The bench runs today's firmware, which stands in for the release's.
    with Bench():
        with pqlab.connect("chipwhisperer") as target:
            identity = target.device.identity
        settings = stored_attributes(path)["settings"]
        edit(path / "zarr.json", settings["firmware_identity"], identity)
        for traces, version in ((12, 1), (20, 3)):
            with suppress(pqlab.InconclusiveError):  # The two firmwares' triggers differ in length.
                measure(out, traces, window=(0, 200), fixed=None)
            assert len(pqlab.open_traces(out)) == traces
            assert stored_attributes(path)["format_version"] == version
    np.testing.assert_array_equal(pqlab.open_traces(out)[:12], before)
    zarr.open_group(path, mode="r+")["traces"][3, 5] += 1
    with pytest.raises(pqlab.InputError, match="trace 3 in traces/c/0/0"):
        pqlab.open_traces(out)[:]


def test_sums_and_traces_of_version_1_are_upgraded_whole(tmp_path):
    path = Path(shutil.copytree(RELEASED / "power", tmp_path / "out"), "campaign.zarr")
    old = zarr.open_group(RELEASED / "power/campaign.zarr", mode="r")
    Store(path).upgrade()
    opened = Checkpoints(Store(path))
    saved = opened.load(2)
    expected = old[f"sums-2-{saved.traces}"][:]
    np.testing.assert_array_equal(opened.read_sums(saved.sums, 0, len(expected)), expected)
    assert stored_attributes(path)["format_version"] == 2
    np.testing.assert_array_equal(pqlab.open_traces(path)[:], old["traces"][:])
