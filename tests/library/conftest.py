import numpy as np
import pytest

from library.saber_calls import SETS
from library.targets import CortexM4, Host


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    target = Host(tmp_path_factory.mktemp("host"))
    yield target
    target.close()


@pytest.fixture(scope="session")
def m4(tmp_path_factory):
    return CortexM4(tmp_path_factory.mktemp("m4"))


@pytest.fixture(params=["host", "m4"])
def target(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=SETS, ids=lambda saber: saber.name)
def saber(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(1)
