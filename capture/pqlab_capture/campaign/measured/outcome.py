"""The result of a measured campaign: its verdict, its set-up, and what speaks against it."""

from collections.abc import Mapping
from typing import Any, Protocol

from pqlab_analysis.result import Result
from pqlab_analysis.soundness.judge import Flagged
from pqlab_capture.campaign.measured.archive import Archive
from pqlab_capture.campaign.measured.assessment import Assessment
from pqlab_capture.campaign.measured.calibration import Calibration
from pqlab_capture.campaign.measured.rig import KEY_PERIOD, WRONG_OUTPUT
from pqlab_capture.campaign.measured.sums import Sums
from pqlab_capture.campaign.measured.workload import Workload

_MANY_RETRIES = 0.05


class Faults(Protocol):
    """Counts of traces, as `Sums` has them."""

    @property
    def traces(self) -> int: ...
    @property
    def class_traces(self) -> tuple[int, int]: ...
    @property
    def mismatches(self) -> list[int]: ...
    @property
    def clipped(self) -> int: ...
    @property
    def faint(self) -> int: ...


def defects(sums: Faults, calibration: Calibration) -> list[str]:
    """Why these traces could hide a leak."""
    flagged = (
        Flagged(
            "have a trigger of another length than the first, and misaligned traces hide leaks",
            list(zip(sums.mismatches, sums.class_traces, strict=True)),
            "Either the code is not constant-time or the clock or trigger is unsteady: run "
            "`pqlab check`.",
        ),
        Flagged(
            f"clip at {calibration.gain_db:g} dB, and a clipped sample hides its leak",
            [(sums.clipped, sums.traces)],
            "Repeat the campaign with a lower --gain.",
        ),
        Flagged(
            "have lost their signal",
            [(sums.faint, sums.traces)],
            "Check the SMA cable, and add more traces.",
        ),
    )
    return [sentence for fault in flagged for sentence in fault.hiding()]


def _warnings(workload: Workload, sums: Sums, archive: Archive) -> list[str]:
    warnings = []
    calibration, retries = archive.calibration, archive.retries
    if calibration.shift:
        warnings.append(
            f"Two pilot traces were {abs(calibration.shift)} samples apart, and misaligned traces "
            "hide leaks. Run `pqlab check`."
        )
    if wrong := retries.get(WRONG_OUTPUT):
        unseen = "A wrong refreshed key may have gone unseen in others. " * workload.refreshes_key
        warnings.append(
            f"The output was wrong in {wrong:,} of the executions, which were repeated. {unseen}"
            "Check the target's supply and clock, and the firmware with `pqlab kat`."
        )
    if sum(retries.values()) > _MANY_RETRIES * sums.traces * len(calibration.coverage.windows):
        warnings.append(f"Over {_MANY_RETRIES:.0%} of the executions failed. Run `pqlab check`.")
    return warnings


def _windows(calibration: Calibration, workload: Workload) -> str:
    coverage = calibration.coverage
    first, *others = coverage.windows
    cycles = f"cycles {coverage.start:,} to {coverage.end:,} after the trigger"
    if not others:
        return f"{cycles}, in one {'streamed ' if first.stream else ''}window"
    masks = " and fresh masks" if workload.operation.masked and workload.feed.masks else ""
    return (
        f"{cycles}, stitched from {len(coverage.windows):,} windows of up to "
        f"{first.samples // coverage.samples_per_cycle:,} cycles. Each window is an execution of "
        f"its own, with the same inputs{masks}, so samples of different windows must not be "
        "combined"
    )


def scope_setup(settings: Mapping[str, Any], calibration: Calibration) -> dict[str, str]:
    """The lines of a report on the bench."""
    return {
        "Target": "board on a {scope}, serial number {serial_number}".format_map(settings),
        "Firmware": f"build {settings['firmware_identity']}",
        "Clock": f"{settings['clock_hz']:,} Hz, from the scope",
        "Sampling": "{samples_per_cycle} per cycle, {bits} bits".format_map(settings),
        "Gain": f"{calibration.gain_db:g} dB, "
        + ("automatic" if calibration.automatic_gain else "set by the user"),
        "Stage": settings["stage"] or "all",
        "Seed": str(settings["seed"]),
    }


def _outputs_checked(workload: Workload) -> str:
    if not workload.feed.experiment.expect:
        return "none"
    key = f"; the refreshed key only in a sample, at least 1 in {KEY_PERIOD}"
    return "every execution" + key * workload.refreshes_key


def _setup(
    workload: Workload, settings: Mapping[str, Any], archive: Archive, sums: Sums
) -> dict[str, str]:
    calibration = archive.calibration
    retries = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(archive.retries.items()))
    return {
        **scope_setup(settings, calibration),
        "Window": _windows(calibration, workload),
        "Outputs checked": _outputs_checked(workload),
        "Retries": retries or "none",
        "Trigger length": "{:,} samples; mismatches: {:,} in class 0, {:,} in class 1".format(
            calibration.trigger_samples, *sums.mismatches
        ),
        "Signal": f"{sums.clipped:,} traces clipped, {sums.faint:,} faint",
    }


def measured_result(
    workload: Workload,
    settings: Mapping[str, Any],
    archive: Archive,
    sums: Sums,
    assessment: Assessment,
    recurred: bool | None,
) -> Result:
    """Everything that the report shows, before it is judged. `sums` has all the traces."""
    coverage, tested = archive.calibration.coverage, assessment.sums
    experiment, identical = workload.feed.experiment, bool(settings["classes"])
    history = [point for point in tested.history if point[0] < tested.traces]
    return Result(
        experiment=experiment.name,
        variant=settings["variant"] + (", identical classes" if identical else ""),
        description=experiment.describe(identical),
        simulated=False,
        model="measured",
        leak=assessment.leak,
        verdict=assessment.verdict,
        class_names=experiment.class_names(identical),
        class_traces=tested.class_traces,
        cycles=coverage.end - coverage.start,
        cycles_covered=coverage.end - coverage.start if min(sums.class_traces) > 1 else 0,
        peak_cycle=assessment.peak_cycle,
        envelope=assessment.envelope,
        detail=assessment.detail,
        history=[*history, (tested.traces, assessment.verdict.max_abs_t)],
        stages=assessment.stages(),
        leaks=assessment.leaks(),
        divergences=assessment.divergences,
        classic_recurred=recurred,
        setup=_setup(workload, settings, archive, sums),
        warnings=_warnings(workload, sums, archive),
        defects=defects(sums, archive.calibration),
    )
