"""What a stored campaign says of its own traces, so that the user need not."""

import os

from pqlab_analysis.traces.campaign.calibration import Calibration
from pqlab_analysis.traces.campaign.layout import Attributes, read_attributes
from pqlab_analysis.traces.campaign.reader import find_campaign
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_capture.campaign.calibration.code import Code, campaign_code
from pqlab_capture.campaign.calibration.inputs import find_inputs
from pqlab_capture.campaign.calibration.rerun import Rerun
from pqlab_capture.errors import InputError


def _require_function(traces: TraceSet, settings: Attributes, code: Code | None) -> None:
    if code is None:
        raise InputError(f"{traces.path} traced a function of your own; describe it here too")
    if code.name != settings["experiment"]:
        raise InputError(
            f"{traces.path} traced {settings['experiment']}, not {code.name}; describe that call"
        )
    if code.machine.image.sha256 != settings["firmware_sha256"]:
        raise InputError(
            f"{traces.path} traced another ELF than {code.machine.image.path}; give that one"
        )


def campaign_seed(traces: TraceSet) -> int:
    """The one with which a function's set-up ran. Another tool's traces have none, and get 0."""
    return (
        int(read_attributes(traces.path)["settings"]["seed"]) if find_campaign(traces.path) else 0
    )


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
    if "inputs" in settings:
        _require_function(traces, settings, code)
    code = code or campaign_code(settings, traces, image)
    if stored["simulated"]:
        first = stored.get("first_cycle", 0)
    else:
        first = Calibration.from_json(stored["calibration"]).coverage.start
    per_cycle = settings.get("samples_per_cycle") or 1
    inputs, samples = find_inputs(code, traces, {}), range(traces.shape[1])
    return Rerun(code, traces, inputs, samples, per_cycle, first, True, traces.groups)
