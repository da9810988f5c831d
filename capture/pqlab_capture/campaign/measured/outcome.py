"""The set-up and the warnings in the report of a measured campaign."""

from collections.abc import Mapping

from pqlab_analysis.traces.campaign.bench import Faults, scope_setup
from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_analysis.traces.campaign.layout import Attributes
from pqlab_capture.campaign.measured.rig import KEY_PERIOD, WRONG_OUTPUT
from pqlab_capture.campaign.measured.workload import Workload

_MANY_RETRIES = 0.05


def warnings(workload: Workload, faults: Faults, retries: Mapping[str, int]) -> list[str]:
    """What speaks against the bench, short of ruling out a pass."""
    warnings = []
    calibration = faults.calibration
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
    executions = sum(faults.class_traces) * len(calibration.coverage.windows)
    if sum(retries.values()) > _MANY_RETRIES * executions:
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


def _outputs_checked(workload: Workload) -> str:
    if not workload.feed.experiment.expect:
        return "none"
    key = f"; the refreshed key only in a sample, at least 1 in {KEY_PERIOD}"
    return "every execution" + key * workload.refreshes_key


def setup(
    workload: Workload, settings: Attributes, faults: Faults, retries: Mapping[str, int]
) -> dict[str, str]:
    """The lines on the bench, and on how the capture went."""
    calibration = faults.calibration
    retried = ", ".join(f"{kind}: {count:,}" for kind, count in sorted(retries.items()))
    return {
        **scope_setup(settings, calibration),
        "Window": _windows(calibration, workload),
        "Outputs checked": _outputs_checked(workload),
        "Retries": retried or "none",
        "Trigger length": "{:,} samples; mismatches: {:,} in class 0, {:,} in class 1".format(
            calibration.trigger_samples, *faults.mismatches
        ),
        "Signal": f"{faults.clipped:,} traces clipped, {faults.faint:,} faint",
    }
