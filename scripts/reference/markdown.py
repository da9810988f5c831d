"""The pieces of Markdown that the generated pages share."""

import posixpath
import re
from collections.abc import Iterable, Sequence

_CODE = re.compile(
    r"`[^`]+`"  # marked already
    r"|docs/[\w/-]+\.md"
    r"|(?<![\w-])(?:--[a-z][\w-]*\w|&?(?:pqlab|PQLAB)_\w+|\w+/\w+\.h\b|\w+->\w+|\w+\[\S+?\](?:&\w+)?)"
)


def prose(text: str) -> str:
    """Plain text as Markdown: options and C names become code, and pages become links."""

    def mark(match: re.Match[str]) -> str:
        word = match[0].strip("`")
        if re.fullmatch(r"docs/[\w/-]+\.md", word):
            return f"[{word}]({posixpath.relpath(word, 'docs/reference')})"
        return f"`{word}`"

    return _CODE.sub(mark, text)


def fenced(language: str, code: str) -> str:
    return f"```{language}\n{code}\n```"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table, or nothing if there are no rows."""
    lines = [
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |"
        for row in (headings, *rows)
    ]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) if lines[1:] else ""


def blocks(*parts: str) -> str:
    """Join the parts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, parts))
