"""The bytes that go into the code under test in each trace, and the check of what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pqlab_capture import draws
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import TargetError
from pqlab_capture.schemes.experiment import Experiment, Inputs
from pqlab_capture.schemes.replay import Script
from pqlab_capture.sharing import BOOLEAN
from pqlab_capture.slots import Slot, join_row


@dataclass(frozen=True)
class Feed:
    """Makes each trace's input bytes, and checks its output bytes."""

    experiment: Experiment
    inputs: Inputs
    input_slots: Sequence[Slot]
    output_slots: Sequence[Slot]
    masks: bool
    script: Script | None = None
    """If the firmware replays. The last output slot is then its audit."""

    @property
    def secret_slots(self) -> list[Slot]:
        """The inputs that differ between the classes."""
        return [s for s in self.input_slots if self.experiment.tests(s.value, s.offset, s.size)]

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
            else:
                masks = [self._mask(seed, group, ranks, slot, k) for k in range(1, slot.shares)]
                columns.append(slot.split(slot.part_of(values[slot.value]), masks))
        return np.ascontiguousarray(np.hstack(columns))

    def fields(self, values: dict[str, Bytes], rows: Bytes) -> dict[str, Bytes]:
        """What a stored campaign keeps: the plain values, then the shares and masks in `rows`."""
        fields, start = dict(values), 0
        for slot in self.input_slots:
            numbered = [f"{slot.value}.{share}" for share in range(len(slot.addresses))]
            for name in slot.buffers or (numbered if slot.shares > 1 else [slot.value]):
                if slot.sharing or slot.is_mask:
                    fields[name] = rows[:, start : start + slot.size]
                start += slot.size
        return fields

    def _mask(self, seed: int, group: int, ranks: range, slot: Slot, share: int = 1) -> Bytes:
        if not (self.masks or slot.stays_on):
            return np.zeros((len(ranks), slot.size), np.uint8)
        label = f"mask/{group}/{slot.value}" + (f"/{slot.offset}" if slot.offset else "")
        label += f"/share {share}" * (share > 1)
        sharing = slot.sharing or BOOLEAN
        return sharing.mask(draws.random_rows(seed, label, ranks, sharing.random_bytes(slot.size)))

    def audit(self, outputs: Bytes) -> None:
        """Raise ReplayError unless each of these traces released just what the script holds."""
        if self.script is not None:
            self.script.check(outputs[:, -self.output_slots[-1].size :])

    def check(self, values: dict[str, Bytes], outputs: Bytes, row: int) -> None:
        """Raise TargetError unless one trace kept to the script and gave the right answer."""
        self.audit(outputs[row : row + 1])
        experiment = self.experiment
        if experiment.expect is None:
            return
        plain = {name: bytes(rows[row]) for name, rows in values.items()}
        expected = experiment.expect(plain)
        if self.script is not None and experiment.replay and experiment.replay.outputs:
            expected = experiment.replay.outputs(plain, expected, self.inputs.fixed_outputs)
        for name, value in join_row(self.output_slots, outputs[row]).items():
            if not value.startswith(expected.get(name, b"")):
                remedy = (
                    "the firmware with `pqlab kat`" if experiment.operation else "its description"
                )
                raise TargetError(
                    f"{experiment.name} gave a wrong {name!r}, so its traces mean nothing; "
                    f"check {remedy}"
                )
