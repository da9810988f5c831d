"""The page of the command line, from the Typer application."""

import enum
import inspect
from pathlib import Path
from typing import Any, get_args

import typer.main

from pqlab.cli import app
from pqlab.commands.common import ExitStatus
from reference.markdown import blocks, fenced, prose, table
from reference.source import fields

_INTRODUCTION = """\
# Command line

`pqlab COMMAND --help` prints the same texts, and `pqlab --version` the version. In a checkout,
`./scripts/pqlab` stands for `pqlab`. [JSON output](json-output.md) has the keys of `--json`."""


def _name(parameter: Any, kind: Any) -> str:
    """As it is typed, with a word for its value."""
    if parameter.param_type_name == "argument":
        word = str(parameter.metavar or parameter.name.upper())
        return word if parameter.required or word.startswith("[") else f"[{word}]"
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {parameter.metavar or _value(kind)}"


def _value(kind: Any) -> str:
    while inner := get_args(kind):  # through Annotated, `| None` and list
        kind = inner[0]
    if issubclass(kind, enum.Enum):
        return "|".join(member.value for member in kind)
    return {int: "N", float: "NUMBER", Path: "PATH"}.get(kind, "VALUE")


def _default(parameter: Any) -> str:
    default = parameter.default
    if parameter.required:
        return "required"
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if default is None or default is False:
        return ""
    return f"`{default.value if isinstance(default, enum.Enum) else default}`"


def _row(parameter: Any, name: str) -> list[str]:
    notes = [prose(parameter.help or "")]
    if getattr(parameter, "multiple", False):
        notes.append("May be repeated.")
    return [f"`{name}`", " ".join(notes), _default(parameter)]


def _section(name: str, command: Any) -> str:
    declared = inspect.signature(command.callback).parameters
    shown = {p: _name(p, declared[p.name].annotation) for p in command.params if not p.hidden}
    needed = [word for p, word in shown.items() if p.required or p.param_type_name == "argument"]
    return blocks(
        f"## `pqlab {name}`",
        fenced("sh", " ".join(["pqlab", name, *needed, "[OPTIONS]"])),
        prose(inspect.cleandoc(command.help)),
        table(("Argument or option", "Meaning", "Default"), map(_row, shown, shown.values())),
    )


def page() -> str:
    group: Any = typer.main.get_command(app)  # its class is private to Typer
    summaries = [
        (f"[`{name}`](#pqlab-{name})", prose(command.help.partition("\n\n")[0]))
        for name, command in group.commands.items()
    ]
    statuses = [(str(ExitStatus[field.name].value), field.doc) for field in fields(ExitStatus)]
    return blocks(
        _INTRODUCTION,
        table(("Command", "Does"), summaries),
        "## Exit status",
        table(("Status", "Meaning"), statuses),
        "An error is one line on standard error, with the cause and the remedy.",
        *(_section(name, command) for name, command in group.commands.items()),
    )
