"""Groups from the fields of a set of traces."""

import h5py
import numpy as np
import pytest

from pqlab import InputError, open_traces
from pqlab_analysis.groups import find_groups

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.random(9000) < 0.3


def field(fixed_in):
    return np.where(fixed_in[:, None], np.uint8(0xAB), RANDOM.integers(0, 256, (9000, 4), np.uint8))


def with_fields(tmp_path, **fields):
    np.savez(tmp_path / "a.npz", traces=np.zeros((9000, 1), np.int8), **fields)
    return open_traces(tmp_path / "a.npz")


@pytest.mark.parametrize("labels", [LABELS, np.sort(LABELS)])
def test_the_fixed_value_is_group_1(tmp_path, labels):
    always, never = field(labels | True), field(labels & False)
    traces = with_fields(tmp_path, key=always, text=field(labels), out=field(labels), iv=never)
    for choice in None, "text", "TEXT", "text=0xABababab":
        groups = find_groups(traces, group_by=choice)
        assert (groups.labels == labels).all() and groups.names == ("other text", "fixed text")
    for choice, cause in {
        "key": "not fixed in one class",
        "iv": "not fixed in one class",
        "text=ab": "8 hex digits",
        "txet": "choose from 'key', 'text'",
    }.items():
        with pytest.raises(InputError, match=cause):
            find_groups(traces, group_by=choice)


def test_a_field_of_labels_is_taken_as_it_is(tmp_path):
    traces = with_fields(tmp_path, labels=LABELS, flag=~LABELS)
    assert (find_groups(traces).labels == LABELS).all()
    assert (find_groups(traces, group_by="flag").labels != LABELS).all()


def test_a_value_is_written_as_its_field_holds_it(tmp_path):
    kinds = np.where(LABELS, "fixed", "random")
    traces = with_fields(tmp_path, kind=kinds, number=12 * LABELS, text=field(LABELS).astype(int))
    for choice in "kind=fixed", "number=12", "text=abababab":
        assert (find_groups(traces, group_by=choice).labels == LABELS).all()
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["traces"], file["kind"] = np.zeros((50, 2)), kinds[:50].tolist()
    groups = find_groups(open_traces(tmp_path / "a.h5"), group_by="kind=fixed")
    assert (groups.labels == LABELS[:50]).all()


def test_nothing_is_guessed(tmp_path):
    with pytest.raises(InputError, match="split the traces differently"):
        find_groups(with_fields(tmp_path, key=field(LABELS), text=field(~LABELS)))
    with pytest.raises(InputError, match="add --groups"):
        find_groups(with_fields(tmp_path, key=field(LABELS & False), clipped=LABELS))
