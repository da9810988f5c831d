"""Every test runs under QEMU, on AArch64 too, so that counts are exact and both cores exist."""

from contextlib import ExitStack
from functools import cache

import numpy as np
import pytest

from pqlab_capture.device import Device
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.calls import Caller
from pqlab_capture.targets.neon.link import NeonLink
from pqlab_capture.targets.neon.process import BASE_CORE


@pytest.fixture(scope="session")
def caller_on():
    with ExitStack() as stack:
        yield cache(
            lambda core: stack.enter_context(Caller(build_programs().calls, core, "instructions"))
        )


@pytest.fixture
def caller(caller_on):
    return caller_on(BASE_CORE)


@pytest.fixture(scope="session")
def device_for():
    """A run's "cycles" are instructions."""
    with ExitStack() as stack:

        @cache
        def start(profile, core=BASE_CORE):
            link = NeonLink(build_programs(profile).server, core, "instructions")
            return Device(stack.enter_context(link))

        yield start


@pytest.fixture
def rng():
    return np.random.default_rng(1)
