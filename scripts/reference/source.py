"""Reads declarations as the source writes them, since `repr` differs between Python versions."""

import ast
import inspect
import itertools
import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple


class Field(NamedTuple):
    """A name that a class declares, with the string that follows it."""

    name: str
    annotation: str
    doc: str


def fields(owner: type) -> list[Field]:
    """The fields of a dataclass or a TypedDict, or the members of an enumeration."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    assert isinstance(definition, ast.ClassDef)
    found = []
    for node, after in itertools.pairwise([*definition.body, None]):
        match after:
            case ast.Expr(ast.Constant(str(text))):
                doc = text
            case _:
                doc = ""
        match node:
            case ast.AnnAssign(ast.Name(name), annotation):
                found.append(Field(name, ast.unparse(annotation).strip("'"), doc))
            case ast.Assign([ast.Name(name)]):
                found.append(Field(name, "", doc))
    return found


def _parameters(options: type) -> str:
    """The fields of a class of `pqlab.options`, as the function that takes them has them."""
    (definition,) = ast.parse(inspect.getsource(options)).body
    assert isinstance(definition, ast.ClassDef)
    lines = []
    for node in definition.body:
        match node:
            case ast.AnnAssign(ast.Name(name), ast.Subscript(_, ast.Tuple([kind, _])), default):
                line = f"{name}: {ast.unparse(kind)}".replace("'", "")
                lines.append(f"{line} = {ast.unparse(default)}" if default else line)
            case ast.AnnAssign(_, ast.Name("KW_ONLY")):
                lines.append("*")
    return "".join(f"\n    {line}," for line in lines).replace("'", '"') + "\n"


def signature(function: Callable[..., Any], name: str) -> str:
    """A function's first lines under this name, without `self`, and with constants spelt out."""
    source = textwrap.dedent(inspect.getsource(function))
    if options := getattr(function, "options", None):
        source = re.sub(
            r"(?s)^.*?(def \w+)\(.*?\)", rf"\1({_parameters(options)})", source, count=1
        )
    head = re.search(r"^def \w+(\(.*?\) -> .*?):$", source, re.MULTILINE | re.DOTALL)
    assert head, f"{name} has no return annotation"
    parameters = inspect.signature(function).parameters

    def spell(default: re.Match[str]) -> str:
        value = parameters[default[2]].default
        return f"{default[1]}{value!r}" if type(value) in (int, float, str) else default[0]

    text = re.sub(r"\n    self,(?=\n)|\bself(, )?", "", head[1], count=1)
    return name + re.sub(r"((\w+): [^=:]+ = )[A-Z_][\w.]+", spell, text)
