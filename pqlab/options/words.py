"""From options' values back to the words of a command line, for a report or for an error."""

from collections.abc import Mapping, Sequence
from typing import Any

from pqlab.options.declaration import Declared, Only, Recorded, arranged, declared
from pqlab_capture.errors import InputError


def option_words(options: Mapping[str, object]) -> list[str]:
    """Command-line words for options: True is a flag, and a list repeats its option."""
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words += [f"--{name}"] if item is True else [f"--{name}", str(item)]
    return words


def refuse(options: Mapping[str, object], why: str) -> None:
    """Raise `InputError` if one of these options is given. `why` follows its name."""
    if words := option_words(options):
        raise InputError(f"{words[0]} {why}")


def _in_order(options: Any) -> dict[str, Declared]:
    """A class may name the options that a command line begins with, and those that end it."""
    first, last = (getattr(options, end, ()) for end in ("SPELT_FIRST", "SPELT_LAST"))
    return arranged(declared(options), first, last)


def _spelt(each: Declared, value: object) -> object:
    """What is typed for this value; None if nothing need be."""
    spell = each.option.spell
    if value is None:
        return None
    if each.option.recorded is Recorded.ALWAYS or each.default is None:
        return spell(value)
    return None if spell(value) == spell(each.default) else spell(value)


def given(options: Any, *only: Only) -> dict[str, object]:
    """Those of the options that are for one of `only`, as `refuse` takes them."""
    return {
        each.flags[0].removeprefix("--"): _spelt(each, getattr(options, name))
        for name, each in _in_order(options).items()
        if each.option.only in only
    }


def recorded_words(options: Any, **instead: object) -> list[str]:
    """The options that repeat the work. `instead` gives what is typed for some; None, nothing."""
    return option_words(
        {
            each.flags[0].removeprefix("--"): (
                instead[name] if name in instead else _spelt(each, getattr(options, name))
            )
            for name, each in _in_order(options).items()
            if each.option.help
            and not each.option.is_argument
            and each.option.recorded is not Recorded.NEVER
        }
    )


def one_of(choices: Sequence[str]) -> str:
    """Two or more choices as a help text lists them."""
    return f"{', '.join(choices[:-1])} or {choices[-1]}"
