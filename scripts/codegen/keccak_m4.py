"""Keccak-f[1600] for the Cortex-M4: bit-interleaved, in place, with lazy rotations.

Rho is never executed. Each word carries the rotation that it is still owed, and EOR and BIC make up
the difference between their operands in the barrel shifter (an idea of Adomnicai's, 2023). Pi is
not executed either: a row of chi overwrites the words that it read, and after four rounds every
word is back in its place. The fourth round settles the rotations, so four rounds make the loop.

The other three rounds add chi's results to the next round's column parities while they are still in
registers, which saves loading the state a second time.
"""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product

from codegen.allocate import Allocator, Program
from codegen.asm import Assembly, at
from codegen.fips202 import ROUNDS, rho_offsets

LOOP_ROUNDS = 4
RHO = rho_offsets()

# Half-rows (y, half) in the order computed. One half goes first, so that five parities are open at
# a time. Any order is correct; this one spilled least in a search.
ROW_ORDER = [(y, 0) for y in (3, 4, 0, 1, 2)] + [(y, 1) for y in (3, 4, 2, 1, 0)]

Position = tuple[int, int, int]  # x, y, half (0: even bits, 1: odd bits)
Column = tuple[int, int]  # x, half


@dataclass(frozen=True)
class Word:
    """A value, or a cell of the state, that must still be rotated left by `owed`."""

    name: str
    owed: int = 0

    def rotated(self, amount: int) -> "Word":
        return replace(self, owed=(self.owed + amount) % 32)


def home(x: int, y: int, half: int) -> Word:
    return Word(at("r0", 8 * (x + 5 * y) + 4 * half))


def rotate_lane(half: int, amount: int) -> tuple[int, int]:
    """Which half of a lane, rotated how far, is `half` of that lane rotated left by `amount`."""
    return (half + amount) % 2, (amount + 1 - half) // 2


class Rounds:
    """Builds the body of the loop."""

    def __init__(self) -> None:
        self.program = Program()
        self._homes = {place: home(*place) for place in product(range(5), range(5), range(2))}
        self._state: dict[Position, Word] = self._homes
        self._pending: tuple[str, str] | None = None
        parities = self._load_parities()
        for number in range(LOOP_ROUNDS):
            parities = self._round(number, self._theta(parities))
        self._flush()
        assert self._state == self._homes

    def _combine(self, mnemonic: str, first: Word, second: Word) -> Word:
        """The result owes what `first` owes."""
        amount = (first.owed - second.owed) % 32
        shift = f"ror #{amount}" if amount else None
        return Word(self.program.compute(mnemonic, first.name, second.name, tail=shift), first.owed)

    def _xor(self, first: Word, second: Word) -> Word:
        """The result owes nothing if either operand owes nothing."""
        return self._combine("eor", *sorted((first, second), key=lambda word: word.owed != 0))

    def _load(self, cells: list[Word]) -> list[Word]:
        """A store is free after a load and slows a load after it, so one waits for each group."""
        forwarded = {}
        if self._pending and self._pending[1] in [cell.name for cell in cells]:
            forwarded = {self._pending[1]: self._pending[0]}
            self._pending = None
        words = [
            Word(forwarded.get(cell.name) or self.program.compute("ldr", tail=cell.name), cell.owed)
            for cell in cells
        ]
        self._flush()
        return words

    def _store(self, word: Word, cell: Word) -> Word:
        self._flush()
        self._pending = (word.name, cell.name)
        return Word(cell.name, word.owed)

    def _flush(self) -> None:
        if self._pending:
            self.program.store(*self._pending)
        self._pending = None

    def _load_parities(self) -> dict[Column, Word]:
        return {
            (x, half): reduce(self._xor, self._load([self._state[x, y, half] for y in range(5)]))
            for x, half in product(range(5), range(2))
        }

    def _theta(self, parities: dict[Column, Word]) -> dict[Column, Word]:
        """The words that theta adds to each column. In this order, each frees one parity."""
        effects = {}
        for step in range(4, 14):
            x, half = 2 * step % 5, step % 2
            source, amount = rotate_lane(half, 1)
            right = parities[(x + 1) % 5, source].rotated(amount)
            effects[x, half] = self._xor(parities[(x - 1) % 5, half], right)
        return effects

    def _round(self, number: int, effects: dict[Column, Word]) -> dict[Column, Word]:
        """One round. Returns the new parities, unless it is the last of the loop."""
        last = number == LOOP_ROUNDS - 1
        state: dict[Position, Word] = {}
        parities: dict[Column, Word] = {}
        for y, half in ROW_ORDER:
            row, cells = self._rho_pi(y, half, effects)
            if last:
                row = self._settle(row)
            for x in range(5):
                self._flush()
                word = self._xor(row[x], self._combine("bic", row[(x + 2) % 5], row[(x + 1) % 5]))
                if (x, y) == (0, 0):
                    word = self._xor(word, Word(f"iota{2 * number + half}"))
                state[x, y, half] = self._store(word, cells[x])
                if not last:
                    parity = parities.get((x, half))
                    parities[x, half] = self._xor(parity, word) if parity else word
        self._state = state
        return parities

    def _rho_pi(
        self, y: int, half: int, effects: dict[Column, Word]
    ) -> tuple[list[Word], list[Word]]:
        """Chi's inputs for a half-row, and by column the cells that they leave free."""
        lanes = [(x, (x + 2 * y) % 5) for x in range(5)]
        moves = [rotate_lane(half, RHO[x + 5 * old_y]) for x, old_y in lanes]
        cells = [self._state[x, old_y, moves[x][0]] for x, old_y in lanes]
        row = {}
        for (x, old_y), (source, amount), word in zip(lanes, moves, self._load(cells), strict=True):
            row[old_y] = self._xor(word.rotated(amount), effects[x, source].rotated(amount))
        return [row[x] for x in range(5)], cells

    def _settle(self, row: list[Word]) -> list[Word]:
        """Rotate the fewest inputs of chi: output x owes nothing if input x or x + 2 does."""
        settled = {x for x in range(5) if not row[x].owed}
        chosen = next(
            extra
            for count in range(4)
            for extra in combinations(range(5), count)
            if all({x, (x + 2) % 5} & settled.union(extra) for x in range(5))
        )
        return [
            Word(self.program.compute("ror", word.name, tail=32 - word.owed))
            if x in chosen
            else word
            for x, word in enumerate(row)
        ]


def outputs() -> dict[str, str]:
    asm = Assembly()
    core = [f"r{number}" for number in range(1, 13)] + ["lr"]
    spill_space = [f"s{number}" for number in range(15)]
    iota = {f"iota{index}": f"s{16 + index}" for index in range(2 * LOOP_ROUNDS)}
    iota_registers = f"{{s16-s{15 + len(iota)}}}"
    with asm.function("pqlab_keccak_f1600_m4"):
        asm("push", "{r4-r11, lr}")
        asm("vpush", iota_registers)
        asm.constant("r1", "pqlab_keccak_round_constants")
        asm.label("1")
        asm("vldm", "r1!", iota_registers)
        asm("vmov", "s15", "r1")
        Allocator(asm, core, spill_space, iota).write(Rounds().program)
        asm("vmov", "r1", "s15")
        asm.constant("r2", f"pqlab_keccak_round_constants + {8 * ROUNDS}")
        asm("cmp", "r1", "r2")
        asm("bne", "1b")
        asm.comment("Overwrite the spilled words with constants.")
        asm("vldmdb", "r2!", f"{{{spill_space[0]}-{spill_space[-1]}}}")
        asm("vpop", iota_registers)
        asm("pop", "{r4-r11, pc}")
    return {"kernels/cortex_m4/keccak_f1600.S": asm.text()}
