"""Finds the paths that the code takes, which fixes the samples of a simulated campaign.

Two pilot traces make the layout. Many scouts then run quickly against it, and each that goes where
no pilot went becomes a pilot too. The pairing model takes its centres from some more traces. None
of all these counts in the statistics.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.progress import ignore
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.errors import InputError
from pqlab_capture.slots import regions
from pqlab_sim.lockstep import LANES, Bytes, Lockstep, Recording

_SCOUT_CYCLES = 64_000_000
_FEWEST_SCOUTS = 2 * LANES
_MOST_SCOUTS = 16_384
_SCOUT_BYTES = 16 << 20  # of inputs at a time
_PILOT_CYCLES = 16_000_000
_FEWEST_PILOTS = 16
_CENTRING_TRACES = LANES  # of each class


def _both_classes(feed: Feed, seed: int, ranks: range) -> tuple[NDArray[np.uint64], Bytes]:
    """The numbers and the inputs of these traces of each class."""
    numbers = np.hstack([draws.trace_numbers(group, ranks) for group in (0, 1)])
    return numbers, np.vstack([feed.draw(seed, group, ranks)[1] for group in (0, 1)])


def strays_at_least(count: int, lockstep: Lockstep, feed: Feed, seed: int, traces: int) -> bool:
    """Whether so many of a campaign's `traces` go where the layout has no samples."""
    at_once = max(min(_SCOUT_BYTES // sum(n for _, n in regions(feed.input_slots)), 4096), LANES)
    for group, size in enumerate(draws.group_sizes(seed, traces)):
        for first in range(0, size, at_once):
            ranks = range(first, min(first + at_once, size))
            rows = feed.draw(seed, group, ranks)[1]
            count -= len(lockstep.scout(seed, draws.trace_numbers(group, ranks), rows))
            if count <= 0:
                return True
    return False


def new_lockstep(subject: Subject, recording: Recording) -> Lockstep:
    """One that has no layout yet."""
    return Lockstep(
        subject.machine,
        regions(subject.feed.input_slots),
        regions(subject.feed.output_slots),
        is_call=subject.is_call,
        recording=recording,
        areas=subject.areas,
    )


def lead_cycles(subject: Subject, recording: Recording) -> int:
    """About how many cycles each trace runs before it is recorded, at most."""
    return max(subject.lead_cycles, recording.window[0] if recording.window else 0)


def survey(
    subject: Subject,
    recording: Recording,
    seed: int,
    scouts: int | None = None,
    surveyed: Callable[[int], None] = ignore,
) -> Lockstep:
    """Prepare the subject's traces. By default there are more `scouts` the shorter the code is.

    `surveyed` is called with the steps of the layout after the first two pilots, and after each
    further one.
    """
    feed, lockstep = subject.feed, new_lockstep(subject, recording)
    inputs = regions(feed.input_slots)
    seed = draws.derive_seed(seed, "pilots")
    for group in (0, 1):
        rows = feed.draw(seed, group, range(1))[1]
        steps = lockstep.survey(seed, draws.trace_numbers(group, range(1)), rows)
    if not steps:
        raise InputError("nothing runs in that window; choose cycles within the operation")
    surveyed(steps)

    cycles = max(steps, lead_cycles(subject, recording))
    scouts = scouts or min(max(_SCOUT_CYCLES // cycles, _FEWEST_SCOUTS), _MOST_SCOUTS)
    pilots = max(_PILOT_CYCLES // cycles, _FEWEST_PILOTS, scouts // LANES)
    per_class = -(-scouts // 2)
    at_once = max(_SCOUT_BYTES // sum(size for _, size in inputs), LANES)
    for first in range(0, per_class, at_once):
        numbers, rows = _both_classes(feed, seed, range(first, min(first + at_once, per_class)))
        while pilots > 0 and len(strays := lockstep.scout(seed, numbers, rows)):
            # The last is of the random class, if any is.
            surveyed(lockstep.survey(seed, numbers[strays[-1:]], rows[strays[-1:]]))
            numbers, rows = numbers[strays[:-1]], rows[strays[:-1]]
            pilots -= 1
    if not lockstep.layout.samples or not lockstep.layout.cycles:
        raise InputError("the code handles no data, so there is nothing to test")
    if recording.model == "pairing":
        lockstep.centre(seed, *_both_classes(feed, seed, range(_CENTRING_TRACES)))
    return lockstep
