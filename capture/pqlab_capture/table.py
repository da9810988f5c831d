"""Lays out figures as text or Markdown. Rich's tables would cut them short on a narrow terminal."""

from collections.abc import Iterable, Sequence

Cell = str | int | None


def _text(cell: Cell) -> str:
    return "-" if cell is None else cell if isinstance(cell, str) else f"{cell:,}"


def lay_out(
    headings: Sequence[str], rows: Iterable[Sequence[Cell]], text_columns: int, markdown: bool
) -> list[str]:
    """Return a table's lines. The first `text_columns` are aligned left, and the others right."""
    table = [list(headings), *([_text(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    if markdown:
        rule = [("-" if i < text_columns else ":").rjust(w, "-") for i, w in enumerate(widths)]
        table.insert(1, rule)
    padded = [
        [(str.ljust if i < text_columns else str.rjust)(c, widths[i]) for i, c in enumerate(cells)]
        for cells in table
    ]
    return [f"| {' | '.join(cells)} |" if markdown else "  ".join(cells) for cells in padded]
