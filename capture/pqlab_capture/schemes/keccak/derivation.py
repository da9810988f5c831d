"""The experiments on key derivation with the public masked SHAKE256 and KMAC256."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import replace

from pqlab_capture.schemes.experiment import Experiment, Part, Replay, Role, Values
from pqlab_capture.schemes.keccak.kmac import kmac256, one_step_kdf
from pqlab_capture.schemes.replay import Release, Tag

IN_A_WORD = "keccak.shares-in-a-word"
"""Its caller keeps both shares of a byte in one word, which `pairing` sees on any access."""

_KEYS_BYTES = 64
_TAG_BYTES = 31
_SECRET = Part("secret", 32, Role.TESTED)
_CONTEXT = Part("context", 32, Role.FIXED)


def _shake256(inputs: Values) -> Values:
    return {"output": hashlib.shake_256(inputs["secret"] + inputs["context"]).digest(_KEYS_BYTES)}


def _kmac256(inputs: Values) -> Values:
    return {"output": kmac256(inputs["secret"], inputs["context"], _KEYS_BYTES, inputs["label"])}


def _hybrid(inputs: Values) -> Values:
    message = inputs["secret"] + inputs["classical"] + inputs["context"]
    return {"output": one_step_kdf(message, _KEYS_BYTES)}


def _tag_and_key(inputs: Values) -> Values:
    output = kmac256(inputs["secret"], inputs["context"], _TAG_BYTES + 32)
    return {"tag": output[:_TAG_BYTES], "output": output[_TAG_BYTES:]}


def _twice(inputs: Values) -> Values:
    return {"output": hashlib.shake_256(hashlib.shake_256(inputs["secret"]).digest(32)).digest(32)}


def _experiment(
    name: str, description: str, expect: Callable[[Values], Values], *parts: Part
) -> Experiment:
    """It replays an empty script, so any release fails it."""
    every = (_SECRET, *parts)
    return Experiment(
        f"keccak.{name}", "keccak", name, description, "secret", every, expect, "permute", Replay()
    )


def _placements() -> Iterator[Experiment]:
    for name, pieces in (
        ("shares-unaligned", "8 to 15 bytes, with the hash's state on the stack"),
        ("shares-short", "4 to 7 bytes, with the hash's state beside them"),
        ("shares-in-a-word", "as little as 1 byte, so that one word holds both shares"),
    ):
        description = (
            "SHAKE256, twice, of a fixed against a random secret. Shares are read and written "
            f"unaligned and back to back, in pieces of {pieces}."
        )
        yield _experiment(name, description, _twice)


def derivation_experiments() -> Iterator[Experiment]:
    """Session keys from a shared secret, alone or with a classical one, and awkward buffers."""
    keys = "Session keys from a fixed against a random shared secret"
    yield _experiment("shake256", f"{keys}, by SHAKE256.", _shake256, _CONTEXT)
    label = Part("label", 16, Role.FIXED)
    yield _experiment(
        "kmac256", f"{keys}, by KMAC256 as in SP 800-108r1.", _kmac256, _CONTEXT, label
    )
    for name, classical, role in (
        ("hybrid", "that is also in shares, and also fixed against random", Role.TESTED),
        ("hybrid-unshared", "that is unshared, and so the same in both classes", Role.FIXED),
    ):
        description = f"{keys} and a classical secret {classical}, by the KDF of SP 800-56C r2."
        yield _experiment(name, description, _hybrid, Part("classical", 32, role), _CONTEXT)
    description = (
        "KMAC256 under a fixed against a random key. Its first 31 bytes are exported, and the rest "
        "stays in shares. The fixed key's tag is replayed in both classes."
    )
    yield replace(
        _experiment("kmac256-tag", description, _tag_and_key, _CONTEXT),
        replay=Replay(
            lambda fixed: [Release(Tag.EXPORT, fixed["tag"] + bytes(1))],
            lambda _inputs, own, fixed: {**own, "tag": fixed["tag"]},
        ),
    )
    yield from _placements()
