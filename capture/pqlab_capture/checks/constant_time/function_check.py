"""Checks a described function of a user's own ELF."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pqlab_capture.checks.constant_time.decisions import require_documented
from pqlab_capture.checks.constant_time.declassified import Declassified
from pqlab_capture.checks.constant_time.outcome import Collector, Outcome
from pqlab_capture.described.outputs import check_outputs
from pqlab_capture.described.program import Contents, Program
from pqlab_capture.described.statement import statement
from pqlab_capture.errors import InputError
from pqlab_capture.slots import regions
from pqlab_sim import Event
from pqlab_sim.taint import Tracker, reads


def _inputs(program: Program, runs: int) -> Iterator[Contents]:
    """Secrets from zeros, from ones, as the description fixes them, and then random ones.

    Masks are always random: code may refuse others, or draw again without end.
    """
    rng = random.Random(program.seed)
    secrets = [each.name for each in program.inputs if each.is_secret]

    def drawn(values: Mapping[str, bytes], filler: bytes = b"") -> Contents:
        def uniform(label: str, size: int) -> bytes:
            return filler * size if filler and label in secrets else rng.randbytes(size)

        return program.draw(uniform, values)

    yield drawn(program.constants, b"\x00")
    yield drawn(program.constants, b"\xff")
    if program.fixed != program.constants:
        yield drawn(program.fixed)
    for _ in range(runs):
        yield drawn(program.constants)


def check_function(program: Program, reasons: Mapping[str, str], runs: int) -> Outcome:
    """Data that is no input stays as the last call left it."""
    hidden = [each for each in program.inputs if each.kind != "public"]
    if not hidden and not program.description.rng:
        raise InputError("nothing is secret; give --secret, --shared or --random")
    checked, call = check_outputs(program), program.call
    machine = program.loaded({})
    tracker = Tracker(machine)
    require_documented(tracker.markers, reasons, program.image.path)
    declassified = Declassified(program.description.declassify, tracker)
    collector, secrets = Collector(tracker), regions([each.slot for each in hidden])
    proper = [each for each in hidden if each.is_secret]
    unread = regions([each.slot for each in proper])
    for contents in _inputs(program, runs):
        for address, data in program.writes(contents):
            machine.write(address, data)
        machine.enter(call.function, *call.arguments)
        if unread and reads(machine, unread, program.max_cycles):
            unread = []
        trail = tracker.follow(secrets, Event.RETURNED, program.max_cycles)
        collector.add(call.function, declassified.excuse(trail))
    declassified.require_reached()
    outcome = collector.outcome(program.image.path.name, {**reasons, **declassified.reasons})
    if unread or not outcome.operations[0].secret_loads:
        names = " or ".join(repr(each.name) for each in proper or hidden) or "the RNG"
        raise InputError(
            f"{call.function} never reads {names}, so a pass would mean "
            "nothing; check the name, and give any pointer that it takes with --arg"
        )
    return replace(outcome, setup=statement(program) | {"Outputs checked": checked or "none"})
