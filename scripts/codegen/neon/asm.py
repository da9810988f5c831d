"""A writer of AArch64 assembly, for ELF targets."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from codegen.common.c import only_for
from codegen.common.listing import Architecture, Contract, Listing, Roles

_DIRECTIVES = {16: ".hword", 32: ".word", 64: ".xword"}
_BANKS = dict.fromkeys("xw", "x") | dict.fromkeys("vqds", "v")
_AARCH64 = Architecture(_BANKS, [f"x{number}" for number in range(8)], word_bytes=8)


class Assembly(Listing):
    """One assembly file. Calling it appends instructions."""

    def __init__(self) -> None:
        super().__init__(_AARCH64, '.section .note.GNU-stack, "", %progbits')

    def __call__(self, *instructions: str) -> None:
        self._lines += [f"    {instruction}" for instruction in instructions]

    def address(self, register: str, symbol: str) -> None:
        self(f"adrp {register}, {symbol}", f"add {register}, {register}, :lo12:{symbol}")

    @contextmanager
    def loop(self, counter: str, times: int) -> Iterator[None]:
        self(f"mov {counter}, #{times}")
        self.label("1")
        yield
        self(f"subs {counter}, {counter}, #1", "b.ne 1b")

    @contextmanager
    def function(
        self, name: str, contract: Contract, roles: Roles, saved: Sequence[str] = (), spare: int = 0
    ) -> Iterator[None]:
        """A function in a section of its own. It keeps the `saved` registers, and has `spare`
        bytes at the stack pointer."""
        start = len(self._lines) + 1
        self._begin(name, f'.text.{name}, "ax"', "function")
        self(f".global {name}")
        self.label(name)
        frame = spare + 8 * len(saved)
        assert frame % 16 == 0
        pairs = [
            f"{saved[i]}, {saved[i + 1]}, [sp, #{spare + 8 * i}]" for i in range(0, len(saved), 2)
        ]
        self(*[f"sub sp, sp, #{frame}"] * bool(frame), *(f"stp {pair}" for pair in pairs))
        with self._described(name, contract, roles, start):
            yield
        self(*(f"ldp {pair}" for pair in pairs), *[f"add sp, sp, #{frame}"] * bool(frame))
        self("ret", f".size {name}, . - {name}")

    def table(self, name: str, bits: int, values: Sequence[int]) -> None:
        """A read-only table in a section of its own."""
        self._begin(name, f'.rodata.{name}, "a"', "object")
        self.label(name)
        numbers = [f"0x{value % 2**bits:0{bits // 4}x}" for value in values]
        step = 8 if bits == 16 else 4
        for start in range(0, len(numbers), step):
            self(f"{_DIRECTIVES[bits]} {', '.join(numbers[start : start + step])}")
        self(f".size {name}, . - {name}")

    def text(self) -> str:
        return only_for("NEON", "\n".join(self._lines) + "\n")

    def _begin(self, name: str, section: str, kind: str) -> None:
        self._lines.append("")
        self(f".section {section}, %progbits", ".balign 16", f".type {name}, %{kind}")


SAVED_VECTORS = tuple(f"d{number}" for number in range(8, 16))
"""What AAPCS64 has a function keep of the vector registers."""
