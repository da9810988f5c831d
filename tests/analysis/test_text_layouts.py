"""Where a text file has its samples: among headers, names, metadata, times and footers."""

import numpy as np
import pytest

from pqlab import InputError, open_traces
from pqlab_analysis.traces import text_lines
from support.analysis.forms import (
    BY_CLASS,
    LABELS,
    NAMES,
    SHAPED,
    TEXTS,
    TRACES,
    expected,
    matched,
    save,
)

ROWS, COLUMNS = TRACES.tolist(), TRACES.T.tolist()
WORDS = np.array(["random", "fixed"])[LABELS]
HEX = [text.tobytes().hex() for text in TEXTS]
WAVES = [f"Wave {n}" for n in range(40)]
TIMES = [f"{2e-9 * (n - 5):.4e}" for n in range(24)]


def led(values, rows=ROWS):
    return [[value, *row] for value, row in zip(values, rows, strict=True)]


def named(pattern, rows=ROWS):
    return led(map(pattern.format, range(len(rows))), rows)


SHEETS = {
    "times": [TIMES, *ROWS],
    "whole times": [range(-8, 88, 4), *ROWS],
    "uneven times": [[n * n for n in range(24)], *ROWS],
    "times with units": [[f"{100 * n}ns" if n < 10 else f"{n / 10}us" for n in range(24)], *ROWS],
    "times and index": [["", *TIMES], *named("{}")],
    "times and label": [["label", *TIMES], *led(WORDS)],
    "row names": named("trace_{}"),
    "row names of R": [[f'"V{n}"' for n in range(24)], *named('"{}"')],
    "bare index": led(range(1, 41)),
    "bare words": led(WORDS),
    "bare hex": led(HEX),
    "bare flags": [[*row, label] for row, label in zip(ROWS, LABELS, strict=True)],
    "footer": [*ROWS, "", "End of data", "Traces,40"],
    "summary": [["name", *NAMES], *named("t{}"), ["Mean", *TRACES.mean(axis=0)]],
    "joined files": [NAMES, *ROWS[:9], NAMES, *ROWS[9:]],
    "joined times": [TIMES, *ROWS[:9], TIMES, *ROWS[9:]],
    "unknown metadata": [["vcc", *NAMES], *led(np.linspace(3.2, 3.4, 40))],
    "time of capture": [["time", *NAMES], *led(np.arange(40) / 8)],
    "bytes": [[*(f"r{n}" for n in range(16)), *NAMES], *np.c_[TEXTS, TRACES]],
    "many bytes": [[*(f"pt_{n}" for n in range(32)), *NAMES], *np.c_[TEXTS, TEXTS, TRACES]],
    "two probes": [[f"{'em' if n < 6 else 'power'}{n}" for n in range(24)], *ROWS],
    "columns": COLUMNS,
    "columns of one name": [["Ampl", *(f"Ampl.{n}" for n in range(1, 40))], *COLUMNS],
    "named columns": [WAVES, *COLUMNS],
    "timed columns": [["Time (s)", *WAVES], *led(TIMES, COLUMNS)],
    "times last": [[*WAVES, "t_ns"], *([*row, 4 * n] for n, row in enumerate(COLUMNS))],
    "remark of two lines": [[*NAMES, "note"], [*ROWS[0], '"loud,\nagain"'], *ROWS[1:]],
    "bare timed columns": led(TIMES, COLUMNS),
    "pandas columns": [["", *range(40)], *named("{}", COLUMNS)],
    "pandas, turned": [["", *range(40)], ["label", *LABELS], *named("s{}", COLUMNS)],
    "segments": ["Time,Ampl", *led(TIMES * 40, TRACES.reshape(-1, 1))],
    "LeCroy segments": [
        *("LECROY,1,Waveform", "Segments,40,SegmentSize,24", "Segment,TrigTime,TimeSinceSegment1"),
        *(f"#{n},01-Jan-2025 10:00:00,{n}" for n in range(1, 41)),
        *("Time,Ampl", *led(np.arange(960) * 1e-9, TRACES.reshape(-1, 1))),
    ],
}


@pytest.mark.parametrize("batch", [1 << 18, 300])
@pytest.mark.parametrize("name", SHEETS)
def test_a_layout_gives_the_clean_traces(tmp_path, monkeypatch, name, batch):
    monkeypatch.setattr(text_lines, "_BATCH_CHARACTERS", batch)
    assert matched(save(tmp_path / "t.csv", *SHEETS[name]), LABELS) == expected()


@pytest.mark.parametrize("name", ["times and label", "bare words", "pandas, turned"])
def test_labels_beside_the_samples_are_the_groups(tmp_path, name):
    assert matched(save(tmp_path / "t.csv", *SHEETS[name])) == expected()


def test_labels_above_timed_columns_are_the_groups(tmp_path):
    rows = ["Time", *WAVES], ["label", *LABELS], *led(TIMES, COLUMNS)
    assert matched(save(tmp_path / "t.csv", *rows)) == expected()


def test_metadata_becomes_fields(tmp_path):
    traces = open_traces(save(tmp_path / "t.csv", *SHEETS["bytes"]))
    np.testing.assert_array_equal(traces.fields["r"], TEXTS)
    assert "'r0'" in traces.origin.warnings[0]
    rows = ([*text, *row] for text, row in zip(TEXTS.tolist(), TRACES / 1024, strict=True))
    traces = open_traces(save(tmp_path / "t.csv", *rows))
    np.testing.assert_array_equal(traces, TRACES / 1024)
    np.testing.assert_array_equal(traces.fields["leading"], TEXTS)


def test_small_samples_at_the_side_stay_samples(tmp_path):
    samples = np.c_[LABELS, TRACES % 9]
    np.testing.assert_array_equal(open_traces(save(tmp_path / "t.csv", *samples)), samples)


def test_a_named_row_that_was_cut_off_is_no_footer(tmp_path):
    with pytest.raises(InputError, match="truncated: line 41"):
        open_traces(save(tmp_path / "t.csv", *named("trace_{}"), "trace_40,51"))


@pytest.mark.parametrize("first", ["n/a,5", ",5", "0,OVER"])
def test_a_faulty_first_sample_is_no_title(tmp_path, first):
    with pytest.raises(InputError, match="line 2 "):
        open_traces(save(tmp_path / "t.csv", "Time,Ampl", first, *led(range(1, 41), TRACES[:, :1])))


def tektronix(row):
    notes = ["Record Length,2.4e+01,", "Source,CH1,", "Vertical Units,V,", *[",,"] * 21]
    return [f"{note},{time},  {v}," for note, time, v in zip(notes, TIMES, row, strict=True)]


SCOPES = {
    "LeCroy": lambda row: ["LECROY,1,Waveform", "Segments,1,SegmentSize,24", "Time,Ampl", *row],
    "Keysight": lambda row: ["x-axis,1", "second,Volt", *row],
    "Rigol": lambda row: ["X,CH1,Start,Increment,", "Sequence,Volt,-1e-3,5e-6,", *named("{}", row)],
    "Tektronix": tektronix,
    "PicoScope": lambda row: ["Time,Channel A", "(us),(mV)", "", *row],
    "no header": lambda row: row,
    "one column": list,
    "one row": lambda row: [row],
}


@pytest.mark.parametrize("scope", SCOPES)
def test_a_folder_with_a_file_for_each_trace(tmp_path, scope):
    for number, row in enumerate(TRACES):
        row = row if scope in ("Tektronix", "one column", "one row") else row[:, None]
        row = led(TIMES, row) if np.ndim(row) > 1 and scope != "Rigol" else row
        save(tmp_path / f"C1-{number}.csv", *SCOPES[scope](row))
    labels = save(tmp_path / "labels.csv", *LABELS)
    assert matched(tmp_path, labels) == expected()
    assert tmp_path / "C1-7.csv" in open_traces(tmp_path).files
    save(tmp_path / "C1-7.csv", *TRACES[7, :20])
    with pytest.raises(InputError, match=r"C1-7\.csv has traces of 20 samples"):
        open_traces(tmp_path)


def test_channels_are_never_mixed(tmp_path):
    for number, row in enumerate(TRACES):
        save(tmp_path / f"both/{number}.csv", "Time,CH1,CH2", *led(TIMES, np.c_[-row, row]))
        for channel, values in (1, -row), (2, row):
            save(tmp_path / f"each/C{channel}-{number}.txt", *values)
    with pytest.raises(
        InputError, match="2 channels; choose one with --dataset, from 'CH1', 'CH2'"
    ):
        open_traces(tmp_path / "both")
    with pytest.raises(InputError, match=r"'C1-#\.txt', 'C2-#\.txt'; name the traces with --data"):
        open_traces(tmp_path / "each")
    assert matched(tmp_path / "both", LABELS, dataset="CH2") == expected()
    assert matched(tmp_path / "each", LABELS, dataset="C2-#.txt") == expected()


@pytest.mark.parametrize("pattern", ["{word}/t{n}.csv", "{word}_{n}.csv", "t{n}_{word}.csv"])
def test_files_that_are_named_for_their_class(tmp_path, pattern):
    for n, word in enumerate(WORDS):
        save(tmp_path / pattern.format(n=n, word=word), *TRACES[n])
    assert matched(tmp_path) == expected(order=BY_CLASS)


def test_an_orientation_in_doubt_needs_the_users_word(tmp_path):
    square, labels = save(tmp_path / "t.csv", *TRACES[:24].T), LABELS[:24]
    with pytest.raises(InputError, match=r"ambiguous.*fit both.*--traces-in"):
        matched(square, labels)
    assert matched(square, labels, traces_in="columns") == expected(order=slice(24))
    assert matched(square, labels, traces_in="rows")[0] == TRACES[:24].T.tolist()
    assert matched(save(square, *SHAPED[:24]), labels) == expected(SHAPED, slice(24))
    np.save(tmp_path / "t.npy", SHAPED[:24].T)
    with pytest.raises(InputError, match=r"ambiguous.*--traces-in"):
        matched(tmp_path / "t.npy", labels)
    np.save(tmp_path / "t.npy", SHAPED)
    with pytest.raises(InputError, match=r"40 rows look like traces, but the 24 labels"):
        matched(tmp_path / "t.npy", labels)


WORDS_OF_KEY = np.random.default_rng(2).integers(-1664, 3329, (40, 256))


def beside(path, header, metadata, samples):
    rows = ([*ours, *theirs] for ours, theirs in zip(metadata.tolist(), samples, strict=True))
    return save(path, *([header] if header else []), *rows)


@pytest.mark.parametrize("stem", ["coeff", "word", "sk", "secret_"])
@pytest.mark.parametrize(
    ("names", "samples"),
    [(NAMES, TRACES / 1024), (NAMES, TRACES), ([f"V{n}" for n in range(24)], TRACES / 1024)],
)
def test_numbered_columns_of_whole_numbers_are_fields(tmp_path, stem, names, samples):
    header = [*(f"{stem}{n}" for n in range(4)), *names]
    traces = open_traces(beside(tmp_path / "t.csv", header, WORDS_OF_KEY[:, :4], samples))
    np.testing.assert_array_equal(traces, samples)
    np.testing.assert_array_equal(traces.fields[stem.rstrip("_")], WORDS_OF_KEY[:, :4])


@pytest.mark.parametrize(
    ("stem", "metadata", "samples"),
    [
        ("s", WORDS_OF_KEY, TRACES / 1024),
        ("s", WORDS_OF_KEY[:, :32] % 256, TRACES % 256),
        ("s", WORDS_OF_KEY[:, :4] / 7, TRACES / 1024),
        ("v", WORDS_OF_KEY[:, :4], TRACES),
    ],
)
def test_runs_of_columns_in_doubt_need_the_users_word(tmp_path, stem, metadata, samples):
    header = [*(f"c{n}" for n in range(metadata.shape[1])), *(f"{stem}{n}" for n in range(24))]
    path = beside(tmp_path / "t.csv", header, metadata, samples)
    with pytest.raises(InputError, match="may be metadata; name the samples with --dataset"):
        open_traces(path)
    assert matched(path, LABELS, dataset=f"{stem}#") == expected(samples)
    assert matched(path, LABELS, dataset=f"c#,{stem}#") == expected(np.c_[metadata, samples])
    with pytest.raises(InputError, match=f"choose from 'c#', '{stem}#'"):
        open_traces(path, dataset="x#")


@pytest.mark.parametrize("count", [1, 4])
def test_whole_numbers_without_a_name_are_no_samples_beside_fractions(tmp_path, count):
    samples = np.c_[TRACES[:, :9] / 1024, np.zeros(40), TRACES[:, 9:] / 1024, np.zeros(40)]
    traces = open_traces(beside(tmp_path / "t.csv", None, WORDS_OF_KEY[:, :count], samples))
    np.testing.assert_array_equal(traces, samples)
    np.testing.assert_array_equal(traces.fields["leading"], WORDS_OF_KEY[:, :count])


@pytest.mark.parametrize("samples", [TRACES, TRACES % 256])
def test_whole_samples_are_not_dropped_for_a_column_of_fractions(tmp_path, samples):
    path = beside(tmp_path / "t.csv", None, WORDS_OF_KEY[:, :1] / 7, samples)
    with pytest.raises(InputError, match="24 columns of whole numbers beside 1 of fractions"):
        open_traces(path)
