"""The code under test, stopped in the simulator at the point where every trace starts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pqlab_capture import draws
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import TargetError
from pqlab_capture.experiment import Experiment, Inputs
from pqlab_capture.sharing import Sharing
from pqlab_sim import Machine


@dataclass(frozen=True)
class Slot:
    """Where a value lies in the target's memory: at one address, or in two shares."""

    value: str
    size: int
    addresses: tuple[int, ...]
    sharing: Sharing | None = None
    is_mask: bool = False
    """Fresh random bytes for the masking, which are zero when masks are off."""


def variant_name(masked: bool, masks: bool) -> str:
    """What a report calls the code under test."""
    return "unmasked" if not masked else "masked" if masks else "masks off"


def regions(slots: Sequence[Slot]) -> list[tuple[int, int]]:
    """(address, size) of every buffer, in the order of a trace's row of bytes."""
    return [(address, slot.size) for slot in slots for address in slot.addresses]


@dataclass(frozen=True)
class Feed:
    """Makes each trace's input bytes, and checks its output bytes."""

    experiment: Experiment
    inputs: Inputs
    input_slots: Sequence[Slot]
    output_slots: Sequence[Slot]
    masks: bool

    def draw(self, seed: int, group: int, ranks: range) -> tuple[dict[str, Bytes], Bytes]:
        """The plain values of some traces, and the rows for the target, freshly shared."""
        values = self.inputs.draw(seed, group, ranks)
        return values, self.share(values, seed, group, ranks)

    def share(self, values: dict[str, Bytes], seed: int, group: int, ranks: range) -> Bytes:
        """The rows for the target: these values under the masks of these ranks."""
        columns = []
        for slot in self.input_slots:
            if slot.is_mask:
                columns.append(self._mask(seed, group, ranks, slot))
            elif slot.sharing is None:
                columns.append(values[slot.value])
            else:
                mask = self._mask(seed, group, ranks, slot)
                columns += [slot.sharing.first_share(values[slot.value], mask), mask]
        return np.ascontiguousarray(np.hstack(columns))

    def _mask(self, seed: int, group: int, ranks: range, slot: Slot) -> Bytes:
        if not self.masks:
            return np.zeros((len(ranks), slot.size), np.uint8)
        return draws.random_rows(seed, f"mask/{group}/{slot.value}", ranks, slot.size)

    def check(self, values: dict[str, Bytes], outputs: Bytes, row: int) -> None:
        """Raise TargetError unless one trace gave the right answer."""
        if self.experiment.expect is None:
            return
        expected = self.experiment.expect({name: bytes(rows[row]) for name, rows in values.items()})
        rest = outputs[row]
        for slot in self.output_slots:
            shares, rest = np.split(rest, [slot.size * len(slot.addresses)])
            value = slot.sharing.join(*shares.reshape(2, 1, -1)) if slot.sharing else shares
            if slot.value in expected and value.tobytes() != expected[slot.value]:
                raise TargetError(
                    f"{self.experiment.name} gave a wrong {slot.value!r}, so its traces mean "
                    "nothing; check the firmware with `pqlab kat`"
                )


@dataclass(frozen=True)
class Subject:
    """Everything that a campaign needs to know of the code under test."""

    machine: Machine
    is_call: bool
    feed: Feed
    variant: str
    """Such as "masked", "masks off" or "unmasked"."""
    identity: str
    """The firmware's own build identity, if it has one."""
    lead_cycles: int
    """About how long a trace runs before it is recorded, at most."""
    stages: Sequence[str] = ()
    warnings: list[str] = field(default_factory=list)
