"""Finds what a set-up derives from a secret, such as round keys.

The set-up runs once. So that data is the same in both classes, and carries no taint, and a function
would pass whatever it did with it.
"""

import numpy as np

from pqlab_capture.described.program import Program, seeded
from pqlab_capture.errors import InputError
from pqlab_capture.slots import regions
from pqlab_sim import Machine
from pqlab_sim.taint import reads

_OTHER_SECRETS = 3


def _differing(program: Program, other: Machine) -> set[int]:
    """The addresses of the data that `other` has otherwise than the set-up left it."""
    found: set[int] = set()
    for area in program.memory.areas:
        ours, theirs = (
            np.frombuffer(machine.read(area.start, len(area)), np.uint8)
            for machine in (program.machine, other)
        )
        found.update((area.start + np.flatnonzero(ours != theirs)).tolist())
    return found


def require_nothing_derived(program: Program) -> None:
    """Refuse a call that reads such data, unless that is described as an input too."""
    secrets = [each.name for each in program.inputs if each.is_secret]
    if not (secrets and program.description.setup):
        return
    derived: set[int] = set()
    for number in range(_OTHER_SECRETS):
        drawn = program.draw(seeded(program.seed, "other secret", number), program.constants)
        derived |= _differing(program, program.set_up_with({n: drawn[n] for n in secrets}))
    for address, size in regions([each.slot for each in program.inputs]):
        derived.difference_update(range(address, address + size))
    arrays: dict[str, list[tuple[int, int]]] = {}
    for address in sorted(derived):
        arrays.setdefault(program.memory.name_at(address), []).append((address, 1))
    for name, places in arrays.items():
        if reads(program.loaded(drawn), places, program.max_cycles):
            raise InputError(
                f"setup: it derives data in {name} from {' or '.join(map(repr, secrets))}, and "
                f"{program.call.function} reads that, but it would be the same in every call; "
                'describe it as an input too, with value = "setup"'
            )
