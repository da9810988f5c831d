"""A writer of C tables, and of the condition around a back end's file."""

import textwrap
from collections.abc import Iterable


def only_for(backend: str, text: str) -> str:
    """A source file that is empty in the builds of every other back end."""
    return f"#ifdef PQLAB_BACKEND_{backend}\n{text}#endif\n"


def table(declaration: str, values: Iterable[int | str]) -> str:
    """An initialised array. Versions of clang-format lay tables out differently, so it opts out."""
    body = textwrap.fill(
        " ".join(f"{value}," for value in values),
        width=100,
        initial_indent="    ",
        subsequent_indent="    ",
    )
    return f"/* clang-format off */\n{declaration} = {{\n{body}\n}};\n/* clang-format on */\n"
