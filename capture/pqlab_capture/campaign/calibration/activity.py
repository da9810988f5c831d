"""Every term of every instruction, for given inputs."""

from collections.abc import Callable

import numpy as np

from pqlab_analysis.chip.paired import Activity, Indices
from pqlab_capture.campaign.calibration.code import Code
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import InputError
from pqlab_capture.slots import regions
from pqlab_sim.chip_power import STRICT_TERMS
from pqlab_sim.layout import Layout
from pqlab_sim.lockstep import LANES, Lockstep, Recording
from pqlab_sim.tally import Kind, Tally

_PLAIN = np.arange(len(STRICT_TERMS)) <= STRICT_TERMS.index("flags")
_ADDRESS, _STORED = STRICT_TERMS.index("address-bus"), STRICT_TERMS.index("weight-c")


def _slots(layout: Layout) -> tuple[Indices, Indices, Indices]:
    """Each sample's slot, and each slot's step and cycle.

    A multiple transfer has a slot for what the decoder reads, and then one for each word.
    """
    steps, terms, _ = layout.describe(0, layout.samples)
    accesses, stores = (
        np.bincount(steps[terms == term], minlength=layout.steps) for term in (_ADDRESS, _STORED)
    )
    opens_word = (terms == np.where(stores[steps] > 0, _STORED, _ADDRESS)) & (accesses[steps] > 1)
    words = np.bincount(steps[opens_word], minlength=layout.steps)
    first_slots = np.cumsum(words + 1) - words - 1
    word = np.cumsum(opens_word) - (np.cumsum(words) - words)[steps]
    slot_steps = np.repeat(np.arange(layout.steps), words + 1)
    within = np.arange(len(slot_steps)) - first_slots[slot_steps]
    cycles = layout.cycle_of(slot_steps) + np.maximum(within - 1, 0)
    # As in the power model, an instruction that costs nothing joins the slot before it.
    is_free = np.diff(layout.cycle_of(np.arange(layout.steps)), append=-1) == 0
    cycles[1:][is_free[slot_steps[1:]]] = 0
    return first_slots[steps] + word, slot_steps, np.maximum.accumulate(cycles)


def simulate_activity(
    code: Code, rows: Bytes, window: tuple[int, int], progress: Callable[[int], None]
) -> tuple[Activity, int | None]:
    """Run each row of inputs. If the runs part, the activity ends there, at the address returned.

    After such a branch, one sample of the scope holds different instructions in different traces.
    """
    lockstep = Lockstep(
        code.machine,
        regions(code.slots),
        is_call=code.is_call,
        recording=Recording(
            "strict", window=window, buffers="sram" if code.machine.extra_ram else None
        ),
        areas=code.areas,
    )
    numbers = np.arange(len(rows), dtype=np.uint64)
    if not lockstep.survey(0, numbers[:1], rows[:1]) or not lockstep.layout.samples:
        raise InputError(
            f"the code has ended by cycle {window[0]:,}; give an earlier --first-cycle"
        )
    layout, tally = lockstep.layout, Tally()

    def run(seed: int, first: int) -> Bytes:
        batch = slice(first, first + LANES)
        done = lockstep.run(seed, numbers[batch], rows[batch], keep_traces=True)
        assert done.traces is not None
        tally.add(done.counts)
        return done.traces.astype(np.uint8).T

    values = np.empty((layout.samples, len(rows)), np.uint8)
    for first in range(0, len(rows), LANES):
        values[:, first : first + LANES] = run(0, first)
        progress(min(first + LANES, len(rows)))
    known = (run(1, 0) == values[:, :LANES]).all(axis=1)

    slots, steps, cycles = _slots(layout)
    branches = tally.entries(Kind.OTHER_PATH)[0]
    common = np.searchsorted(steps, branches[0], "right") if len(branches) else len(steps)
    kept = (values.min(axis=1) < values.max(axis=1)) & (slots < common)
    addresses = layout.address_of(steps[:common]).astype(np.intp)
    terms = layout.describe(0, layout.samples)[1].astype(np.intp)
    activity = Activity(
        STRICT_TERMS,
        _PLAIN.astype(float),
        cycles[:common],
        addresses,
        slots[kept],
        terms[kept],
        known[kept],
        values[kept],
    )
    return activity, int(addresses[-1]) if len(branches) else None
