"""Tells a vector file that this firmware leaves out from one whose name fits no firmware."""

import difflib
from collections import defaultdict

from pqlab_capture.checks.known_answers.vectors import VectorFile
from pqlab_capture.device import Device
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.families import SETS

# What comes with an operation, and has no experiment of its own.
_KEYS = ("import-key", "export-key", "check-sk", "derive-pk", "keygen-seed")
_TESTS = ("self-test", "pairwise-test")
_COMPANIONS = {
    "decaps": ("keycheck", "check-pk", "check-sk-format", *_KEYS, *_TESTS),
    "sign-mu": ("sign", "verify", "verify-mu", *_KEYS, *_TESTS),
}


def known_operations(device: Device) -> dict[str, set[str]]:
    """For each scheme of pqlab or of this firmware, the operations that can name a file."""
    known: dict[str, set[str]] = defaultdict(set)
    pairs = [(experiment.scheme, experiment.operation) for experiment in EXPERIMENTS.values()]
    for scheme, name in pairs + [(op.scheme, op.name) for op in device.operations]:
        known[scheme] |= {name, *_COMPANIONS.get(name, ())}
    for each in SETS.values():
        known[each.name].update(each.special_coins)
    return dict(known)


def require_placed(file: VectorFile, known: dict[str, set[str]]) -> None:
    """Refuse a file whose name gives no known scheme and operation."""
    if file.scheme not in known:
        what, word, choices = "scheme", file.scheme, sorted(known)
    elif file.operation not in known[file.scheme]:
        what, word = f"operation of {file.scheme}", file.operation
        choices = sorted(known[file.scheme])
    else:
        return
    same = [choice for choice in choices if choice.replace("-", "") == word.replace("-", "")]
    near = same or difflib.get_close_matches(word, choices, 1, 0.7)
    remedy = f"if it is {near[0]}, name it so" if near else f"name it for {', '.join(choices)}"
    raise InputError(f"{file.path}: {word!r} is no {what}; {remedy}, or leave the file out")
