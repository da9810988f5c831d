"""What the user may say of a file, where the file itself leaves doubt."""

from dataclasses import dataclass

from pqlab_analysis.errors import InputError

ROWS, COLUMNS = "rows", "columns"


@dataclass(frozen=True)
class Choices:
    """The options --dataset, --decimal and --traces-in."""

    dataset: str | None = None
    decimal: str | None = None
    traces_in: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.traces_in not in (None, ROWS, COLUMNS):
            raise InputError(f"--traces-in takes rows or columns, not {self.traces_in!r}")
