"""Calls of the library's public functions, with the random sources of app/faults/caller.c."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pqlab_analysis.faults.result import KEY_DAMAGED, Outcome
from pqlab_capture.checks.faults.case import Case, Judge, Verdict
from pqlab_capture.firmware.c_library import symbol
from pqlab_sim.memory_map import SRAM

COINS, MASKS = "caller_coins", "caller_masks"
FAILING_COINS, SOUND_DRAWS = "caller_failing_coins", "caller_sound_draws"
STUCK_COINS = "caller_stuck_coins"
CALLER_PREFIX = "caller_"
OK = 0

_FIRST_BUFFER = SRAM.start + 256  # above the caller's own data; the stack starts at the top
_GAP = 64


def drawn(seed: int, label: str, size: int) -> bytes:
    """Bytes that follow from the campaign's seed."""
    return hashlib.shake_128(f"{seed} {label}".encode()).digest(size)


def stale(size: int) -> bytes:
    """What an output holds before the call. It is the same in every call."""
    return drawn(0, "stale", size)


@dataclass(frozen=True)
class Randomness:
    """The states from which the two sources start."""

    seed: int
    label: str

    def state(self, source: str) -> bytes:
        """That of `COINS` or `MASKS`."""
        return drawn(self.seed, f"{self.label} {source}", 4)

    def coins(self, size: int) -> bytes:
        """What masked code makes of the coins: each 32 bytes are the XOR of two draws."""
        steps = np.arange(1, size // 2 + 1, dtype=np.uint32) * np.uint32(0x9E3779B9)
        words = steps + np.frombuffer(self.state(COINS), "<u4")
        words = (words ^ words >> 16) * np.uint32(0x85EBCA6B)
        words = (words ^ words >> 13) * np.uint32(0xC2B2AE35)
        draws = (words ^ words >> 16).reshape(-1, 2, 8)
        return bytes((draws[:, 0] ^ draws[:, 1]).astype("<u4").tobytes())


@dataclass(frozen=True)
class Buffer:
    """An argument that points to `content`. One with a name is an output."""

    content: bytes
    name: str = ""
    is_sized: bool = True
    """Its length is the next argument."""


def set_symbol(scheme: str) -> str:
    """The C name of a parameter set."""
    return f"pqlab_{symbol(scheme).lower()}"


def library_case(
    name: str,
    description: str,
    call: Sequence[str | int | Buffer],
    randomness: Randomness,
    judge: Judge,
) -> Case:
    """`call` is a function and its arguments."""
    arguments: list[int | str] = []
    memory: list[tuple[int | str, bytes]] = [
        (f"{source}_state", randomness.state(source)) for source in (COINS, MASKS)
    ]
    outputs, free = {}, _FIRST_BUFFER
    for argument in call[1:]:
        if not isinstance(argument, Buffer):
            arguments.append(argument)
            continue
        size = len(argument.content)
        arguments += [free, size] if argument.is_sized else [free]
        memory.append((free, argument.content))
        if argument.name:
            outputs[argument.name] = free, size
        free += size + _GAP & ~7
    return Case(
        name=name,
        description=description,
        function=str(call[0]),
        arguments=arguments,
        memory=memory,
        outputs=outputs,
        judge=judge,
    )


def failed(outputs: Sequence[bytes]) -> Verdict:
    """The verdict on an error status with these outputs, none of which meets the goal."""
    written = [each for each in outputs if any(each)]
    if not written:
        return Verdict(Outcome.DETECTED, "an error, with zeroed outputs" if outputs else "an error")
    if all(each == stale(len(each)) for each in written):
        return Verdict(Outcome.HARMLESS, "an error, with outputs untouched")
    return Verdict(Outcome.HARMLESS, "an error, with outputs not zeroed", is_noted=True)


def with_key(verdict: Verdict, key_works: bool) -> Verdict:
    """Adds to a verdict whether the call has left its key as it was, but for fresh masks."""
    if key_works and verdict.outcome == Outcome.DETECTED:
        return Verdict(verdict.outcome, f"{verdict.effect}, and the key still works")
    if key_works or verdict.outcome == Outcome.DANGEROUS:
        return verdict
    outcome = Outcome.HARMLESS if verdict.outcome == Outcome.NO_EFFECT else verdict.outcome
    return Verdict(outcome, f"{verdict.effect}, and {KEY_DAMAGED}", is_noted=True)


def xor(first: bytes, second: bytes) -> bytes:
    """Of two strings of one length."""
    return (int.from_bytes(first) ^ int.from_bytes(second)).to_bytes(len(first))


def joined(shares: bytes) -> bytes:
    """The value of a pqlab_masked_secret."""
    return xor(shares[: len(shares) // 2], shares[len(shares) // 2 :])
