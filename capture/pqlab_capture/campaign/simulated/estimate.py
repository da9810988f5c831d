"""How long a simulated campaign's traces will take, known before its survey has ended."""

import time
from dataclasses import replace

from pqlab_analysis.workers import available_cores
from pqlab_capture import draws
from pqlab_capture.campaign.progress import duration
from pqlab_capture.campaign.simulated.simulation import Simulation
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import lead_cycles, new_lockstep
from pqlab_sim.lockstep import LANES

QUIET_STEPS = 2_000_000_000
"""A campaign of fewer steps in all is over before an estimate would be of use."""

_EXCERPT_CYCLES = 200_000
_STEPS_TO_BEGIN = 1000  # drawing a trace's inputs costs about as much
_MOST_BATCHES = 32


def _seconds_each(subject: Subject, simulation: Simulation, seed: int, steps: int) -> float:
    """Times a few batches of the first cycles, on one thread."""
    recording, feed = simulation.recording, subject.feed
    start, end = recording.window or (0, 2**32)
    excerpt = replace(recording, window=(start, min(end, start + _EXCERPT_CYCLES)))
    lockstep, longest = new_lockstep(subject, excerpt), lead_cycles(subject, recording) + steps
    ranks = range(LANES * min(max(_EXCERPT_CYCLES // longest, 1), _MOST_BATCHES))
    numbers, rows = draws.trace_numbers(1, ranks), feed.draw(seed, 1, ranks)[1]
    timed_steps = lockstep.survey(seed, numbers[:1], rows[:1])
    lockstep.centre(seed, numbers[:LANES], rows[:LANES])
    sums = lockstep.new_sums()
    lockstep.run(seed, numbers[:LANES], rows[:LANES], sums)  # allocates, which is not to be timed
    timed = lockstep.run(seed, numbers[:1], rows[:1]).issued  # with those before the window
    began = time.perf_counter()
    lockstep.run(seed, numbers, feed.draw(seed, 1, ranks)[1], sums)
    seconds = (time.perf_counter() - began) / len(ranks)
    return seconds * (timed - timed_steps + steps) / timed


def estimate(
    subject: Subject, simulation: Simulation, seed: int, traces: int, steps: int
) -> str | None:
    """A line for the user, if `traces` traces of `steps` instructions take long on this machine."""
    each = lead_cycles(subject, simulation.recording) + steps + _STEPS_TO_BEGIN
    if simulation.cluster or traces * each < QUIET_STEPS:
        return None
    threads = min(simulation.jobs, available_cores())
    seconds = traces * _seconds_each(subject, simulation, seed, steps) / threads
    return (
        f"Estimate for {traces:,} traces of {steps:,} instructions each: about "
        f"{duration(seconds)} of tracing on {threads} thread{'s' * (threads > 1)}"
    )
