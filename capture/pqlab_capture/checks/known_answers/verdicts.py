"""What becomes of a case, whichever kind of file it is from."""

from collections.abc import Mapping

ZERO_SEED = "masked code refuses a seed of all zeros, whose shares are equal"
UNMASKED_VERIFY = "on the ordinary verify, which has no secret to mask"
WRONGLY_ACCEPTED = "the firmware accepts it, but it is not valid"
WRONGLY_REFUSED = "it is valid, but the firmware refuses it"

_SEED_BYTES = 32


class CannotRunError(Exception):
    """The case is skipped, for the reason that this gives."""


def has_zero_seed(coins: bytes) -> bool:
    """Whether masked code refuses these coins."""
    return any(not any(coins[at : at + _SEED_BYTES]) for at in range(0, len(coins), _SEED_BYTES))


def difference(outputs: Mapping[str, bytes], expected: Mapping[str, bytes]) -> str | None:
    """Describe the first place at which the outputs are not as expected, if there is one."""
    for name, value in expected.items():
        if len(outputs[name]) != len(value):
            return f"{name} has {len(outputs[name])} bytes, not {len(value)}"
        for offset, (got, wanted) in enumerate(zip(outputs[name], value, strict=True)):
            if got != wanted:
                return f"byte {offset} of {name} is {got:02x}, not {wanted:02x}"
    return None
