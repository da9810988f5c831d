import json

import pytest

from pqlab.cli import run
from pqlab_capture.checks.bench.page import record_path
from pqlab_capture.checks.bench.record import Record
from support.paths import DOCS


@pytest.fixture
def as_json(capsys):
    """Runs a command that must succeed, for its JSON."""

    def command(*arguments):
        assert run([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return command


@pytest.fixture(scope="session")
def page_path():
    return DOCS / "results" / "benchmarks.md"


@pytest.fixture(scope="session")
def record(page_path):
    """The figures that `pqlab bench --page` last wrote."""
    return Record.load(record_path(page_path))
