"""The experiments that pqlab offers, named SCHEME.OPERATION[.DESIGN]."""

import difflib
from collections.abc import Iterator

from pqlab_capture.errors import InputError
from pqlab_capture.schemes.experiment import Experiment
from pqlab_capture.schemes.families import SETS
from pqlab_capture.schemes.gadgets.experiments import gadget_experiments
from pqlab_capture.schemes.gadgets.wide_experiments import wide_gadget_experiments
from pqlab_capture.schemes.keccak.experiments import keccak_experiments


def _all() -> Iterator[Experiment]:
    for each in SETS.values():
        yield from each.experiments
    yield from gadget_experiments()
    yield from wide_gadget_experiments()
    yield from keccak_experiments()


EXPERIMENTS = {experiment.name: experiment for experiment in _all()}


def find_experiment(name: str) -> Experiment:
    """Look up an experiment, in any letter case."""
    if name.lower() in EXPERIMENTS:
        return EXPERIMENTS[name.lower()]
    close = difflib.get_close_matches(name.lower(), EXPERIMENTS, 1)
    hint = f"did you mean {close[0]!r}? " if close else ""
    raise InputError(f"there is no experiment {name!r}; {hint}`pqlab list` shows them all")
