import pytest

from support.zephyr.images import build
from support.zephyr.terminal import Terminal


@pytest.fixture(params=["cw308", "disco"])
def elf(request):
    return build(request.param).elf


@pytest.fixture
def terminal():
    """On the CW308, whose slow clock leaves the least time for each byte."""
    return Terminal(build("cw308").elf)
