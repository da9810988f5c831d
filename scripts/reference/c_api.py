"""The page of the C API: each public header, with its comments as prose."""

import re
from pathlib import Path

from reference.markdown import blocks, fenced, prose, table

_INTRODUCTION = """\
# C API

These headers are the whole public interface. Those under `kernels/`, `schemes/` and `masked/` may
change. [Use the library](../use-the-library.md) shows how to build and call it, and
[key formats](key-formats.md) has the sizes and layouts."""

_FOLDERS = ("include/pqlab", "zephyr/random/include/pqlab")
_FIRST = ("pqlab", "status", "random", "kem", "sig", "masked_kem", "masked_sig", "zephyr_random")
"""The order of reading. Other headers follow by name."""

_BOILERPLATE = re.compile(
    r"^#ifndef (\w+_H)\n#define \1\n|^#ifdef __cplusplus\n.*\n#endif\n|^#endif\n\Z"
    r"|^#include <std\w+\.h>\n|^.*SPDX-License-Identifier.*\n",
    re.MULTILINE,
)
_COMMENT = re.compile(r"^/\*(.*?)\*/\n", re.MULTILINE | re.DOTALL)
_DECLARED = re.compile(r"^(?:[a-z].*?\b(pqlab_\w+)\(|\} (pqlab_\w+);)", re.MULTILINE)
_CONSTANT = re.compile(r"^(?:#define|extern const \w+) (\w+)", re.MULTILINE)


def _comment(body: str) -> str:
    text = re.sub(r"^ (\* ?)?", "", body, flags=re.MULTILINE).strip()
    text = re.sub(r"\n+(?=What may)", "\n\n", text)
    return re.sub(r"^What may \w+:", r"**\g<0>**", prose(text), flags=re.MULTILINE)


def _declarations(comment: str, code: str) -> str:
    """A comment and the code up to the next one, under the names that it declares."""
    names = [f"`{function or struct}`" for function, struct in _DECLARED.findall(code)]
    if not names and (constants := _CONSTANT.findall(code)):
        names = [f"`{constants[0]}`", *["..."] * (len(constants) > 1)]
    code = re.sub(r"\n{3,}", "\n\n", re.sub(r" +\\$", r" \\", code, flags=re.MULTILINE)).strip()
    heading = f"### {', '.join(names)}" if names else ""
    return blocks(heading, _comment(comment), code and fenced("c", code))


def _header(path: Path) -> tuple[tuple[str, str], str]:
    """Its row in the table of contents, and its section."""
    text = _BOILERPLATE.sub("", path.read_text(encoding="utf-8"))
    _, *parts = _COMMENT.split(text)
    title = f"`pqlab/{path.name}`"
    summary = re.split(r"(?<=\.)\s", _comment(parts[0]))[0]
    pieces = map(_declarations, parts[::2], parts[1::2])
    return (f"[{title}](#pqlab{path.stem}h)", summary), blocks(f"## {title}", *pieces)


def page(root: Path) -> str:
    paths = sorted(path for folder in _FOLDERS for path in (root / folder).glob("*.h"))
    paths.sort(key=lambda path: (*_FIRST, path.stem).index(path.stem))
    rows, sections = zip(*map(_header, paths), strict=True)
    return blocks(_INTRODUCTION, table(("Header", "Offers"), rows), *sections)
