"""Tests of a scheme take `host`, `m4`, `target` or `optimised_m4`, and run in both profiles.
Those of `stack` are slow ones that CI runs; tests/bench/test_record.py always runs that firmware.

Tests of code that is the same in both take `kernel_host`, `kernel_m4` or `kernel_target`. With
`kernel_m3` or `any_target` they run on the Cortex-M3 too.
"""

import os
from functools import cache

import numpy as np
import pytest

from library.saber_calls import SETS
from library.targets import CortexM3, CortexM4, Host


@pytest.fixture(scope="session")
def build_folder(tmp_path_factory):
    """One folder for the whole run, whichever worker asks."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "library"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def host_for(build_folder):
    started = {}

    def start(profile):
        if profile not in started:
            started[profile] = Host(build_folder, profile)
        return started[profile]

    yield start
    for target in started.values():
        target.close()


@pytest.fixture(scope="session")
def m4_for(build_folder):
    return cache(lambda profile, optimisation="-O2": CortexM4(build_folder, optimisation, profile))


@pytest.fixture(scope="session")
def m3_for(build_folder):
    return cache(lambda profile, optimisation="-O2": CortexM3(build_folder, optimisation, profile))


@pytest.fixture(params=["speed", pytest.param("stack", marks=pytest.mark.slow(shipped=True))])
def profile(request):
    return request.param


@pytest.fixture
def host(host_for, profile):
    return host_for(profile)


@pytest.fixture
def m4(m4_for, profile):
    return m4_for(profile)


@pytest.fixture(params=["host", "m4"])
def target(request, profile):
    return request.getfixturevalue(f"{request.param}_for")(profile)


@pytest.fixture(
    params=["-O2", *(pytest.param(level, marks=pytest.mark.slow) for level in ("-O3", "-Os"))]
)
def optimised_m4(request, m4_for, profile):
    return m4_for(profile, request.param)


@pytest.fixture
def kernel_host(host_for):
    return host_for("speed")


@pytest.fixture
def kernel_m4(m4_for):
    return m4_for("speed")


@pytest.fixture(params=["host", "m4"])
def kernel_target(request):
    return request.getfixturevalue(f"kernel_{request.param}")


@pytest.fixture
def kernel_m3(m3_for):
    return m3_for("speed")


@pytest.fixture(params=["host", "m4", "m3"])
def any_target(request):
    return request.getfixturevalue(f"kernel_{request.param}")


@pytest.fixture(params=SETS, ids=lambda saber: saber.name)
def saber(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(1)
