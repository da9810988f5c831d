import json

import pytest

from pqlab.cli import run
from pqlab_capture.targets import connect


@pytest.fixture
def target():
    """The bare-metal firmware on the simulated M4, just booted."""
    return connect()


@pytest.fixture
def as_json(capsys):
    """Runs a command that must succeed, for its JSON."""

    def command(*arguments):
        assert run([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return command
