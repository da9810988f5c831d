"""CSV traces and files of groups, as programs, spreadsheets and people save them."""

import numpy as np
import pytest

from pqlab import InputError, open_traces
from pqlab_analysis.groups import match_groups

TRACES = [[1.5, -2.25, 1300.0, 4.0], [0.125, 7.0, -1e-05, 8.5], [9.0, 10.5, 11.0, -12.75]]
CLEAN = "1.5,-2.25,1300.0,4\n0.125,7,-1e-05,8.5\n9,10.5,11,-12.75\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
LABELS = [0, 1, 1, 0, 1, 0]
COLUMN = "0\n1\n1\n0\n1\n0\n"


def each_line(pattern, text=CLEAN):
    return "".join(pattern.format(line, n) + "\n" for n, line in enumerate(text.splitlines()))


def saved(tmp_path, content):
    path = tmp_path / "file.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read_groups(path, shape):
    np.save(path.with_name("traces.npy"), np.zeros(shape))
    traces = open_traces(path.with_name("traces.npy"), traces_in="rows")
    return match_groups(traces, path)[1].labels


def resaved(text):
    return {
        "clean": text,
        "crlf": text.replace("\n", "\r\n"),
        "cr": text.replace("\n", "\r"),
        "no last line end": text[:-1],
        "blank lines": "\n \n" + text.replace("\n", "\n\n"),
        "titles": "Run 7, bench 2\nSample rate: 29538459\n\n" + text,
        "comments": "# 1, 2, 3\n" + text + "# end\n",
        "windows title": ("Mesure n\xb0 3, \xb5V\n" + text).encode("cp1252"),
        "padded": each_line("  {} \t", text),
        **{code: text.encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")},
    }


SHEETS = {
    **resaved(CLEAN),
    **{repr(mark): CLEAN.replace(",", mark) for mark in (";", "\t", " ", "   ", "|", ", ", " ; ")},
    **{f"commas, {mark!r}": GERMAN.replace(";", mark) for mark in (";", "\t", " ")},
    "quoted": each_line('"{}"', CLEAN.replace(",", '","')),
    "quoted commas": each_line('"{}"', GERMAN.replace(";", '","')),
    "thousands": GERMAN.replace("1300,0", "1.300,0"),
    "spaced thousands": GERMAN.replace("1300,0", "1\u202f300,0"),
    "excel": "sep=;\nTitle;;;\n;;;\n" + GERMAN + ";;;\n",
    "header": "s0,s1,s2,s3\n" + CLEAN,
    "numbered header": "0,1,2,3\n" + CLEAN,
    "pandas": ",0,1,2,3\n" + each_line("{1},{0}"),
    "index": "Trace,a,b,c,d\n" + each_line("{1},{0}"),
    "remarks": "a,b,c,d,remark\n" + each_line("{},checked"),
    "sparse remarks": "a,b,c,d,note\n" + CLEAN.replace("8.5", "8.5,loud"),
    "commented header": "# label,a,b,c,d\n" + each_line("1,{}"),
    "short header": "label,samples\n" + each_line("1,{}"),
    "units": "label,a,b,c,d\n-,V,V,V,V\n" + each_line("1,{}"),
    "spaced hex": "plaintext,a,b,c,d\n" + each_line("00 11 2f,{}"),
    "padded titles": "Key,00ff,,\nDevice,stm32,,\n2024\n" + CLEAN,
    "last semicolons": each_line("{};"),
    "commas, ', '": GERMAN.replace(";", ", "),
    "wordy title": "Trace key of the third run\n" + CLEAN.replace(",", " "),
    "margins": each_line(",{},"),
    "minus signs": CLEAN.replace("-", "\u2212"),
}


@pytest.mark.parametrize("name", SHEETS)
def test_a_variant_gives_the_clean_traces(tmp_path, name):
    assert np.asarray(open_traces(saved(tmp_path, SHEETS[name]))).tolist() == TRACES


def test_traces_that_count_up_are_no_header(tmp_path):
    assert open_traces(saved(tmp_path, "0,1,2,3\n4,5,6,7\n")).shape == (2, 4)


def test_named_columns_are_fields(tmp_path):
    rows = each_line("{1},ab0{1},{0},1").replace(",1\n", ",0\n", 1)
    traces = open_traces(saved(tmp_path, "id,key,a,b,c,d,group\n" + rows))
    assert np.asarray(traces).tolist() == TRACES
    assert traces.fields["group"].ravel().tolist() == [0, 1, 1]
    assert traces.fields["key"][2] == b"ab02"


def test_a_column_that_numbers_the_rows_is_no_sample(tmp_path):
    traces = open_traces(saved(tmp_path, each_line("{1},{0}", CLEAN * 2)))
    assert traces[:].tolist() == TRACES * 2
    assert traces.fields["index"].ravel().tolist() == list(range(6))


def test_an_ambiguous_mark_needs_the_users_word(tmp_path):
    path = saved(tmp_path, "987;1.234\n2.345;12\n")
    with pytest.raises(InputError, match=r"line 1 of .* has '1\.234'.*--decimal"):
        open_traces(path)
    assert open_traces(path, decimal=",")[:].tolist() == [[987, 1234], [2345, 12]]
    assert open_traces(path, decimal=".")[:].tolist() == [[987, 1.234], [2.345, 12]]
    assert open_traces(saved(tmp_path, "987,1.234\n2.345,12\n"))[0].tolist() == [987, 1.234]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN[:-8], "ragged rows, or is truncated: line 3 has 3 values, but line 1 has 4"),
        (CLEAN.replace("7,", "7,7,"), "line 2 has 5 values"),
        (CLEAN.replace("7,", ","), "line 2 .* an empty cell where sample 1"),
        (CLEAN[3:], "line 1 .* an empty cell"),
        (CLEAN.replace("1.5", "x", 1), "line 1 .* 'x' where sample 0"),
        (CLEAN.replace("8.5", "NaN"), "sample 3 in line 2 .* is NaN"),
        ("nan,nan,nan,nan\n" + CLEAN, "sample 0 in line 1 .* is NaN"),
        (CLEAN.replace("8.5", "1e999"), "infinite"),
        (GERMAN.replace("8,5", "8.5"), "line 2 .* '8.5' .* with ',' as its decimal mark"),
        (CLEAN.replace("1.5", "#N/A", 1), "line 1 .* '#N/A' where sample 0"),
        ("a,b,c,d\n" + CLEAN.replace("1.5", "x", 1), "line 2 .* 'x' where sample 0"),
        ("-1,5,2,05\n" * 10, "commas both as decimal marks and between values"),
        ("s0,s1,s2\n" + CLEAN, "names 3 columns, but line 2 has 4 values"),
        (CLEAN + "End\n" + CLEAN, "line 4 .* 'End' among the rows"),
        (CLEAN + "-\n", "line 4 has 1 values"),
        ("a,b\nc,d\n", "no rows of numbers"),
        ("", "is empty"),
        (CLEAN + "\0" * 9, "zero byte"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        open_traces(saved(tmp_path, content))


LISTS = {
    **resaved(COLUMN),
    **{repr(mark): COLUMN.strip().replace("\n", mark) for mark in (",", ";", " ", "\t", ", ")},
    "header": "group\n" + COLUMN,
    "savetxt": "".join(f"{label:.18e}\n" for label in LABELS),
    "decimal commas": each_line("{},0", COLUMN),
    "quoted": each_line('"{},00"', COLUMN),
    "truth": COLUMN.replace("0", "False").replace("1", "TRUE"),
    "numbered": each_line("{1};{0}", COLUMN),
    "pandas": ",0\n" + each_line("{1},{0}", COLUMN),
    "named": "file,valid,class\n" + each_line("t{1}.bin,1,{0}", COLUMN).replace(",1,", ",0,", 1),
    "named row": "group," + COLUMN.strip().replace("\n", ","),
    "sparse notes": "# id,group,note\n" + each_line("{1},{0}", COLUMN).replace("2,1", "2,1,odd"),
    "printed": "[0 1 1 0\n 1 0]\n",
    "trailing commas": each_line("{},", COLUMN),
}


@pytest.mark.parametrize("name", LISTS)
def test_a_variant_gives_the_clean_groups(tmp_path, name):
    assert read_groups(saved(tmp_path, LISTS[name]), (6, 9)).tolist() == LABELS


@pytest.mark.parametrize("shape", [(6,), (6, 1), (1, 6)])
@pytest.mark.parametrize("dtype", ["?", "u1", ">i8", "f4", "U1"])
def test_groups_in_an_array(tmp_path, shape, dtype):
    np.save(tmp_path / "groups.npy", np.array(LABELS).astype(dtype).reshape(shape))
    assert read_groups(tmp_path / "groups.npy", (6, 9)).tolist() == LABELS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (COLUMN[2:], "5 labels, but there are 6 traces"),
        ("1,0\n0,0\n1,0\n", "3 labels"),
        (COLUMN + "1\n", "7 labels, but there are 6 traces"),
        (COLUMN + COLUMN[:6], "add --traces-in columns"),
        ("2\n" + COLUMN[2:], "line 1 .* has '2'"),
        (COLUMN[:-2] + "0.5\n", "line 6 .* has '0.5'"),
        (COLUMN[:-2] + "0,5\n", "line 6"),
        (COLUMN[:-2] + "nan\n", "line 6 .* has 'nan'"),
        (each_line("{1},{0}", COLUMN[:-2] + "x\n"), "line 6 .* has 'x'"),
        ("id,group\n" + each_line("{1},{0}", "n/a" + COLUMN[1:]), "line 2 .* has 'n/a'"),
        ("0,0\n3,0\n5,0\n1,1\n2,1\n4,1\n", "out of order"),
        (each_line("{0},{0}", COLUMN).replace("1,1", "2,1", 1), "several columns"),
        (each_line("{0},{0}", COLUMN), "several columns"),
        ("fixed\nrandom\n" * 2 + "fixed\nrandon\n", "line 6 .* has 'randon'"),
        ("one\ntwo\n", "no labels"),
    ],
)
def test_faulty_groups_are_refused_with_their_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_groups(saved(tmp_path, content), (6, 9))
