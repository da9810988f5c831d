"""A ChipWhisperer with a CW308 STM32F4 on it, imitated at the USB seam and run by the simulator.

In a test::

    with Bench("pro", faults=Faults(missed_trigger=0.02), log=path) as bench:
        with connect("chipwhisperer") as target:
            ...
    for capture in read_log(path):
        capture.inputs, capture.trace

In another process, with `environment()`: `python -m doubles.run [options] -- pqlab-arguments`.
"""

import pytest

pytest.importorskip("chipwhisperer", reason="the chipwhisperer package needs Python 3.12 or older")

from doubles.bench import Bench, command, environment, synchronous_image
from doubles.faults import Faults
from doubles.log import read_log
from doubles.scope import MODELS
from doubles.silicon import Silicon

__all__ = [
    "MODELS",
    "Bench",
    "Faults",
    "Silicon",
    "command",
    "environment",
    "read_log",
    "synchronous_image",
]
