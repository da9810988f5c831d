"""Each label reaches its own trace, however it is written; or the files are refused."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from pqlab import InputError, open_traces
from pqlab_analysis.groups import match_groups
from support.analysis.forms import LABELS, NAMES, SHUFFLED, TEXTS, TRACES, expected, matched, save

DIGITS = "".join(map(str, LABELS))
IN_ORDER = range(40)


def words(zero, one):
    return np.array([zero, one])[LABELS].tolist()


@pytest.fixture
def plain(tmp_path):
    np.save(tmp_path / "t.npy", TRACES)
    return tmp_path / "t.npy"


LISTS = {
    "words": words("random", "fixed"),
    "header": ["class", *words("Random", "FIXED")],
    "on one line": [words("random", "fixed")],
    "printed": [str(words("rand", "fix"))],
    "letters": words("R", "F"),
    "any two words": ["kind", *words("A", "B")],
    "yes and no": ["fixed", *words("no", "yes")],
    "phrases": words("random key", "fixed key"),
    "table": ["trace,set", *enumerate(words("random", "fixed"))],
    "R": ['"group"', *(f'"{n + 1}",{label}' for n, label in enumerate(LABELS))],
    "digits": [DIGITS],
    "wrapped digits": ["Groups:", DIGITS[:16], DIGITS[16:32], DIGITS[32:]],
    "spaced digits": [" ".join(DIGITS[n : n + 8] for n in range(0, 40, 8))],
    "run of letters": ["".join(words("R", "F"))],
    "padded": words("00", "01"),
    "footer": [*LABELS, "End of data", "Total,40"],
    "table with footer": ["id,group", *enumerate(LABELS), "40 rows"],
    "total": ["file,group", *([f"t{n}", label] for n, label in enumerate(LABELS)), "Total,17"],
    "pandas' header": [0, *words("False", "True")],
}


@pytest.mark.parametrize("name", LISTS)
def test_labels_as_they_are_saved(tmp_path, plain, name):
    assert matched(plain, save(tmp_path / "g.csv", *LISTS[name])) == expected()


def test_words_name_the_groups(tmp_path, plain):
    for labels in (
        words("masked", "unmasked"),
        save(tmp_path / "g.txt", *words("masked", "unmasked")),
    ):
        _, groups = match_groups(open_traces(plain), labels)
        assert groups.names == ("masked", "unmasked") and (groups.labels == LABELS).all()


def sheet(tmp_path, header, key, order):
    return save(tmp_path / "t.csv", [header, *NAMES], *([key(n), *TRACES[n]] for n in order))


def table(tmp_path, header, key, order):
    return save(tmp_path / "g.csv", [header, "group"], *([key(n), LABELS[n]] for n in order))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (("", str), ("", str)),
        (("id", lambda n: 7 * n + 100), ("Trace ID", lambda n: f"{7 * n + 100}.0")),
        (("name", "t{}".format), ("file", "C:\\run2\\T{}.bin".format)),
        (("name", "C1_{:05}".format), ("index", str)),
        (
            ("name", lambda n: TEXTS[n].tobytes().hex()),
            ("name", lambda n: TEXTS[n].tobytes().hex()),
        ),
    ],
)
def test_traces_and_labels_are_joined_by_index_or_name(tmp_path, ours, theirs):
    for order, other in (SHUFFLED, IN_ORDER), (IN_ORDER, SHUFFLED), (SHUFFLED[:30], SHUFFLED[::-1]):
        found = matched(sheet(tmp_path, *ours, order), table(tmp_path, *theirs, other))
        assert found == expected(order=order)


def test_files_are_joined_to_labels_in_the_order_of_the_alphabet(tmp_path):
    for number, row in enumerate(TRACES):
        save(tmp_path / f"d/trace{number}.csv", *row)
    labels = table(tmp_path, "file", "trace{}.csv".format, sorted(IN_ORDER, key=str))
    assert matched(tmp_path / "d", labels) == expected()


def test_an_index_that_was_kept_counts_before_a_new_one(tmp_path):
    places = list(enumerate(SHUFFLED))
    labels = save(tmp_path / "g.csv", ",index,group", *([k, n, LABELS[n]] for k, n in places))
    assert matched(sheet(tmp_path, "", str, IN_ORDER), labels) == expected()
    rows = ([k, n, *TRACES[n]] for k, n in places)
    traces = save(tmp_path / "t.csv", ["", "index", *NAMES], *rows)
    assert matched(traces, table(tmp_path, "", str, IN_ORDER)) == expected(order=SHUFFLED)


def test_a_bare_index_joins_too(tmp_path):
    traces = save(tmp_path / "t.csv", *([n, *TRACES[n]] for n in SHUFFLED))
    assert matched(traces, save(tmp_path / "g.csv", *enumerate(LABELS))) == expected(order=SHUFFLED)


def test_what_cannot_be_joined_is_refused(tmp_path, plain):
    traces = sheet(tmp_path, "", str, SHUFFLED)
    for key, order, cause in [
        (lambda n: n + 1, IN_ORDER, "no label for '0'"),
        (str, range(39), "no label for '39'"),
        (str, [*IN_ORDER, 5], "repeats"),
    ]:
        with pytest.raises(InputError, match=cause):
            matched(traces, table(tmp_path, "", key, order))
    with pytest.raises(InputError, match=r"t\.csv has its rows out of order"):
        matched(traces, save(tmp_path / "g.txt", *LABELS))
    with pytest.raises(InputError, match=r"g\.csv has its rows out of order"):
        matched(plain, table(tmp_path, "file", "t{}.bin".format, sorted(IN_ORDER, key=str)))


def test_batches_that_each_count_from_zero_go_by_order(tmp_path, plain):
    labels = table(tmp_path, "", lambda n: n % 25, IN_ORDER)
    traces = sheet(tmp_path, "", lambda n: n % 25, IN_ORDER)
    assert matched(plain, labels) == matched(traces, labels) == expected()


@pytest.mark.parametrize("kind", ["bytes", "doubles", "hex", "columns"])
def test_a_part_of_a_field(tmp_path, kind):
    texts = TEXTS.copy()
    texts[LABELS == 1, 2:5] = 0xDA, 0x39, 0x00
    texts[:, 15] = texts[:, 15] & 0x7F | LABELS << 7
    path = tmp_path / "a.npz"
    hexes = [text.tobytes().hex() for text in texts]
    np.savez(path, traces=TRACES, pt={"bytes": texts, "hex": hexes}.get(kind, texts * 1.0))
    if kind == "columns":
        header = [*(f"pt{n}" for n in range(16)), *NAMES]
        path = save(tmp_path / "t.csv", header, *np.c_[texts, TRACES])
    for choice in "pt[2:5]", "PT[2:4]=da39", "pt[2]=0xda", "pt[2]=218", "pt[3]", "pt[-1] & 0x80":
        assert matched(path, group_by=choice) == expected()
    assert matched(path, group_by="pt[15]&128=0")[1] == (1 - LABELS).tolist()
    for choice, cause in {
        "pt[16]": r"parts are \[0:16\]",
        "pt[4:99]": r"parts are \[0:16\]",
        "pt[6:9]": "not fixed in one class",
        "pt[2:4]=da": "4 hex digits",
    }.items():
        with pytest.raises(InputError, match=cause):
            matched(path, group_by=choice)


def arrays(path, **named):
    if path.suffix == ".h5":
        with h5py.File(path, "w") as file:
            file.update(named)
    elif path.suffix == ".mat":
        savemat(path, {name: values * 1.0 for name, values in named.items()})
    elif path.suffix == ".npy":
        for place, (name, values) in enumerate(named.items()):
            np.save(path.with_suffix(f".{name}.npy") if place else path, values)
    else:
        np.savez(path, **named)
    return path


@pytest.mark.parametrize("key", ["index", "trace_id", "shot"])
@pytest.mark.parametrize("suffix", ["npz", "h5", "mat", "npy"])
def test_an_array_of_labels_is_joined_by_the_index_beside_it(tmp_path, plain, suffix, key):
    labels = arrays(tmp_path / f"g.{suffix}", labels=LABELS[SHUFFLED], **{key: SHUFFLED})
    traces = arrays(tmp_path / "a.npz", traces=TRACES, **{key: np.arange(40)})
    assert matched(traces, labels) == expected()
    with pytest.raises(InputError, match=f"out of order, by '{key}'"):
        matched(plain, labels)


def uid(n):
    return TEXTS[n].tobytes().hex()


@pytest.mark.parametrize(
    ("ours", "theirs", "key"),
    [
        ("n", "N", str),
        ("shot", "run", lambda n: n + 1000),
        ("seq", "", str),
        ("uid", "uid", lambda n: 977 * n % 10007),
        ("uuid", "uuid", uid),
        ("plaintext", "plaintext", uid),
        ("timestamp", "timestamp", lambda n: 1.7e9 + n / 8),
        ("name", "name", "Wave {}".format),
    ],
)
def test_a_column_with_the_same_values_is_a_key_under_any_name(tmp_path, ours, theirs, key):
    for order, other in (SHUFFLED, IN_ORDER), (IN_ORDER, SHUFFLED), (SHUFFLED, SHUFFLED):
        found = matched(sheet(tmp_path, ours, key, order), table(tmp_path, theirs, key, other))
        assert found == expected(order=order)


def test_a_key_counts_before_a_new_index_in_both_files(tmp_path):
    rows = ([k, uid(n), *TRACES[n]] for k, n in enumerate(SHUFFLED))
    traces = save(tmp_path / "t.csv", ["", "uid", *NAMES], *rows)
    labels = save(tmp_path / "g.csv", ",uid,group", *([n, uid(n), LABELS[n]] for n in IN_ORDER))
    assert matched(traces, labels) == expected(order=SHUFFLED)


def test_a_key_of_any_name_that_cannot_join_is_refused(tmp_path):
    traces = sheet(tmp_path, "n", str, SHUFFLED)
    with pytest.raises(InputError, match=r"t\.csv has its rows out of order, by 'n'"):
        matched(traces, save(tmp_path / "g.txt", *LABELS))
    with pytest.raises(InputError, match="no label for '0'"):
        matched(traces, table(tmp_path, "n", lambda n: n + 1, IN_ORDER))

    def text(n):
        return uid(0 if LABELS[n] else n)

    traces = sheet(tmp_path, "pt", text, SHUFFLED)
    with pytest.raises(InputError, match="repeats"):
        matched(traces, table(tmp_path, "pt", text, IN_ORDER))
    assert matched(traces, table(tmp_path, "pt", text, SHUFFLED)) == expected(order=SHUFFLED)


def test_namesakes_with_other_values_are_no_key(tmp_path):
    traces = sheet(tmp_path, "timestamp", lambda n: 3 * n + 0.25, IN_ORDER)
    labels = table(tmp_path, "timestamp", lambda n: 1_700_000_000 + n, IN_ORDER)
    assert matched(traces, labels) == expected()


@pytest.mark.parametrize(("step", "samples"), [(1, TRACES), (1, TRACES / 1024), (7, TRACES / 1024)])
def test_ids_without_a_header_join_wherever_they_start(tmp_path, step, samples):
    for order, other in (SHUFFLED, IN_ORDER), (IN_ORDER, SHUFFLED):
        traces = save(tmp_path / "t.csv", *([1000 + step * n, *samples[n]] for n in order))
        labels = save(tmp_path / "g.csv", *([1000 + step * n, LABELS[n]] for n in other))
        assert matched(traces, labels) == expected(samples, order)


def test_an_id_that_looks_like_a_sample_is_refused(tmp_path):
    traces = save(tmp_path / "t.csv", *([1000 + 7 * n, *TRACES[n]] for n in SHUFFLED))
    labels = save(tmp_path / "g.csv", *([1000 + 7 * n, LABELS[n]] for n in IN_ORDER))
    with pytest.raises(InputError, match=r"first column of samples .* is an index"):
        matched(traces, labels)


@pytest.mark.parametrize("form", ["{:.18e}", "{:.1f}", '"{:,}"'])
def test_an_index_joins_however_its_numbers_are_written(tmp_path, form):
    traces = sheet(tmp_path, "shot", lambda n: n + 990, IN_ORDER)
    labels = table(tmp_path, "run", lambda n: form.format(n + 990), SHUFFLED)
    assert matched(traces, labels) == expected()
