"""Checks one function of a user's own ELF."""

import random
from collections.abc import Mapping, Sequence

from pqlab_capture.campaign.simulated.function_subject import Function, find_array
from pqlab_capture.checks.constant_time.decisions import require_documented
from pqlab_capture.checks.constant_time.outcome import Collector, Outcome
from pqlab_capture.errors import InputError
from pqlab_capture.firmware.cpus import load_image
from pqlab_sim import Event, Machine
from pqlab_sim.taint import Tracker


def check_function(
    function: Function,
    public: Sequence[str],
    reasons: Mapping[str, str],
    *,
    runs: int,
    seed: int,
    max_cycles: int,
    cpu: str | None = None,
) -> Outcome:
    """Call it with its secrets all zeros, all ones, and then random `runs` times.

    The arrays `public` are random each time. Other data stays as the last call left it.
    """
    names = [*function.secret, *function.shared, *function.random]
    if not names:
        raise InputError("nothing is secret; give --secret, --shared or --random")
    machine = Machine(load_image(function.elf, cpu), boot=False, seed=seed)
    secrets, others = ([find_array(machine, a)[1:] for a in arrays] for arrays in (names, public))
    tracker = Tracker(machine)
    require_documented(tracker.markers, reasons, machine.image.path)
    collector = Collector(tracker)
    rng = random.Random(seed)
    for filler in (b"\x00", b"\xff", *[b""] * runs):
        for address, size in others:
            machine.write(address, rng.randbytes(size))
        for address, size in secrets:
            machine.write(address, filler * size or rng.randbytes(size))
        machine.enter(function.name, *function.arguments)
        collector.add(function.name, tracker.follow(secrets, Event.RETURNED, max_cycles))
    outcome = collector.outcome(machine.image.path.name, reasons)
    if not outcome.operations[0].secret_loads:
        raise InputError(
            f"{function.name} never reads {' or '.join(map(repr, names))}, so a pass would mean "
            "nothing; check the name, and give any pointer that it takes with --arg"
        )
    return outcome
