"""MATLAB, LeCroy, ot-sca, appended arrays, an array for each trace or class, zipped projects."""

import os
import pickle
import shutil
import sqlite3
import struct
import tracemalloc
import zipfile
from contextlib import closing

import h5py
import numpy as np
import pytest
from scipy.io import savemat

import pqlab
from pqlab import InputError, open_traces
from support.analysis.forms import BY_CLASS, LABELS, SHAPED, TEXTS, TRACES, expected, matched, save

FIXED, RANDOM = TRACES[LABELS == 1], TRACES[LABELS == 0]


def matlab_7_3(path, **variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if isinstance(value, list):
                cells = [
                    file.create_dataset(f"#refs#/{n}", data=v[:, None]) for n, v in enumerate(value)
                ]
                file[name] = np.array([[cell.ref for cell in cells]], h5py.ref_dtype)
            else:
                file.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


MATLABS = {
    "4": lambda path, **v: savemat(path, v, format="4"),
    "5": lambda path, **v: savemat(path, v),
    "7": lambda path, **v: savemat(path, v, do_compression=True),
    "structure": lambda path, **v: savemat(path, {"data": v}),
    "7.3": matlab_7_3,
}


@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
@pytest.mark.parametrize("version", MATLABS)
def test_matlab(tmp_path, version, turn):
    path = tmp_path / "a.mat"
    MATLABS[version](path, fs=1e9, power=turn(TRACES), pt=turn(TEXTS), labels=LABELS)
    assert matched(path) == matched(path, path) == expected()
    traces = open_traces(path, traces_in="rows" if turn is np.asarray else "columns")
    np.testing.assert_array_equal(traces.fields["pt"], TEXTS)
    table = pickle.loads(pickle.dumps(traces.table))
    np.testing.assert_array_equal(table.read(range(3, 9), range(5, 7)), TRACES[3:9, 5:7])
    assert table.files and all(file.is_file() for file in table.files)


def test_matlab_cells(tmp_path):
    cells = np.empty(40, object)
    cells[:] = list(TRACES)
    savemat(tmp_path / "a.mat", {"traces": cells, "labels": LABELS})
    matlab_7_3(tmp_path / "b.mat", traces=list(TRACES), labels=LABELS)
    assert matched(tmp_path / "a.mat") == matched(tmp_path / "b.mat") == expected()
    words = np.array(["random", "fixed"], object)[LABELS]
    savemat(tmp_path / "a.mat", {"traces": TRACES, "labels": words})
    assert matched(tmp_path / "a.mat") == expected()


def test_a_matlab_matrix_is_not_held_in_memory(tmp_path):
    savemat(tmp_path / "a.mat", {"traces": np.ones((2000, 2000))})
    open_traces(tmp_path / "a.mat")  # with its imports
    tracemalloc.start()
    assert open_traces(tmp_path / "a.mat")[1999, 1999] == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 2000 * 8 / 4


def trc(path, codes, order="<", gain=0.25, offset=3.0):
    head, times = bytearray(346), bytes(16 * len(codes))
    head[:8], head[76:82] = b"WAVEDESC", b"LECROY"
    struct.pack_into(order + "2H", head, 32, codes.itemsize - 1, order == "<")
    struct.pack_into(order + "7I", head, 36, 346, 0, 0, len(times), 0, 0, codes.nbytes)
    struct.pack_into(order + "I", head, 144, len(codes))
    struct.pack_into(order + "2f", head, 156, gain, offset)
    rest = head + times + codes.astype(codes.dtype.newbyteorder(order)).tobytes()
    path.write_bytes(b"#9%09d" % len(rest) + rest)
    return path


@pytest.mark.parametrize("order", "<>")
def test_lecroy(tmp_path, order):
    for number, row in enumerate(TRACES):  # The scope's settings change on the way.
        trc(
            tmp_path / f"C2--{number}.trc",
            row[None] * (1 + number % 2),
            order,
            1 / (1 + number % 2),
            0,
        )
    assert matched(tmp_path, LABELS) == expected()
    assert len(open_traces(tmp_path).table.files) == 40
    codes = (TRACES - 500).astype(np.int8)
    np.testing.assert_array_equal(open_traces(trc(tmp_path / "a.trc", codes, order)), codes / 4 - 3)


def database(path, waves, metadata=None):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE traces (trace_id INTEGER PRIMARY KEY, wave, plaintext, key)")
        rows = ((2 * n + 1, wave.tobytes(), TEXTS[n].tobytes()) for n, wave in enumerate(waves))
        db.executemany("INSERT INTO traces VALUES (?, ?, ?, NULL)", rows)
        db.execute("CREATE TABLE metadata (data)")
        inner = pickle.dumps(metadata).decode("latin-1")
        db.execute("INSERT INTO metadata VALUES (?)", [pickle.dumps(inner)])
    return path


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


@pytest.mark.parametrize(
    "waves",
    [TRACES.astype("u2"), TRACES.astype("u2") + 32268, TRACES - 500, (TRACES - 500).astype("i1")],
)
def test_ot_sca(tmp_path, waves):
    metadata = {"cfg": {"num_samples": 48}, "trap": Trap(), "num_samples": 24}
    traces = open_traces(database(tmp_path / "a?#.db", waves, metadata))
    np.testing.assert_array_equal(traces, waves, strict=True)
    table = pickle.loads(pickle.dumps(traces.table))
    np.testing.assert_array_equal(table.read(range(3, 9), range(5, 7)), waves[3:9, 5:7])
    np.testing.assert_array_equal(traces.fields["plaintext"], TEXTS)
    assert list(traces.fields) == ["trace_id", "plaintext"]


def test_ot_sca_with_traces_of_two_lengths_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"trace 2 .* has 10 bytes, but trace 0 has 48"):
        open_traces(database(tmp_path / "a.db", [*TRACES[:2], TRACES[2, :5]]))


def appended(path, arrays):
    with path.open("wb") as file:
        for array in arrays:
            np.save(file, array)
    return path


@pytest.mark.parametrize(
    "arrays",
    [TRACES, TRACES[:, None], np.split(TRACES, [1, 2, 9]), [*TRACES[:7], *(TRACES[7:] * 1.0)]],
)
def test_appended_arrays(tmp_path, arrays):
    labels = appended(tmp_path / "g.npy", LABELS)
    assert matched(appended(tmp_path / "t.npy", arrays), labels) == expected()


def test_appended_arrays_of_another_shape_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"shapes \(40, 24\) and \(40,\)"):
        open_traces(appended(tmp_path / "t.npy", [TRACES, LABELS]))


@pytest.mark.parametrize("pattern", ["{}", "traces/{}", "trace_{}", "run{}/samples"])
def test_hdf5_with_a_dataset_for_each_trace(tmp_path, pattern):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for number, row in enumerate(TRACES):
            file[pattern.format(number)] = row
            file[pattern.format(number)].attrs["label"] = ["random", "fixed"][LABELS[number]]
            file[f"run{number}/plaintext"] = TEXTS[number]
    assert matched(tmp_path / "a.h5") == expected()
    fields = open_traces(tmp_path / "a.h5").fields
    np.testing.assert_array_equal(
        fields["plaintext" if "run" in pattern else "run/plaintext"], TEXTS
    )


def test_numpy_with_an_array_for_each_trace_or_batch(tmp_path):
    np.savez(tmp_path / "a.npz", *TRACES, labels=LABELS)
    for folder, count in ("each", 40), ("batches", 12):
        (tmp_path / folder).mkdir()
        for number, rows in enumerate(np.array_split(np.arange(40), count)):
            rows = rows[0] if count == 40 else rows
            np.save(tmp_path / folder / f"traces_{number}.npy", TRACES[rows])
            np.save(tmp_path / folder / f"labels_{number}.npy", LABELS[rows])
    for name in "a.npz", "each", "batches":
        assert matched(tmp_path / name) == expected()


def test_an_array_or_a_file_for_each_class(tmp_path):
    np.savez(tmp_path / "a.npz", traces_random=RANDOM, traces_fixed=FIXED, fixed_key=TEXTS[0])
    savemat(tmp_path / "a.mat", {"A": FIXED, "B": RANDOM})
    fixed, random = save(tmp_path / "d/fixed.csv", *FIXED), save(tmp_path / "d/random.csv", *RANDOM)
    for path in tmp_path / "a.npz", tmp_path / "d", (fixed, random), (random, fixed):
        assert matched(path) == expected(order=BY_CLASS)
        assert not open_traces(path).origin.ordered
    assert matched(tmp_path / "a.mat", dataset="A,B") == expected(order=BY_CLASS)
    assert open_traces(fixed).origin.ordered and random in open_traces((fixed, random)).files
    with pytest.raises(InputError, match="for both classes"):
        open_traces((fixed, fixed))
    with pytest.raises(InputError, match="leave out --groups"):
        pqlab.analyze((fixed, random), save(tmp_path / "g.txt", *LABELS))


def test_classes_in_columns(tmp_path):
    def pair(first, second):
        np.save(tmp_path / "a.npy", first)
        np.save(tmp_path / "b.npy", second)
        return tmp_path / "a.npy", tmp_path / "b.npy"

    assert matched(pair(SHAPED[LABELS == 1].T, SHAPED[LABELS == 0].T)) == expected(SHAPED, BY_CLASS)
    for doubtful in (SHAPED[:20].T, SHAPED[20:].T), (TRACES, TRACES[:, 1:]):
        with pytest.raises(InputError, match=r"ambiguous.*--traces-in"):
            open_traces(pair(*doubtful))
    paths = pair(SHAPED[:20].T, SHAPED[20:].T)
    np.testing.assert_array_equal(open_traces(paths, traces_in="columns"), SHAPED)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zipped_project(tmp_path, compression):
    np.save(tmp_path / "t.npy", np.pad(TRACES, ((0, 3), (0, 0))))
    np.save(tmp_path / "p.npy", TEXTS)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", compression) as archive:
        archive.writestr("run/a.cwp", "[Trace Management]\ntracefile0 = a_data\\config_0.cfg")
        archive.writestr("__MACOSX/run/._a.cwp", "\0")
        archive.writestr("run/a_data/config_0.cfg", "[Trace Config]\nnumTraces = 40\nprefix = 0")
        archive.write(tmp_path / "p.npy", "run/a_data/0textin.npy")
    with pytest.raises(InputError, match=r"lacks run/a_data/0traces\.npy"):
        open_traces(tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip", "a", compression) as archive:
        archive.write(tmp_path / "t.npy", "run/a_data/0traces.npy")
    traces = open_traces(tmp_path / "a.zip")
    np.testing.assert_array_equal(traces, TRACES)
    np.testing.assert_array_equal(traces.fields["textin"], TEXTS)


@pytest.mark.parametrize("name", ["5.mat", "7.mat", "7.3.mat", "a.trc", "a.db", "a.npy"])
def test_a_truncated_file_is_named(tmp_path, name):
    path = tmp_path / name
    write = {".trc": trc, ".db": database, ".npy": appended}.get(path.suffix)
    write(path, TRACES) if write else MATLABS[path.stem](path, traces=TRACES)
    for size in range(path.stat().st_size - 9, 200, -397):
        os.truncate(path, size)
        with pytest.raises(InputError, match="truncated"):
            open_traces(path)[:]


@pytest.mark.parametrize("name", ["a.npy", "a.h5", "a.csv", "a.cwp", "a.db", "a.zip"])
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    pointer = save(tmp_path / name, "version https://git-lfs.github.com/spec/v1", "size 9")
    shutil.copy(pointer, save(tmp_path / "d/traces.npy"))
    for traces, groups in (
        (pointer, None),
        (tmp_path / "d", None),
        (save(tmp_path / "t.csv", *TRACES), pointer),
    ):
        with pytest.raises(InputError, match=r"Git LFS pointer.*git lfs pull"):
            pqlab.analyze(traces, groups)


@pytest.mark.parametrize("size", [10, 15, 24])
def test_labels_that_were_appended_in_batches(tmp_path, size):
    def batches(name, values):
        return appended(tmp_path / name, np.split(values, range(size, 40, size)))

    traces = batches("t.npy", TRACES)
    for labels in LABELS, LABELS[:, None], np.array(["random", "fixed"])[LABELS]:
        assert matched(traces, batches("g.npy", labels)) == expected()
    batches("t.labels.npy", LABELS)
    assert matched(traces) == expected()
    (tmp_path / "d").mkdir()
    batches("d/traces.npy", TRACES)
    batches("d/labels.npy", LABELS)
    assert matched(tmp_path / "d") == expected()


def test_traces_that_were_appended_to_labels_are_refused(tmp_path):
    labels = appended(tmp_path / "g.npy", [LABELS, TRACES])
    with pytest.raises(InputError, match=r"shape \(40, 24\).* save only labels"):
        matched(appended(tmp_path / "t.npy", [TRACES]), labels)
