"""Gives Typer the options that `pqlab.options` declares."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING
from typing import Annotated, Any

import typer

from pqlab.options.declaration import Declared, Option, Typed, arranged, declared

Command = Callable[..., None]


def typer_option(option: Option, *flags: str) -> Any:
    """For an `Annotated` type. Without any flag, Typer takes the parameter's name."""
    least, most = option.limits
    flags = tuple(option.flags) or flags
    return typer.Option(*flags, metavar=option.metavar, help=option.help, min=least, max=most)


def _typed(each: Declared) -> Typed:
    return each.option.typed or Typed(each.kind, default=each.default)


def _parameter(each: Declared) -> inspect.Parameter:
    option, typed = each.option, _typed(each)
    if option.is_argument:
        info = typer.Argument(metavar=option.metavar, help=option.help)
    else:
        info = typer_option(option, *each.flags)
    return inspect.Parameter(
        each.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if each.default is MISSING else typed.default,
        annotation=Annotated[typed.kind, info],
    )


def with_options(
    options: type, first: Sequence[str] = (), last: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """A command gets these options in its `**typed`, beside parameters of its own.

    --help lists the declared ones and then its own, but for those in `first` and in `last`.
    """

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        named = {n: _parameter(each) for n, each in declared(options).items() if each.option.help}
        for name, own in signature.parameters.items():
            if own.kind is not own.VAR_KEYWORD:
                named[name] = own.replace(kind=own.KEYWORD_ONLY)
        parameters = list(arranged(named, first, last).values())
        vars(command)["__signature__"] = signature.replace(parameters=parameters)
        return command

    return decorate


def parse(options: type, typed: Mapping[str, Any]) -> dict[str, Any]:
    """The Python values of what was typed, as keyword arguments."""
    return {
        name: _typed(each).parse(typed[name])
        for name, each in declared(options).items()
        if typed.get(name) is not None
    }
