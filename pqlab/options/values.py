"""Reads the values that are typed after options, and spells them again."""

import re
from collections.abc import Sequence
from pathlib import Path

from pqlab_capture.described.description import parse_word
from pqlab_capture.errors import InputError

Window = tuple[int, int | None]


def _window(text: str, complaint: str) -> Window:
    match = re.fullmatch(r"([0-9]{0,18}):([0-9]{0,18})", re.sub(r"[\s_]|,(?=\d{3}\b)", "", text))
    if not match:
        raise InputError(f"{complaint}, such as 1000:5000")
    return int(match[1] or 0), int(match[2]) if match[2] else None


def parse_window(option: str, text: str) -> Window:
    """START:END, of which either may be left out, as the value of `option`."""
    return _window(text, f"{option} {text!r} is no window; write START:END")


def parse_cycles(text: str) -> tuple[int, int]:
    """A window of cycles, which always has an end. Any comma in it only groups digits."""
    start, end = _window(text.replace(",", ""), f"{text!r} is no window; write START:END in cycles")
    return start, 2**32 - 1 if end is None else end


def spell_window(window: Window) -> str:
    """The inverse of both."""
    return f"{window[0]}:{'' if window[1] is None else window[1]}"


def parse_points(text: str, option: str = "--bivariate") -> list[int | Window]:
    """The samples and windows of --bivariate, or of another such list."""
    numbers = re.findall("[0-9]{1,18}", text)
    rising = sorted(numbers, key=int) == numbers and not re.search(r",0\d\d\b", text)
    if re.search(r"\d,\d{3}\b", text) and not rising:
        raise InputError(
            f"{option} {text!r} is ambiguous, as commas separate numbers there; write the "
            "numbers in rising order, without commas between thousands"
        )
    items = re.split(r"[\s,;]+", re.sub(r"\s*:\s*", ":", text).strip(" ,;"))
    return [
        int(item) if re.fullmatch("[0-9]{1,18}", item) else parse_window(option, item)
        for item in items
    ]


def _pairs(texts: list[str], option: str, form: str) -> list[tuple[str, str]]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, value in pairs:
        if not name.strip() or not equals:
            raise InputError(f"{option} {name + equals + value!r} has no name; write {form}")
    return [(name.strip(), value.strip()) for name, _, value in pairs]


def parse_stages(texts: list[str]) -> list[tuple[str, Window]]:
    """Each NAME=START:END of --stage."""
    pairs = _pairs(texts, "--stage", "NAME=START:END")
    return [(name, parse_window("--stage", text)) for name, text in pairs]


def parse_notes(texts: list[str]) -> dict[str, str]:
    """Each LABEL=TEXT of --note. The texts of one label are joined."""
    notes: dict[str, str] = {}
    for label, text in _pairs(texts, "--note", "LABEL=TEXT"):
        notes[label] = f"{notes[label]}; {text}" if label in notes else text
    return notes


def parse_inputs(texts: list[str]) -> dict[str, str]:
    """Each NAME=FIELD or NAME=FILE of --input."""
    inputs = dict(_pairs(texts, "--input", "NAME=FIELD or NAME=FILE"))
    if len(inputs) < len(texts):
        raise InputError("--input names an array twice; give each once")
    return inputs


def parse_loads(texts: list[str]) -> list[tuple[int, Path]]:
    """Each ADDRESS=FILE of --load."""
    loads = []
    for text in texts:
        match = re.fullmatch(r"\s*(0[xX][0-9a-fA-F]{1,8})\s*=\s*(.+)", text)
        if not match:
            raise InputError(f"--load {text!r} is not ADDRESS=FILE, as in 0x08020000=update.bin")
        loads.append((int(match[1], 16), Path(match[2])))
    return loads


def listed(names: Sequence[str]) -> list[str]:
    """In Python, one name may stand for a list of it."""
    return [names] if isinstance(names, str) else list(names)


def parse_arguments(words: list[str] | None, option: str = "--arg") -> list[int | str]:
    """Read each --arg as a number if it is one, and else leave it as a symbol's name."""
    arguments = [parse_word(word) for word in words or []]
    for argument in arguments:
        if isinstance(argument, int) and not -(2**31) <= argument < 2**32:
            raise InputError(f"{option} {argument} does not fit a register; give at most 32 bits")
    return arguments
