"""How an option is declared: `name: Annotated[type, Option(...)] = default`, in a dataclass."""

import enum
import functools
import inspect
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, NamedTuple, ParamSpec, TypeVar, get_args, get_type_hints

PathName = str | os.PathLike[str]

P = ParamSpec("P")
D = TypeVar("D")
R = TypeVar("R")


class Only(enum.Enum):
    """What an option is for, if not for everything."""

    SIMULATOR = enum.auto()
    OWN_CODE = enum.auto()
    """A function of the user's ELF, which runs on the simulator alone."""
    FIRMWARE = enum.auto()
    """The experiments of pqlab's firmware."""
    SCOPE = enum.auto()


class Recorded(enum.Enum):
    """When an option stands in the command line that a report gives for repeating the work."""

    ALWAYS = enum.auto()
    IF_GIVEN = enum.auto()
    NEVER = enum.auto()
    """It changes no result."""


def _unchanged(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Typed:
    """An option as it is typed on the command line, where that differs from its Python value."""

    kind: Any
    parse: Callable[[Any], object] = _unchanged
    default: object = None
    """None stands for the default in Python."""


@dataclass(frozen=True)
class Option:
    """All of an option but its name, type and default."""

    help: str | None
    """None if only the function has it."""
    metavar: str | None = None
    _: KW_ONLY
    in_python: str = ""
    """What the function's documentation adds to `help`."""
    flags: Sequence[str] = ()
    """By default the name, as in --max-cycles."""
    is_argument: bool = False
    typed: Typed | None = None
    spell: Callable[[Any], object] = _unchanged
    """From a Python value other than None back to what is typed."""
    limits: tuple[int | None, int | None] = (None, None)
    only: Only | None = None
    recorded: Recorded = Recorded.IF_GIVEN


class Declared(NamedTuple):
    """A whole option. Without a default, `default` is `dataclasses.MISSING`."""

    name: str
    kind: Any
    default: Any
    option: Option

    @property
    def flags(self) -> Sequence[str]:
        """How it is written on the command line; the long form first."""
        return self.option.flags or ["--" + self.name.replace("_", "-")]


def declared(options: Any) -> dict[str, Declared]:
    """The options of such a dataclass, or of one of its instances, by name."""
    found = {}
    for field in fields(options):
        kind, option = get_args(field.type)
        found[field.name] = Declared(field.name, kind, field.default, option)
    return found


def arranged(named: Mapping[str, D], first: Sequence[str], last: Sequence[str]) -> dict[str, D]:
    """The same, in the same order but for those named here."""
    others = (name for name in named if name not in (*first, *last))
    return {name: named[name] for name in (*first, *others, *last)}


def _documented(each: Declared) -> str:
    option = each.option
    flag = f"(`{each.flags[0]}`)" if option.help and not option.is_argument else None
    text = " ".join(filter(None, [f"{each.name}:", option.help, option.in_python, flag]))
    return textwrap.fill(
        text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False
    )


def takes(options: Callable[P, D], **types: Any) -> Callable[[Callable[[D], R]], Callable[P, R]]:
    """Give a function of one such dataclass that class's fields as its own parameters.

    Its docstring gains an entry for each, ahead of "Raises:". `types` has those that the class
    names in quotes, as they are slow to import.
    """

    def decorate(function: Callable[[D], R]) -> Callable[P, R]:
        hints = get_type_hints(options, localns=types)
        parameters = inspect.signature(options).parameters.values()
        signature = inspect.signature(function).replace(
            parameters=[each.replace(annotation=hints[each.name]) for each in parameters]
        )

        @functools.wraps(function)
        def public(*args: P.args, **kwargs: P.kwargs) -> R:
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{function.__name__}() {error}") from None
            return function(options(*args, **kwargs))

        entries = "\n".join(map(_documented, declared(options).values()))
        text = inspect.getdoc(function) or ""
        public.__doc__ = text.replace("Raises:\n", f"Args:\n{entries}\n\nRaises:\n", 1)
        public.__annotations__ = {each.name: hints[each.name] for each in parameters}
        public.__annotations__["return"] = signature.return_annotation
        vars(public).update(__signature__=signature, options=options)
        return public

    return decorate
