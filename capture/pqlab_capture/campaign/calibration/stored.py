"""What a stored campaign says of its own traces, so that the user need not."""

import os

from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_analysis.traces.campaign.layout import read_attributes
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_capture.campaign.calibration.code import Code, campaign_code
from pqlab_capture.campaign.calibration.inputs import find_inputs
from pqlab_capture.campaign.calibration.rerun import Rerun
from pqlab_capture.errors import InputError


def campaign_rerun(
    traces: TraceSet, image: str | os.PathLike[str] | None, code: Code | None = None
) -> Rerun:
    """Of all its samples. Without a user's `code`, it ran an operation of the firmware `image`."""
    stored = read_attributes(traces.path)
    settings = stored["settings"]
    if not traces.fields:
        raise InputError(
            f"{traces.path} is from before campaigns kept their inputs; repeat its command, "
            "which adds them"
        )
    if code is None and "inputs" in settings:
        raise InputError(f"{traces.path} traced a function of your own; describe it here too")
    code = code or campaign_code(settings, traces, image)
    if stored["simulated"]:
        first = stored.get("first_cycle", 0)
    else:
        first = Calibration.from_json(stored["calibration"]).coverage.start
    per_cycle = settings.get("samples_per_cycle") or 1
    inputs, samples = find_inputs(code, traces, {}), range(traces.shape[1])
    return Rerun(code, traces, inputs, samples, per_cycle, first, True, traces.groups)
