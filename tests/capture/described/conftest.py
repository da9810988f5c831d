from pathlib import Path

import pytest

from pqlab.cli import run
from pqlab_sim import compile_firmware


@pytest.fixture(scope="session")
def elf(tmp_path_factory):
    source = Path(__file__).with_name("foreign.c")
    return compile_firmware([source], tmp_path_factory.mktemp("foreign") / "foreign.elf")


@pytest.fixture
def command(elf, tmp_path, capsys):
    """Runs a command on a description in another folder, checks its status, and gives its text."""

    def call(name, text, *options, status=0):
        (tmp_path / "foreign.elf").write_bytes(elf.read_bytes())
        path = tmp_path / "code.toml"
        path.write_bytes(
            text if isinstance(text, bytes) else f'elf = "foreign.elf"\n{text}'.encode()
        )
        actual = run([name, "--description", str(path), *map(str, options)])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return printed.out if "--json" in options else printed.out + printed.err

    return call
