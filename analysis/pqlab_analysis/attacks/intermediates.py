"""Intermediate values: what code computes from a known input and a part of the key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pqlab_analysis.attacks import leakage
from pqlab_analysis.errors import InputError
from pqlab_analysis.moments import Floats

Integers = NDArray[np.int64]
Function = Callable[[Integers, Any, int], ArrayLike]
"""From the inputs of some traces, a guess and the number of a part, to a value for each trace."""

Q = 3329
MOST_GUESSES = 1 << 16


@dataclass(frozen=True, eq=False)
class Intermediate:
    """A value that depends on one element of the input. By itself, it is that element."""

    name: str = "input"
    guesses: Integers = field(default_factory=lambda: np.arange(256))
    weighted: bool = True
    """Whether the value leaks by its bits, or in proportion to itself."""

    noun = "element"
    input_fields: ClassVar[Sequence[str]] = (
        "plaintext",
        "plaintexts",
        "textin",
        "pt",
        "plain",
        "input",
        "inputs",
        "data",
    )
    key_fields: ClassVar[Sequence[str]] = ()
    most_parts = MOST_GUESSES
    """By default."""
    limits = (-(2**63), 2**63 - 1)
    """Of an element of the input."""
    discounted = False
    """Whether guesses are ranked by what they explain beyond the `controls`."""

    def needs_key(self) -> bool:
        """Whether it depends on the key which traces share a value, or a weight."""
        return False

    def operands(self, inputs: Integers, part: int) -> Integers:
        """Of each trace's inputs, what this part's value depends on."""
        return inputs[:, part]

    def values(self, operands: Integers, _key: Integers, _part: int) -> NDArray[Any]:
        """A row for each operand. `key` is a row of guesses, or a column with a key for each."""
        return operands[:, None]

    def power(self, values: NDArray[Any]) -> Floats:
        """What these values are expected to draw."""
        return leakage.weight(values) if self.weighted else values.astype(np.float64)

    def controls(self, operands: Integers, _part: int) -> Floats:
        """Columns that predict what the input leaks by itself, whatever the key."""
        return leakage.bits(operands, 8).astype(np.float64)

    def predictions(self, operands: Integers, part: int) -> Floats:
        """For each operand: the power under each guess, and then the controls.

        The last control is the mean over all guesses, which a masked value draws too.
        """
        power = self.power(self.values(operands, self.guesses[None], part))
        return np.hstack([power, self.controls(operands, part), power.mean(axis=1, keepdims=True)])

    def place_of(self, key: int) -> int | None:
        """Which of the guesses this value of the key is."""
        return next(iter(np.flatnonzero(self.guesses == key).tolist()), None)

    def spell(self, guess: int) -> str:
        """A guess as reports write it."""
        return str(guess)


@cache
def aes_sbox() -> NDArray[np.uint8]:
    """FIPS 197, section 5.1.1: the inverse in GF(2^8), and then an affine map."""
    powers = [1]
    for _ in range(254):  # of x + 1, which generates the field
        last = powers[-1]
        powers.append(last ^ last << 1 ^ (0x11B if last & 0x80 else 0))
    inverse = np.zeros(256, np.int64)
    inverse[powers] = np.roll(powers[::-1], 1)
    spread = np.bitwise_xor.reduce([inverse << shift for shift in range(5)])
    return np.asarray((spread ^ spread >> 8 ^ 0x63) & 0xFF, np.uint8)


class AesSbox(Intermediate):
    """The S-box's output in the first round."""

    noun, most_parts, limits = "byte", 16, (0, 255)
    key_fields = ("key", "keys", "keylist")

    def needs_key(self) -> bool:
        """The S-box is a bijection, so only its weights do."""
        return self.weighted

    def values(self, operands: Integers, key: Integers, _part: int) -> NDArray[Any]:
        """S(plaintext xor key)."""
        if key.min() < 0 or key.max() > 255:
            raise InputError("a byte of an AES key is 0 to 255; check --key and --guesses")
        return np.asarray(aes_sbox()[operands[:, None] ^ key])

    def spell(self, guess: int) -> str:
        """In hex."""
        return f"0x{guess:02x}"


class MlkemProduct(Intermediate):
    """A product in the base multiplication (FIPS 203, algorithm 12), before any reduction."""

    noun, limits, discounted = "coefficient", (-(2**15), 2**15 - 1), True
    input_fields = ("ct", "ciphertext", "ciphertexts", "u")
    key_fields = ("sk", "dk", "key")

    def needs_key(self) -> bool:
        """Always."""
        return True

    def values(self, operands: Integers, key: Integers, _part: int) -> NDArray[Any]:
        """In 32 bits."""
        return np.asarray(operands.astype(np.int32)[:, None] * key.astype(np.int32))

    def controls(self, operands: Integers, part: int) -> Floats:
        """The operand's bits, and what it passes on to any product: size and trailing zeros."""
        size, sign = np.abs(operands), np.sign(operands)
        length, zeros = np.log2(np.maximum(size, 1)), np.log2(np.maximum(size & -size, 1))
        itself = self.power(self.values(operands, np.ones((1, 1), np.int64), part))
        others = [size, length, length * sign, zeros, zeros * sign, size == 0]
        return np.column_stack([leakage.bits(operands, 16), itself, *others]).astype(np.float64)

    def place_of(self, key: int) -> int | None:
        """The very value, or else another representative of it."""
        places = [
            *np.flatnonzero(self.guesses == key),
            *np.flatnonzero((self.guesses - key) % Q == 0),
        ]
        return int(places[0]) if places else None


class MlkemSum(MlkemProduct):
    """The same product, as it is added to a sum that is not known."""

    def power(self, values: NDArray[Any]) -> Floats:
        """The bits of the sum that change, on average."""
        return leakage.flips_of_addition(values) if self.weighted else values.astype(np.float64)


class MlkemMontgomery(MlkemProduct):
    """The same product after a signed Montgomery reduction, which divides it by 2^16 mod q."""

    def values(self, operands: Integers, key: Integers, part: int) -> NDArray[Any]:
        """In 16 bits."""
        product = super().values(operands, key, part)
        multiple = (product * np.int32(pow(Q, -1, 2**16))).astype(np.int16).astype(np.int32)
        return np.asarray((product - multiple * Q) >> 16, np.int16)

    def power(self, values: NDArray[Any]) -> Floats:
        """The weight of the halfword."""
        return super().power(values.view(np.uint16) if self.weighted else values)

    def controls(self, operands: Integers, part: int) -> Floats:
        """Also the operand mod q, as code reduces it: the guess 2^16 mod q predicts just that."""
        same = self.values(operands, np.array([[2**16 % Q, 2**16 % Q - Q]]), part)
        residues = np.column_stack([operands % Q, (operands + Q // 2) % Q - Q // 2, same])
        return np.hstack([super().controls(operands, part), self.power(residues.astype(np.int16))])


@dataclass(frozen=True, eq=False)
class Custom(Intermediate):
    """A user's function, which may use any of a trace's inputs."""

    function: Function = field(kw_only=True)

    noun = "part"

    def operands(self, inputs: Integers, _part: int) -> Integers:
        """All of them."""
        return inputs

    def _call(self, inputs: Integers, key: Any, part: int) -> NDArray[Any]:
        try:
            found = np.asarray(self.function(inputs, key, part))
        except Exception as error:
            raise InputError(
                f"the function {self.name} failed on part {part}: {error!r}"
            ) from error
        if found.shape != (len(inputs),) or found.dtype.kind not in "biuf":
            raise InputError(
                f"the function {self.name} must return a number for each of {len(inputs):,} "
                f"traces, not {found.dtype} of the shape {found.shape}"
            )
        return found

    def values(self, operands: Integers, key: Integers, part: int) -> NDArray[Any]:
        """One call for each guess. Keys that differ between traces are passed as an array."""
        operands = operands.view()
        operands.flags.writeable = False
        keys = key[0].tolist() if len(key) == 1 else [key[:, 0]]
        values: NDArray[Any] = np.stack([self._call(operands, each, part) for each in keys]).T
        if not np.isfinite(values).all():
            raise InputError(f"the function {self.name} returned NaN or infinity on part {part}")
        return values

    def controls(self, operands: Integers, part: int) -> Floats:
        """The weight of the input's element with the part's number."""
        return leakage.weight(operands[:, part : part + 1])


BUILT_IN = {
    "aes-sbox": AesSbox("aes-sbox"),
    "mlkem-product": MlkemProduct("mlkem-product", np.arange(Q)),
    "mlkem-sum": MlkemSum("mlkem-sum", np.arange(Q)),
    "mlkem-montgomery": MlkemMontgomery("mlkem-montgomery", np.arange(Q)),
}


def _as_guesses(guesses: int | ArrayLike) -> Integers:
    asked: Any = range(guesses) if isinstance(guesses, int | np.integer) else guesses
    asked = range(*asked) if isinstance(asked, tuple) and len(asked) == 2 else asked
    values = np.unique(asked[: MOST_GUESSES + 1])
    if values.dtype.kind not in "iu" or not 2 <= len(values) == len(asked) <= MOST_GUESSES:
        raise InputError(f"--guesses takes 2 to {MOST_GUESSES:,} different integers")
    return np.asarray(values, np.int64)


def choose(
    wanted: str | Function | None, guesses: int | ArrayLike | None, model: str
) -> Intermediate:
    """A built-in value by its name, a function's, or with None the input itself."""
    if model not in ("weight", "value"):
        raise InputError(f"--leakage takes weight or value, not {model!r}")
    if wanted is None:
        found = Intermediate()
    elif callable(wanted):
        found = Custom(getattr(wanted, "__name__", "function"), function=wanted)
    elif wanted.lower() in BUILT_IN:
        found = BUILT_IN[wanted.lower()]
    else:
        raise InputError(
            f"there is no intermediate value {wanted!r}; choose from {', '.join(BUILT_IN)}, or "
            "give FILE.py:FUNCTION"
        )
    values = found.guesses if guesses is None else _as_guesses(guesses)
    return replace(found, guesses=values, weighted=model == "weight")
