"""Keeps a leak verdict from resting on state that is frozen across traces.

A function that makes its masks from a generator of its own gets the same ones in every trace, and
so leaks. Its leaks count only if they are still there when each call goes on from another's data.
"""

from dataclasses import replace

import numpy as np

from pqlab_analysis.result import Result
from pqlab_capture.campaign.assessment import Assessment
from pqlab_capture.campaign.progress import Phase
from pqlab_capture.campaign.simulated.carried_state import Calls, Carried
from pqlab_capture.campaign.simulated.evidence import SimulatedEvidence
from pqlab_capture.campaign.simulated.findings import Findings
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.campaign.simulated.trials import Trials, looks


def without_frozen_leaks(result: Result, subject: Subject, trials: Trials) -> Result:
    """`result`, which has leaks, less those that need frozen state; no verdict if that is all."""
    calls = Calls(subject, trials.simulation.recording, trials.plan.seed)
    if not (variables := calls.moving_variables()):
        return result
    names = ", ".join(map(repr, variables))
    found = {leak.place.address for leak in result.leaks}
    staying = _leaking_instructions(subject, calls, trials, found)
    outcome = "remain" if found <= staying else "remain in part" if staying else "go"
    setup = {"Carried state": f"{names}; the leaks {outcome} when it moves on from call to call"}
    result = replace(result, setup=result.setup | setup)
    if found <= staying or (staying and not found & staying):
        return result
    result = replace(
        result,
        leak=bool(staying),
        leaks=[leak for leak in result.leaks if leak.place.address in staying],
        divergences=[
            replace(each, leak=each.leak and each.place.address in staying)
            for each in result.divergences
        ],
    )
    cause = f"The function changes {names} from call to call, but every trace starts from one value"
    which, name = ("that", variables[0]) if len(variables) == 1 else ("one of them", "NAME")
    remedy = (
        f"If {which} is its generator, add --random {name}, or take the masks from an array that "
        "--random fills. If its caller resets it, test a function that does so first."
    )
    if staying:
        warning = f"{cause}. Spikes that show only then are plotted, but not listed. {remedy}"
        return replace(result, warnings=[*result.warnings, warning])
    defect = f"{cause}, and only then does it leak. {remedy}"
    return replace(result, defects=[defect, *result.defects])


def _leaking_instructions(
    subject: Subject, calls: Calls, trials: Trials, found: set[int]
) -> set[int]:
    """Their addresses, with the state carried on. It stops once it has all that were `found`."""
    plan, simulation = trials.plan, trials.simulation
    carried = Carried(subject, calls, plan.seed)
    carried.deal(looks(plan.traces)[0])
    lockstep = survey(carried.subject, simulation.recording, plan.seed, simulation.scouts)
    layout = lockstep.layout
    with trials.begin(Phase.CARRIED_STATE, lockstep, carried.subject.feed) as trial:
        trial.extend(carried.dealt)
        for traces in looks(plan.traces):
            while carried.dealt < traces:
                carried.deal(traces)
                trial.extend(carried.dealt)
            findings = Findings(layout, lockstep.image, ())
            assessment = Assessment(SimulatedEvidence(trial.totals, findings), plan.criteria)
            leaking = {leak.place.address for leak in assessment.leaks()}
            if plan.criteria.threshold is None:  # a classic hit counts where it comes back
                hits = assessment.classic_hits.tolist()
                steps = [layout.describe(at, at + 1)[0][0] for at in hits]
                leaking |= found & set(layout.address_of(np.array(steps, np.int64)).tolist())
            if found <= leaking:
                break
    return leaking
