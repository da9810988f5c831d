import pytest

from pqlab_capture.device import Device
from pqlab_capture.targets import connect
from protocol.host_server import HostLink, build_servers


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    return build_servers(tmp_path_factory.mktemp("servers"))


@pytest.fixture
def target():
    """The bare-metal firmware on the simulated M4, just booted."""
    return connect()


@pytest.fixture(params=["m4", "host"])
def server(request):
    """A link to the server, and a client on it."""
    if request.param == "m4":
        target = request.getfixturevalue("target")
        yield target.link, target.device
    else:
        with HostLink(request.getfixturevalue("servers")["real"]) as link:
            yield link, Device(link)


@pytest.fixture
def odd(servers):
    """A client of the host server with the operations of odd_operations.c."""
    with HostLink(servers["odd"]) as link:
        yield Device(link)
