"""The lines of an assembly file, and the comment that opens each of its routines.

A generator says what a routine does, its bounds and the roles of its registers. The signature comes
from the C declaration, and the registers that are listed are those that the instructions name. A
routine is refused if one of them has no role, or if it has no bounds or no comment on a step.
"""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

from codegen.common.declarations import declaration

WIDTH = 100
REST = "rest"
"""Stands for the registers that have no other role and hold no argument."""
_UNCHANGED = "as on entry; a pointer may move through its array"

Registers = str | tuple[str, ...]
"""Names or ranges, such as "r4-r7, lr". The role of "sp" describes the routine's frame."""
Roles = Mapping[Registers, str]


class Contract(NamedTuple):
    """What a routine does, and a line for each bound: ranges, sizes and alignment.

    Attributes:
        entry: Where the inputs are, for a routine that only assembly calls. Others have none.
    """

    does: str
    bounds: Sequence[str]
    entry: str = ""


class Architecture(NamedTuple):
    """Its registers, and how a C function gets arguments of a word each.

    Attributes:
        banks: For each letter that starts a register's name, the letter that comments use.
        arguments: The registers of the first arguments. Later ones lie at sp, `word_bytes` apart.
    """

    banks: Mapping[str, str]
    arguments: Sequence[str]
    word_bytes: int

    def registers(self, text: str) -> set[str]:
        """Those that some operands name."""
        letter = f"[{''.join(self.banks)}]"
        found = set(re.findall(r"\blr\b", text))
        pattern = rf"\b({letter})(\d+)\b(?:(?:\.\w+)?-{letter}(\d+))?"
        for bank, first, last in re.findall(pattern, text):
            found |= {f"{self.banks[bank]}{n}" for n in range(int(first), int(last or first) + 1)}
        return found

    def argument(self, index: int) -> str:
        on_stack = index - len(self.arguments)
        return self.arguments[index] if on_stack < 0 else f"[sp, #{self.word_bytes * on_stack}]"


def ranges(registers: Iterable[str]) -> str:
    """
    >>> ranges(["lr", "s0", "r4", "r6", "r5", "r12"])
    'r4-r6, r12, lr, s0'
    """
    numbered = sorted(("r", 14) if name == "lr" else (name[0], int(name[1:])) for name in registers)
    parts = []
    for _, pairs in groupby(enumerate(numbered), lambda pair: (pair[1][0], pair[1][1] - pair[0])):
        run = [f"{bank}{number}".replace("r14", "lr") for _, (bank, number) in pairs]
        parts += [f"{run[0]}-{run[-1]}"] if len(run) > 2 else run
    return ", ".join(parts)


def _wrap(text: str, first: str, later: str) -> list[str]:
    return textwrap.wrap(
        text, WIDTH - 3, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


class Listing:
    """What the writers of Thumb-2 and of AArch64 share."""

    # These only save and restore the caller's registers.
    _NO_USE = re.compile(r"\s*(v?push|v?pop|bx)")

    def __init__(self, architecture: Architecture, *directives: str) -> None:
        self._architecture = architecture
        self._lines = [f"    {directive}" for directive in directives]
        self._roles: list[tuple[Registers, str]] = []
        self._bounds: list[str] = []

    def comment(self, text: str) -> None:
        """Names the step of the algorithm that begins here."""
        self._lines += _wrap(text, "    /* ", "     * ")
        self._lines[-1] += " */"

    def label(self, name: str) -> None:
        self._lines.append(f"{name}:")

    def role(self, registers: Registers, text: str) -> None:
        """Adds to the routine's opening comment, for registers that are chosen on the way."""
        self._roles.append((registers, text))

    def bound(self, text: str) -> None:
        """Adds to the routine's opening comment, for a bound that is worked out on the way."""
        self._bounds.append(text)

    @contextmanager
    def _described(self, name: str, contract: Contract, roles: Roles, start: int) -> Iterator[None]:
        """Puts the opening comment at line `start`, once the body is written."""
        self._roles, self._bounds = list(roles.items()), list(contract.bounds)
        first = len(self._lines)
        yield
        body = "\n".join(self._lines[first:])
        if "/*" not in body:
            raise ValueError(f"{name} has no comment on its steps")
        if not self._bounds:
            raise ValueError(f"{name} has no bounds")
        code = re.sub(r"/\*.*?\*/", "", body, flags=re.DOTALL).split("\n")
        used = "\n".join(line for line in code if not self._NO_USE.match(line))
        self._lines[start:start] = self._opening(name, contract, self._architecture.registers(used))

    def _opening(self, name: str, contract: Contract, used: set[str]) -> list[str]:
        if contract.entry:
            title = [f"/* {name} has no C signature: only assembly calls it."]
            does, entry, arguments = contract.does, contract.entry, []
        else:
            declared = declaration(name)
            # A line may break between parameters, but not within one.
            parameters = ", ".join(each.replace(" ", "~") for each in declared.parameters)
            lines = _wrap(f"{declared.result} {name}({parameters});", "/* ", " *     ")
            title = [line.replace("~", " ") for line in lines]
            does = f"{contract.does} Declared in {declared.file}."
            arguments = [self._architecture.argument(i) for i in range(len(declared.names))]
            entry = ", ".join(map("{} = {}".format, arguments, declared.names)) + "."
        rows = self._role_rows(name, used, arguments)
        column = max((len(registers) for registers, _ in rows), default=0) + 2
        lines = [*title, " *", *_wrap(does, " * ", " * "), " *"]
        lines += [*_wrap(entry, " * On entry: ", " *   "), " * Registers:"]
        for registers, role in rows:
            lines += _wrap(role, f" *   {registers:{column}}", f" *   {'':{column}}")
        lines.append(" * Bounds:")
        lines += [line for bound in self._bounds for line in _wrap(bound, " *   ", " *     ")]
        return [*lines, " */"]

    def _role_rows(
        self, name: str, used: set[str], arguments: Sequence[str]
    ) -> list[tuple[str, str]]:
        """Generators share tables of roles, so a register that this routine leaves alone goes."""
        by_role: dict[str, set[str]] = {}
        for key, role in self._roles:
            named = self._architecture.registers(key if isinstance(key, str) else " ".join(key))
            by_role.setdefault(role, set()).update(named & used)
        left = used.difference(*by_role.values())
        by_role = {_UNCHANGED: left.intersection(arguments), **by_role}
        left -= by_role[_UNCHANGED]
        special = dict(self._roles)
        if left and REST not in special:
            raise ValueError(f"{name} gives no role to {ranges(left)}")
        rows = [(ranges(registers), role) for role, registers in by_role.items() if registers]
        rows += [(ranges(left), special[REST])] if left else []
        return rows + ([("sp", special["sp"])] if "sp" in special else [])
