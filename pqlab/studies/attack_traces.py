"""The traces of the study `attack`: the cycles in which the first pairs of the key are multiplied.

They are those that `pqlab tvla --store` keeps, but made in memory and without the t-test.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.plan import Variant
from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation
from pqlab_capture.campaign.simulated.keep_traces import simulate_traces
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.campaign.store_fields import draw_fields
from pqlab_capture.draws import Bytes
from pqlab_capture.errors import TargetError
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.schemes.mlkem.operands import operands
from pqlab_capture.schemes.packing import N, first_numbers
from pqlab_sim.lockstep import Recording

EXPERIMENT = "ml-kem-768.decaps.ciphertext"
STAGE = "base-mul"

_FIRST_OF_PAIR = "smuadx"  # The kernel begins each pair's products with this instruction.
_BLOCK_TRACES = 1024

Halfwords = NDArray[np.int16]


@dataclass(frozen=True)
class Device:
    """One form of the code, and how many traces the attack gets of it."""

    slug: str
    label: str
    variant: Variant
    traces: int
    swapped: bool = False
    """With masks off the key is the first share and the second is zero, or else the reverse."""


@dataclass(frozen=True)
class Capture:
    """A device's traces. The arrays have a row for each trace."""

    starts: list[list[int]]
    """For each share, the cycle at which each pair's multiplication begins, and then the next."""
    samples: list[Halfwords]
    """For each pair, those cycles of the first share and then those of the second."""
    operands: Halfwords
    """Those pairs of the first two polynomials of NTT(u): (traces, 2, coefficients)."""
    key: NDArray[np.int64]
    """Those pairs of s, as the secret key holds them."""


class _SwappedFeed(Feed):
    def share(self, values: dict[str, Bytes], seed: int, group: int, ranks: range) -> Bytes:
        rows, start = super().share(values, seed, group, ranks), 0
        for slot in self.input_slots:
            shares = rows[:, start : start + slot.size * len(slot.addresses)]
            shares[:] = np.roll(shares, slot.size, axis=1)
            start += shares.shape[1]
        return rows


def _prepare(device: Device, seed: int) -> Subject:
    experiment = EXPERIMENTS[EXPERIMENT]
    subject = prepare_operation(
        experiment,
        Inputs(experiment, seed, None, identical=True),
        masked=device.variant is not Variant.UNMASKED,
        masks=device.variant is not Variant.MASKS_OFF,
        stage=(STAGE, 0),
        image=None,
    )
    return replace(subject, feed=_SwappedFeed(**vars(subject.feed))) if device.swapped else subject


def _pair_starts(subject: Subject, pairs: int) -> list[list[int]]:
    """Read from the instructions that run, so that they follow any change to the code before."""
    lockstep = survey(subject, Recording("power"), seed=0, scouts=2)
    layout, image = lockstep.layout, lockstep.image
    addresses = layout.addresses.tolist()
    firsts = [at for at in addresses if image.disassemble(at).startswith(_FIRST_OF_PAIR)]
    steps = np.arange(layout.steps)
    cycles = layout.cycle_of(steps[np.isin(layout.address_of(steps), firsts)])
    shares = 1 if subject.variant is Variant.UNMASKED else 2
    if len(cycles) != shares * N // 2:
        raise TargetError(
            f"the stage {STAGE} runs {_FIRST_OF_PAIR} {len(cycles)} times, not {shares * N // 2}, "
            "so this study cannot find its multiplication; use pqlab's own kernels"
        )
    return [share[: pairs + 1].tolist() for share in np.split(cycles, shares)]


def capture(
    device: Device, pairs: int, noise: float, seed: int, jobs: int, progress: Callable[[int], None]
) -> Capture:
    """Decapsulate random ciphertexts with the seed's key. `progress` gets the traces done."""
    subject = _prepare(device, seed)
    starts, feed = _pair_starts(subject, pairs), subject.feed
    lockstep = survey(subject, Recording("power", noise, (0, starts[-1][-1])), seed, scouts=2)
    cycles = [np.hstack([np.arange(*share[p : p + 2]) for share in starts]) for p in range(pairs)]
    samples = [np.empty((device.traces, len(each)), np.int16) for each in cycles]
    known = np.empty((device.traces, 2, 2 * pairs), np.int16)
    plain = partial(draw_fields, replace(feed, masks=False), seed)

    def simulate(first: int) -> int:
        rows = range(first, min(first + _BLOCK_TRACES, device.traces))
        block = simulate_traces(lockstep, feed, seed, rows)[0]
        for kept, each in zip(samples, cycles, strict=True):
            kept[first : rows.stop] = block[:, each - lockstep.layout.start]
        u = operands(plain(rows)["ct"]).reshape(len(rows), -1, N)
        known[first : rows.stop] = u[:, :2, : 2 * pairs]
        return rows.stop

    pool = ThreadPoolExecutor(jobs)
    try:
        for done in pool.map(simulate, range(0, device.traces, _BLOCK_TRACES)):
            progress(done)
    finally:
        pool.shutdown(cancel_futures=True)
    key = first_numbers(plain(range(1))["sk"].tobytes(), 2 * pairs, 12)
    return Capture(starts, samples, known, key)


def command(device: Device, captured: Capture, noise: float, seed: int) -> str | None:
    """The one that stores the same traces. No option swaps the shares."""
    if device.swapped:
        return None
    code = {Variant.UNMASKED: " --unmasked", Variant.MASKS_OFF: " --masks off"}
    return (
        f"pqlab tvla {EXPERIMENT} --identical{code.get(device.variant, '')} --stage {STAGE} "
        f"--window 0:{captured.starts[-1][-1]} --model power --noise {noise:g} --seed {seed} "
        f"--traces {device.traces} --store --out {device.slug}"
    )
