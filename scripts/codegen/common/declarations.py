"""Finds the C declaration of a routine, so that its comment cannot drift from its callers' view.

>>> declaration("pqlab_q3329_forward_m4")
Declaration(result='void', parameters=('int16_t a[256]',), file='kernels/q3329.h')
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ROOT = Path(__file__).resolve().parents[3]
_FOLDERS = ("kernels", "masked")
_BACKENDS = ("m4", "m3", "neon")  # the suffixes that PQLAB_KERNEL declares

_KERNEL = re.compile(r"^PQLAB_KERNEL\((\w+),\s*(\w+),\s*\(([^()]*)\)\);", re.MULTILINE)
_PROTOTYPE = re.compile(r"^(typedef )?(\w+) (\w+)\(([^()]*)\);", re.MULTILINE)


class Declaration(NamedTuple):
    result: str
    parameters: tuple[str, ...]
    file: str

    @property
    def names(self) -> list[str]:
        """Those of the parameters."""
        return [re.findall(r"\w+", each.partition("[")[0])[-1] for each in self.parameters]


def declaration(name: str) -> Declaration:
    if name not in _declarations():
        raise LookupError(f"no C file in {' or '.join(_FOLDERS)} declares {name}")
    return _declarations()[name]


@cache
def _declarations() -> dict[str, Declaration]:
    found = {}
    for path in sorted(path for top in _FOLDERS for path in (_ROOT / top).rglob("*.[ch]")):
        for name, result, parameters in _functions(path.read_text()):
            tidy = (" ".join(each.split()).replace("* ", "*") for each in parameters.split(","))
            found[name] = Declaration(result, tuple(tidy), path.relative_to(_ROOT).as_posix())
    return found


def _functions(text: str) -> Iterator[tuple[str, str, str]]:
    """The name, result and parameters of each: by PQLAB_KERNEL, a prototype or a function type."""
    for result, kernel, parameters in _KERNEL.findall(text):
        yield from ((f"{kernel}_{backend}", result, parameters) for backend in _BACKENDS)
    for is_type, result, name, parameters in _PROTOTYPE.findall(text):
        lists = re.findall(rf"^{name} ([\w,\s]+);", text, re.MULTILINE) if is_type else [name]
        yield from ((each, result, parameters) for each in re.findall(r"\w+", " ".join(lists)))
