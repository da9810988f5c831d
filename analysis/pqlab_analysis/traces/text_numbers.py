"""Numbers in text, with a decimal point or a decimal comma. What is ambiguous is refused."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats
from pqlab_analysis.traces.text_lines import Row

_NUMBER = re.compile(
    r"[-+]?((\d[\d.,'\u2019\u00a0\u202f ]*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.IGNORECASE
)
_BLANK_GROUPING = re.compile(r"(?<=\d)['\u2019\u00a0\u202f ](?=\d{3}(?!\d))")
_ONE_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a thousand, or little more than 1?
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_SURE = 20  # signs and leading zeros, all in alternate columns
_OTHER = {".": ",", ",": "."}


def is_number(cell: str) -> bool:
    """Whether a cell could be a number, in any notation."""
    return bool(_NUMBER.fullmatch(cell.strip()))


def rough_numbers(cells: Iterable[str]) -> list[float]:
    """The numbers among cells, with either decimal mark, to see how they run."""
    numbers = []
    for cell in cells:
        with suppress(ValueError):
            numbers.append(float(cell.replace(",", ".")))
    return [number for number in numbers if math.isfinite(number)]


def find_decimal(path: Path, rows: Iterable[Row]) -> str:
    """The decimal mark, from the first cell that leaves no doubt.

    If every number is written like 1,234, the mark is taken to be decimal: the other reading
    only scales the traces. Beside whole numbers it could be either, and the user must say.
    """
    doubtful: tuple[int, str] | None = None
    whole = False
    for line, cells, plain, _ in rows:
        if not re.search("[.,]", "".join(cells)):
            whole = True
            continue
        for cell in filter(is_number, map(str.strip, cells)):
            marks = re.findall("[.,]", cell)
            if _ONE_MARK.fullmatch(cell) and not plain:
                doubtful = doubtful or (line, cell)
            elif not marks:
                whole = True
            else:
                return str(_OTHER[marks[-1]] if marks.count(marks[-1]) > 1 else marks[-1])
    if doubtful and whole:
        raise InputError(
            f"line {doubtful[0]} of {path} has {doubtful[1]!r}, whose mark could be decimal or "
            "separate thousands; give the decimal mark with --decimal . or --decimal ,"
        )
    return "," if doubtful and "," in doubtful[1] else "."


def refuse_split_decimals(path: Path, rows: Iterable[Row]) -> None:
    """Raise if the commas between whole numbers look like decimal marks and separators in turn."""
    signs = 0
    for row in rows:
        if not row.plain or len(row.cells) % 2:
            return
        units, fractions = (",".join(row.cells[k:2000:2]).replace(" ", "") for k in (0, 1))
        if re.search(r"[^\d,]", fractions) or re.search(r"[^-\d,]|\b0\d", units):
            return
        signs += units.count("-") + len(re.findall(r"\b0\d", fractions))
    if signs >= _SURE:
        raise InputError(
            f"{path} seems to have commas both as decimal marks and between values; save it with "
            "semicolons between values, or with decimal points"
        )


def _number(cell: str, decimal: str) -> float:
    text = _BLANK_GROUPING.sub("", cell.strip())
    if _GROUPED[decimal].fullmatch(text):
        text = text.replace(_OTHER[decimal], "")
    if _OTHER[decimal] in text or "_" in text:
        raise ValueError(cell)
    return float(text.replace(decimal, "."))


def parse_row(path: Path, row: Row, decimal: str) -> Floats:
    """The finite numbers of a row. An error names the line and the sample."""
    text = ";".join(row.cells)
    try:
        if _OTHER[decimal] in text or "_" in text:
            raise ValueError(text)
        cells = row.cells if decimal == "." else text.replace(",", ".").split(";")
        values = np.fromiter(map(float, cells), np.float64, len(row.cells))
    except ValueError:
        values = np.empty(len(row.cells))
        for sample, cell in enumerate(row.cells):
            try:
                values[sample] = _number(cell, decimal)
            except ValueError:
                found = repr(cell.strip()[:40]) if cell.strip() else "an empty cell"
                raise InputError(
                    f"line {row.line} of {path} has {found} where sample {sample} should be a "
                    f"number, with {decimal!r} as its decimal mark"
                ) from None
    if not (finite := np.isfinite(values)).all():
        sample = int(finite.argmin())
        raise InputError(
            f"traces must be finite, but sample {sample} in line {row.line} of {path} is "
            + ("NaN" if np.isnan(values[sample]) else "infinite")
        )
    return values
