"""What a simulated campaign did not test: said as a warning, or grave enough to rule out a pass."""

from collections import Counter
from dataclasses import dataclass, field

from pqlab_capture.campaign.assessment import Assessment
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.simulated.evidence import SimulatedEvidence
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import strays_at_least
from pqlab_capture.campaign.simulated.totals import FEWEST_VISITS, Totals
from pqlab_capture.errors import InputError
from pqlab_sim.lockstep import Lockstep
from pqlab_sim.tally import Kind


@dataclass
class Caveats:
    """Sentences for a report."""

    warnings: list[str] = field(default_factory=list)
    defects: list[str] = field(default_factory=list)
    setup: dict[str, str] = field(default_factory=dict)


def unread_secrets(subject: Subject, lockstep: Lockstep) -> list[str]:
    """Refuse a function that touches none of its secrets, before any trace is spent on it.

    Otherwise name those that it never touches, for the reader of a leak. They rule out a pass.
    """
    if not subject.is_call or lockstep.recording.window:
        return []
    shares = {
        f"share {number} of {slot.value!r}" if slot.sharing else repr(slot.value): (at, slot.span)
        for slot in subject.feed.secret_slots
        for number, at in enumerate(slot.addresses)
    }
    unread = [
        name for name, region in shares.items() if lockstep.layout.first_access(*region) is None
    ]
    if len(unread) == len(shares):
        raise InputError(
            f"{subject.feed.experiment.name} never reads {' or '.join(unread)}, so a pass would "
            "mean nothing; check the name, and give any pointer that it takes with --arg"
        )
    return [f"The function never reads {name}. Is an --arg missing?" for name in unread]


def _untested_code(lockstep: Lockstep, feed: Feed, seed: int, totals: Totals) -> str | None:
    """A defect if some code ran without being tested. The last turns of a loop that few traces
    take are no such code."""
    traces, enough = sum(totals.class_traces), 2 * FEWEST_VISITS
    strays: Counter[int] = Counter()
    for group in totals.groups:
        addresses, counts = group.tally.entries(Kind.NEW_CODE)
        strays.update(dict(zip(addresses.tolist(), counts.tolist(), strict=True)))
    if strays:
        place = lockstep.image.locate(strays.most_common(1)[0][0])
        more = " and more --traces" * (strays.total() < enough)
        return (
            f"{strays.total():,} of the traces ran code that no pilot trace reached, such as "
            f"{place}. It is not tested; begin again with --scouts {traces}{more}."
        )
    if len(rare := totals.untested_instructions()):
        place = lockstep.image.locate(int(rare[0]))
        return (
            f"Too few traces reached some of the code, such as {place}. It is tested once "
            f"{FEWEST_VISITS} of each class have; use more --traces."
        )
    possible = totals.unaligned_cycles() >= enough
    if possible and strays_at_least(enough, lockstep, feed, seed, traces):
        return (
            f"{enough} traces or more ran on beyond the pilot traces, and those cycles are not "
            f"tested; begin again with --scouts {traces}."
        )
    return None


def find_caveats(
    lockstep: Lockstep, feed: Feed, seed: int, evidence: SimulatedEvidence, assessment: Assessment
) -> Caveats:
    """Look over a finished campaign. `control.Control` has the checks that take more traces."""
    caveats, totals = Caveats(), evidence.totals
    if lockstep.recording.interrupts and not totals.ticks()[1]:
        caveats.defects.append(
            "No tick was served in the traced cycles, so interrupts were not tested. Give "
            "--interrupts a shorter period, or trace code that does not hold them off throughout."
        )
    shortest, longest = evidence.lengths
    if shortest != longest:
        caveats.warnings.append(f"Traces take from {shortest:,} to {longest:,} cycles.")
    if lockstep.layout.per_cycle and any(d.kind == "path" for d in assessment.divergences):
        caveats.warnings.append(
            "Traces take different paths, and the power model names the instruction that one of "
            "them ran in each cycle. The other models name the exact one."
        )
    if share := totals.unaligned_share():
        caveats.warnings.append(
            f"{100 * share:.2g}% of the traced cycles lie beyond what the pilot traces ran, and "
            "are not tested; the decisions that lead there are."
        )
    if not assessment.leak and (untested := _untested_code(lockstep, feed, seed, totals)):
        caveats.defects.append(untested)
    return caveats
