"""A whole campaign: begin or resume it, test its traces, confirm a doubtful hit, and judge."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from pqlab_analysis.result import Result
from pqlab_analysis.soundness.judge import judge
from pqlab_analysis.traces.campaign import CAMPAIGN, CONFIRMATION
from pqlab_analysis.traces.campaign.layout import variant_title
from pqlab_capture import draws
from pqlab_capture.campaign import store_folder
from pqlab_capture.campaign.assessment import Assessment, Evidence
from pqlab_capture.campaign.progress import Phase
from pqlab_capture.campaign.source import Source
from pqlab_capture.campaign.store import Store
from pqlab_capture.campaign.store_settings import (
    holds_measurements,
    require_same,
    stored_attributes,
)
from pqlab_capture.errors import InputError


def run_campaign(
    source: Source[Any], finish: Callable[[Result], Result] = lambda result: result
) -> Result:
    """Begin, resume or extend the campaign. `finish` runs while its folder is still locked."""
    plan = source.plan
    with store_folder.lock_store(plan.directory / CAMPAIGN), closing(source):
        store = _resume(source) or _begin(source)
        evidence = source.collect(store, plan.seed, Phase.TRACES)
        t_file = plan.directory / "t.npy" if source.writes_t else None
        assessment = Assessment(evidence, plan.criteria, t_file)
        leak = assessment.leak or evidence.leaks_otherwise
        recurred = None
        if assessment.verdict.classic_hits and not leak and plan.criteria.threshold is None:
            recurred = _recurs(source, assessment)
        result = _result(source, evidence, assessment, recurred)
        return finish(judge(*source.conclude(result, store, evidence, assessment)))


def _spare_measurements(source: Source[Any], path: Path) -> None:
    if source.simulated and holds_measurements(path):
        raise InputError(
            f"{path} holds measured traces, which a simulated campaign never replaces; "
            "use another --out, or add --target chipwhisperer to continue it"
        )


def _open(source: Source[Any], path: Path, settings: dict[str, Any]) -> Store | None:
    """The campaign at `path`, which must have these settings; None if there is none yet."""
    stored = stored_attributes(path)
    if stored is None:
        return None
    if stored.get("simulated") and not source.simulated:
        raise InputError(
            f"{path} holds a simulated campaign; use another --out, or --restart to discard it"
        )
    require_same(path, stored, settings)
    return Store(path)


def _create(source: Source[Any], path: Path, seed: int, attributes: dict[str, Any]) -> Store:
    design = source.design
    names = design.experiment.class_names(design.inputs.identical)
    store_folder.require_discardable(path)
    store_folder.discard(path)
    return Store.create(
        path, source.simulated, source.settings(seed), {"class_names": list(names), **attributes}
    )


def _resume(source: Source[Any]) -> Store | None:
    plan, path = source.plan, source.plan.directory / CAMPAIGN
    _spare_measurements(source, path)
    if plan.restart:
        return None
    adopted = source.adopted_settings()
    settings = {k: v for k, v in source.settings(plan.seed).items() if k not in adopted}
    if store := _open(source, path, settings):
        source.resume(store)
    return store


def _begin(source: Source[Any]) -> Store:
    plan = source.plan
    attributes = source.begin()
    store_folder.remove_results(plan.directory)
    if not (source.simulated and holds_measurements(plan.directory / CONFIRMATION)):
        store_folder.discard(plan.directory / CONFIRMATION)
    return _create(source, plan.directory / CAMPAIGN, plan.seed, attributes)


def _recurs(source: Source[Any], assessment: Assessment) -> bool | None:
    """Whether a classic hit comes back with a fresh seed.

    None if that run is not allowed, if its traces could hide the hit, or if they leak elsewhere.
    """
    plan, path = source.plan, source.plan.directory / CONFIRMATION
    seed = draws.derive_seed(plan.seed, "confirmation")
    _spare_measurements(source, path)
    # The seed brings simulated traces back, so only measured ones are continued.
    store = None if source.simulated else _open(source, path, source.settings(seed))
    attributes = source.begin_confirmation(store.kept_traces if store else 0)
    if attributes is None:
        return None
    store = store or _create(source, path, seed, attributes)
    evidence = source.collect(store, seed, Phase.CONFIRMATION)
    if assessment.add_recurring(evidence):
        return True
    return False if evidence.sound and not Assessment(evidence, plan.criteria).leak else None


def _result(
    source: Source[Any], evidence: Evidence, assessment: Assessment, recurred: bool | None
) -> Result:
    """What the tests found, before the source's checks and the judge."""
    experiment, identical = source.design.experiment, source.design.inputs.identical
    traces = sum(evidence.class_traces)
    history = [point for point in evidence.history if point[0] < traces]
    return Result(
        experiment=experiment.name,
        variant=variant_title(source.settings(source.plan.seed)),
        description=experiment.describe(identical),
        simulated=source.simulated,
        model=source.model,
        leak=assessment.leak or evidence.leaks_otherwise or bool(recurred),
        verdict=assessment.verdict,
        class_names=experiment.class_names(identical),
        class_traces=evidence.class_traces,
        cycles=evidence.cycles,
        cycles_covered=evidence.cycles_covered(),
        peak_cycle=assessment.peak_cycle,
        envelope=assessment.envelope,
        detail=assessment.detail,
        history=[*history, (traces, assessment.verdict.max_abs_t)],
        stages=evidence.stages(),
        leaks=assessment.leaks(),
        divergences=assessment.divergences,
        classic_recurred=recurred,
    )
