"""Reads a file that gives each trace's group, 0 or 1: text, CSV or .npy."""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.traces import npy
from pqlab_analysis.traces.formats import first_bytes, reading
from pqlab_analysis.traces.naming import names_groups
from pqlab_analysis.traces.table import Table, Transposed
from pqlab_analysis.traces.text_lines import Row, read_rows, top_rows
from pqlab_analysis.traces.text_numbers import is_number
from pqlab_analysis.traces.trace_set import Labels

_WORDS = {"0": 0, "1": 1, "false": 0, "true": 1}
_DECIMAL = re.compile(r"[-+]?0*0([.,]0*)?(e[-+]?\d+)?|(\+?0*1([.,]0*)?(e[-+]?0+)?)")
_NO_LABEL = 2
_FEW_VALUES = 8
_WIDEST_TABLE = 256


def _label(cell: str) -> int:
    if (label := _WORDS.get(word := cell.strip().strip("'").lower())) is not None:
        return label
    match = _DECIMAL.fullmatch(word)
    return int(bool(match[3])) if match else _NO_LABEL


def _is_value(cell: str) -> bool:
    return _label(cell) != _NO_LABEL or is_number(cell)


def table_labels(table: Table, source: object) -> Labels:
    """The labels in a table of one column, which messages call `source`."""
    if table.dtype.kind not in "biufSU":
        raise InputError(f"{source} holds {table.dtype}; groups must be 0 or 1")
    labels = np.empty(table.shape[0], np.uint8)
    for rows, block in table.blocks():
        values = block[:, 0]
        if table.dtype.kind in "SU":
            words, places = np.unique(values, return_inverse=True)
            text = [word.decode("latin-1") if isinstance(word, bytes) else word for word in words]
            found = np.array([_label(word) for word in text])[places]
        else:
            found = np.where((values == 0) | (values == 1), values, _NO_LABEL)
        if len(wrong := np.flatnonzero(found == _NO_LABEL)):
            raise InputError(
                f"groups must be 0 or 1, but {source} gives trace {rows.start + wrong[0]} the "
                f"label {values[wrong[0]].item()!r}".replace("label nan", "label NaN")
            )
        labels[rows.start : rows.stop] = found
    return labels


def _npy_labels(path: Path) -> Labels:
    stored = npy.Array(path)
    table = stored.table()
    if 1 not in table.shape:
        raise InputError(f"{path} has the shape {stored.shape}; give one label for each trace")
    return table_labels(table if table.shape[1] == 1 else Transposed(table), path)


def _refuse(path: Path, row: Row, column: int) -> InputError:
    cell = "".join(row.cells[column : column + 1]).strip()[:40]
    return InputError(
        f"groups must be 0 or 1, but line {row.line} of {path} has "
        + (repr(cell) if cell else "an empty cell")
    )


def _is_title(row: Row, following: Row | None) -> bool:
    """Whether a row at the top has text, or nothing, where the next row has a number."""
    if row.comment or not any(map(_is_value, row.cells)):
        return True
    if following is None:
        return False
    if len(row.cells) != len(following.cells):
        return not all(_is_value(cell) for cell in row.cells if cell.strip())
    pairs = zip(row.cells, following.cells, strict=True)
    return any(_is_value(theirs) and not _is_value(ours) for ours, theirs in pairs)


class _Column:
    """One column of a table."""

    def __init__(self) -> None:
        self.labels = bytearray()
        self.fault: Row | None = None
        self.values: set[str] = set()
        """Its first few distinct ones."""
        self.numbers: array[int] | None = array("q")

    def add(self, row: Row, cell: str) -> None:
        self.labels.append(label := _label(cell))
        if label == _NO_LABEL and self.fault is None:
            self.fault = row
        if len(self.values) <= _FEW_VALUES:
            self.values.add(cell)
        if self.numbers is not None and re.fullmatch("[0-9]{1,18}", cell):
            self.numbers.append(int(cell))
        else:
            self.numbers = None

    def could_be_groups(self) -> bool:
        """Whether it sorts the traces into a few kinds, even if not as 0 and 1."""
        most = min(_FEW_VALUES, max(len(self.labels) // 2, 2))
        return len(self.values - {""}) > 1 and len(self.values) <= most

    def numbers_out_of_order(self) -> bool:
        """Whether it numbers the rows, but not from first to last."""
        numbers = np.array(self.numbers or ())
        if len(numbers) < 3 or (np.diff(numbers) == 1).all():
            return False
        return bool(numbers.min() <= 1 and (np.diff(np.sort(numbers)) == 1).all())


class _Text:
    """A file of groups: a list of labels, or a table with a column of them."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._names: list[str] = []
        last = None
        for last, following in top_rows(read_rows(path, _is_value)):
            headed = len(self._names) > 1 and any(map(names_groups, self._names))
            if (headed and any(map(_is_value, last.cells)) and not last.comment) or not _is_title(
                last, following
            ):
                break
            self._names = last.cells
        else:
            found = f": line {last.line} has {last.cells[0].strip()[:40]!r}" if last else ""
            raise InputError(f"{path} holds no labels{found}; give 0 or 1 for each trace")
        self._first = last

    def _rows(self) -> Iterator[Row]:
        return (row for row in read_rows(self._path, _is_value) if row.line >= self._first.line)

    def labels(self, traces: int) -> Labels:
        """A list if that gives a label to each trace, or if it can be nothing else."""
        width, named = len(self._first.cells), list(map(names_groups, self._names))
        if len(named) > 1 and len(named) >= width and any(named):
            return self._from_table(len(named), named.index(True))
        flat, height, widest = bytearray(), 0, 0
        fault: InputError | None = None
        for row in self._rows():
            titled = not height and names_groups(row.cells[0])
            labels = bytes(map(_label, row.cells[titled:]))
            if _NO_LABEL in labels and fault is None:
                fault = _refuse(self._path, row, titled + labels.index(_NO_LABEL))
            flat += labels
            height, widest = height + 1, max(widest, len(row.cells))
        fractions = width == 2 and not any(flat[1::2])  # 1,0 and 0,0
        if 1 in (height, width) or (len(flat) == traces and not fractions):
            if fault:
                raise fault
            if width > 1 or widest == 1:
                return np.frombuffer(flat, np.uint8)
        return self._from_table(width, None)

    def _from_table(self, width: int, chosen: int | None) -> Labels:
        path, columns = self._path, [_Column() for _ in range(min(width, _WIDEST_TABLE))]
        for row in self._rows():
            if len(row.cells) > width or (chosen is None and len(row.cells) < width):
                raise InputError(
                    f"{path} has ragged rows: line {row.line} has {len(row.cells)} values, but "
                    f"line {self._first.line} has {len(self._first.cells)}"
                )
            for column, cell in zip(columns, row.cells + [""] * len(columns), strict=False):
                column.add(row, cell.strip())
        rivals = [n for n, column in enumerate(columns) if column.could_be_groups()]
        likeliest = min(range(len(columns)), key=lambda n: columns[n].labels.count(_NO_LABEL))
        chosen, *others = (rivals or [likeliest]) if chosen is None else [chosen]
        if others or width > _WIDEST_TABLE:
            raise InputError(
                f"{path} has {len(columns[0].labels):,} rows and several columns that could be the "
                "labels; keep one, or name it `group` in a header row"
            )
        if fault := columns[chosen].fault:
            raise _refuse(path, fault, chosen)
        if any(column.numbers_out_of_order() for column in columns):
            raise InputError(f"{path} numbers its rows out of order; sort them by trace number")
        return np.frombuffer(columns[chosen].labels, np.uint8)


def read_groups(path: Path, shape: tuple[int, int]) -> Labels:
    """A label for each trace of a set of this shape."""
    with reading():
        binary = first_bytes(path).startswith(npy.MAGIC) or path.suffix.lower() == ".npy"
        labels = _npy_labels(path) if binary else _Text(path).labels(shape[0])
    require_count(len(labels), shape, path)
    return labels


def require_count(labels: int, shape: tuple[int, int], source: object) -> None:
    """Raise `InputError` unless there is a label for each trace."""
    if labels != shape[0]:
        remedy = {
            shape[0] + 1: "give one each; a header must be a word, such as `group`",
            shape[0] - 1: "give one each, and see that no header of numbers was read as a trace",
            shape[1]: "put each trace in a row, not in a column",
        }.get(labels, "give one each")
        raise InputError(
            f"{source} has {labels:,} labels, but there are {shape[0]:,} traces; {remedy}"
        )
