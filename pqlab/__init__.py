"""Post-quantum firmware for Cortex-M, and the lab that shows whether it leaks.

Names are imported when first used, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pqlab.analysis import analyze, export, open_traces
    from pqlab.attacks import cpa, snr
    from pqlab.calibration import calibrate
    from pqlab.constant_time import timing
    from pqlab.costs import bench_function, profile_function
    from pqlab.faults import fault
    from pqlab.keys import decaps, encaps, keygen, sign, verify
    from pqlab.leakage import tvla
    from pqlab.results import InconclusiveError
    from pqlab_analysis.attacks.ratio import SNR
    from pqlab_analysis.errors import ClusterError
    from pqlab_analysis.result import Result
    from pqlab_analysis.traces.trace_set import TraceSet
    from pqlab_analysis.ttest import TTest
    from pqlab_capture.described.description import Array, Description
    from pqlab_capture.errors import InputError, TargetError
    from pqlab_capture.targets import connect
    from pqlab_sim.errors import FaultError, ImageError

__all__ = [
    "SNR",
    "Array",
    "ClusterError",
    "Description",
    "FaultError",
    "ImageError",
    "InconclusiveError",
    "InputError",
    "Result",
    "TTest",
    "TargetError",
    "TraceSet",
    "analyze",
    "bench_function",
    "calibrate",
    "connect",
    "cpa",
    "decaps",
    "encaps",
    "export",
    "fault",
    "keygen",
    "open_traces",
    "profile_function",
    "sign",
    "snr",
    "timing",
    "tvla",
    "verify",
]

_HOMES = {
    "Array": "pqlab_capture.described.description",
    "ClusterError": "pqlab_analysis.errors",
    "Description": "pqlab_capture.described.description",
    "FaultError": "pqlab_sim.errors",
    "ImageError": "pqlab_sim.errors",
    "InconclusiveError": "pqlab.results",
    "InputError": "pqlab_capture.errors",
    "Result": "pqlab_analysis.result",
    "SNR": "pqlab_analysis.attacks.ratio",
    "TTest": "pqlab_analysis.ttest",
    "TargetError": "pqlab_capture.errors",
    "TraceSet": "pqlab_analysis.traces.trace_set",
    "analyze": "pqlab.analysis",
    "bench_function": "pqlab.costs",
    "calibrate": "pqlab.calibration",
    "connect": "pqlab_capture.targets",
    "cpa": "pqlab.attacks",
    "decaps": "pqlab.keys",
    "encaps": "pqlab.keys",
    "export": "pqlab.analysis",
    "fault": "pqlab.faults",
    "keygen": "pqlab.keys",
    "open_traces": "pqlab.analysis",
    "profile_function": "pqlab.costs",
    "sign": "pqlab.keys",
    "snr": "pqlab.attacks",
    "timing": "pqlab.constant_time",
    "tvla": "pqlab.leakage",
    "verify": "pqlab.keys",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'pqlab' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
