"""Binary formats: what other tools write is read, and damage is named."""

import os
import pickle
import struct

import h5py
import numpy as np
import pytest
import trsfile
from trsfile.parametermap import TraceParameterMap
from trsfile.traceparameter import ByteArrayParameter

import pqlab
from pqlab import InputError, open_traces

RANDOM = np.random.default_rng(0)
TRACES = RANDOM.integers(0, 100, (24, 40)).astype(np.int16)
TEXTS = RANDOM.integers(0, 256, (24, 16), np.uint8)
CODINGS = {np.dtype(coding.format): coding for coding in trsfile.SampleCoding}


def npy(folder, traces):
    np.save(folder / "a.npy", traces)
    np.save(folder / "a.text.npy", TEXTS)
    return folder / "a.npy"


def fortran(folder, traces):
    return npy(folder, np.asfortranarray(traces, traces.dtype.newbyteorder(">")))


def loose(folder, traces):
    np.save(folder / "my_traces.npy", traces)
    np.save(folder / "text.npy", TEXTS)
    return folder


def npz(folder, traces, save=np.savez):
    save(folder / "a.npz", text=TEXTS, traces=traces, junk=np.array([None] * 24))
    return folder / "a.npz"


def packed(folder, traces):
    return npz(folder, traces, np.savez_compressed)


def ets(folder, traces):
    with h5py.File(folder / "a.ets", "w") as file:
        file.create_dataset("traces", data=traces, chunks=(5, 7), compression="gzip")
        file["metadata/text"] = TEXTS
    return folder / "a.ets"


def records(folder, traces):
    with h5py.File(folder / "a.h5", "w") as file:
        file["set/traces"] = traces
        file["set/metadata"] = np.array([(t, 1) for t in TEXTS], [("text", "u1", 16), ("n", "i4")])
    return folder / "a.h5"


def trs(folder, traces):
    with trsfile.trs_open(str(folder / "a.trs"), "w") as file:
        for row, text in zip(traces, TEXTS, strict=True):
            parameters = TraceParameterMap({"text": ByteArrayParameter(text.tobytes())})
            file.append(trsfile.Trace(CODINGS[traces.dtype], row, parameters))
    return folder / "a.trs"


def project(folder, traces):
    """Three segments with a row of padding each. The second is disabled."""
    (folder / "data").mkdir()
    lines = ["[Trace Management]"]
    for number, rows in enumerate((slice(10), slice(3), slice(10, None))):
        np.save(folder / f"data/{number}_traces.npy", np.pad(traces[rows], ((0, 1), (0, 0))))
        np.save(folder / f"data/{number}_textin.npy", TEXTS[rows])
        np.save(folder / f"data/{number}_keylist.npy", np.array([None] * len(TEXTS[rows])))
        config = f"[Trace Config]\r\nnumTraces = {len(TEXTS[rows])}\r\nprefix = {number}_\r\n"
        (folder / f"data/config_{number}_.cfg").write_text(config, encoding="utf-8-sig")
        lines += [f"tracefile{number} = data\\config_{number}_.cfg"]
        lines += [f"enabled{number} = {number != 1}"]
    (folder / "a.cwp").write_text("\n".join([*lines, "[ChipWhisperer]", "[[General Settings]]"]))
    return folder / "a.cwp"


@pytest.mark.parametrize("write", [npy, fortran, loose, npz, packed, ets, records, trs, project])
def test_each_format_gives_its_samples_and_fields(tmp_path, write):
    for name in ("i1", "i2", "f4") if write is trs else ("i1", "u1", "i2", "u2", "f4", "f8"):
        (folder := tmp_path / name).mkdir()
        traces = open_traces(write(folder, TRACES.astype(name)))
        assert (traces.shape, traces.dtype) == ((24, 40), np.dtype(name))
        np.testing.assert_array_equal(traces, TRACES)
        np.testing.assert_array_equal(traces[7:13, 5:9], TRACES[7:13, 5:9])
        np.testing.assert_array_equal(
            traces.fields["textin" if write is project else "text"], TEXTS
        )
        assert not {"junk", "keylist"} & set(traces.fields)


def test_indexing_is_numpys(tmp_path):
    wide = np.tile(TRACES, 300)
    traces = pickle.loads(pickle.dumps(open_traces(npy(tmp_path, wide))))
    s = np.s_
    for key in 3, -1, s[::-5], s[4:4], s[2, 9], s[:, 7], s[1:9:2, -8:], [5, 2], TEXTS[:, 0] > 99:
        np.testing.assert_array_equal(traces[key], wide[key], strict=True)
    assert len(list(traces)) == 24
    assert all((block == wide[rows]).all() for rows, block in traces.batches())


def test_a_segments_own_array_is_read_without_its_padding(tmp_path):
    project(tmp_path, TRACES)
    assert len(open_traces(tmp_path / "data/0_traces.npy")) == 10
    assert len(open_traces(tmp_path / "data")) == 27
    config = tmp_path / "data/config_0_.cfg"
    config.write_bytes(config.read_bytes().replace(b"= 10", b"= 999999999999"))
    with pytest.raises(InputError, match="claims 999,999,999,999 traces"):
        open_traces(tmp_path)


@pytest.mark.parametrize("write", [npy, npz, packed, ets, trs])
def test_every_truncation_is_named(tmp_path, write):
    path = write(tmp_path, TRACES)
    for size in [*range(path.stat().st_size - 1, 40, -211), 9, 3, 1, 0]:
        os.truncate(path, size)
        with pytest.raises(InputError, match=r"truncated|is empty"):
            open_traces(path)


def test_a_header_that_claims_an_absurd_size_is_refused(tmp_path):
    path = npy(tmp_path, TRACES)
    path.write_bytes(
        path.read_bytes().replace(b"(24, 40), }" + b" " * 12, b"(24000000000000, 40), }")
    )
    with pytest.raises(InputError, match="claims the shape"):
        open_traces(path)
    path.write_bytes(b"\x93NUMPY\x02\x00\xff\xff\xff\x7f{")
    with pytest.raises(InputError, match="absurdly long"):
        open_traces(path)
    path = trs(tmp_path, TRACES)
    content = path.read_bytes()
    for count in 2**31 - 1, -1:
        path.write_bytes(content.replace(b"A\x04\x18\0\0\0", b"A\x04" + struct.pack("<i", count)))
        with pytest.raises(InputError, match=f"claims {count:,} traces"):
            open_traces(path)
    for chunks in None, (10, 10):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file.create_dataset("traces", (10**9, 10**6), "i2", chunks=chunks)
        with pytest.raises(InputError, match="only 0% of that was written"):
            open_traces(tmp_path / "a.h5")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_nothing_is_unpickled(tmp_path):
    trap = np.array([[Trap(tmp_path / "sprung")]] * 24)
    (tmp_path / "b.npy").write_bytes(pickle.dumps(trap))
    for path in npy(tmp_path, trap), npz(tmp_path, trap), tmp_path / "b.npy":
        with pytest.raises(InputError, match="never unpickles"):
            open_traces(path)
    with pytest.raises(InputError, match="never unpickles"):
        pqlab.analyze(ets(tmp_path, TRACES), tmp_path / "a.npy")
    assert not (tmp_path / "sprung").exists()
    np.load(tmp_path / "a.npy", allow_pickle=True)
    assert (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (TRACES[0], r"not \(traces, samples\)"),
        (TRACES[:0], "no traces"),
        (TRACES[:, :0], "no samples"),
        (TRACES * 1j, "integers or floats"),
        (TRACES.astype(str), "integers or floats"),
    ],
)
def test_an_array_that_is_no_traces_is_refused(tmp_path, array, cause):
    with pytest.raises(InputError, match=cause):
        open_traces(npy(tmp_path, array))


def test_a_changed_byte_in_an_archive_is_found(tmp_path):
    path = npz(tmp_path, TRACES)
    path.write_bytes(path.read_bytes().replace(TRACES[5].tobytes(), TRACES[6].tobytes()))
    with pytest.raises(InputError, match="CRC"):
        open_traces(path)


def test_metadata_is_never_taken_for_the_traces(tmp_path):
    np.savez(tmp_path / "a.npz", power=TRACES, trace_inputs=TEXTS)
    assert open_traces(tmp_path / "a.npz").origin.setup == {"Array": "power"}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["plaintext"] = TEXTS
    with pytest.raises(InputError, match="--dataset"):
        open_traces(tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "a") as file:
        file.create_dataset("waves", (24,), h5py.vlen_dtype("f8"))
    with pytest.raises(InputError, match="ragged"):
        open_traces(tmp_path / "a.h5")


@pytest.mark.parametrize("name", ["b.trs", "b.npy"])
def test_exported_groups_keep_their_meaning(tmp_path, name):
    own, given = np.arange(24) % 2 == 0, np.arange(24) % 12 < 5
    np.savez(tmp_path / "a.npz", traces=TRACES, group=own.astype(np.uint16))
    for groups, expected in (None, own), (given, given):
        pqlab.export(tmp_path / "a.npz", tmp_path / name, groups, force=True)
        assert pqlab.analyze(tmp_path / name).class_traces[1] == expected.sum()


def test_one_of_several_arrays_is_chosen_by_name(tmp_path):
    np.savez(tmp_path / "a.npz", em=TRACES, power=-TRACES)
    with pytest.raises(InputError, match="'em', 'power'; name the traces with --dataset"):
        open_traces(tmp_path / "a.npz")
    np.testing.assert_array_equal(open_traces(tmp_path / "a.npz", dataset="power"), -TRACES)


@pytest.mark.parametrize(
    ("traces", "coding"),
    [
        (TRACES, "i2"),
        (TRACES.astype("u1") + 150, "i2"),
        (TRACES.astype("u2") + 60_000, "i4"),
        (TRACES / 1024, "f4"),
    ],
)
def test_an_export_loses_nothing(tmp_path, traces, coding):
    source, groups = ets(tmp_path, traces), np.arange(24) % 2 == 0
    for name in "b.trs", "b.npy":
        assert pqlab.export(source, tmp_path / name, groups) == []
        assert pqlab.analyze(tmp_path / name).verdict == pqlab.analyze(source, groups).verdict
        with pytest.raises(InputError, match="--force"):
            pqlab.export(source, tmp_path / name)
    np.testing.assert_array_equal(np.load(tmp_path / "b.npy"), traces, strict=True)
    np.testing.assert_array_equal(np.load(tmp_path / "b.text.npy"), TEXTS)
    with trsfile.open(str(tmp_path / "b.trs")) as file:
        assert file[0].samples.dtype == coding
        np.testing.assert_array_equal([trace.samples for trace in file], traces)
        np.testing.assert_array_equal([trace.parameters["text"].value for trace in file], TEXTS)


def test_an_export_says_when_it_rounds_and_never_replaces_its_source(tmp_path):
    source = npy(tmp_path, TRACES / 3)
    assert "rounded" in pqlab.export(source, tmp_path / "b.trs")[0]
    with pytest.raises(InputError, match="which is an input"):
        pqlab.export(source, source, force=True)
