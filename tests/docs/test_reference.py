"""The generated pages of docs/reference/ are current and complete, and their examples run."""

import doctest
import re

import pytest
import typer.main

import generate_reference
import pqlab
from pqlab.cli import app
from reference import c_api, command_line, python_api
from support.paths import DOCS, ROOT

EXAMPLES = {
    name: example
    for name, entry in re.findall(r"^### `(\S+)`(.*?)(?=^##|\Z)", python_api.page(), re.M | re.S)
    for example in re.findall(r"```pycon\n(.*?)```", entry, re.S)
}


def test_the_pages_are_current():
    pages = generate_reference.pages()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, f"run `{generate_reference.COMMAND}`"


def test_every_option_is_listed_with_a_meaning():
    page = command_line.page()
    for name, command in typer.main.get_command(app).commands.items():
        section = page.partition(f"## `pqlab {name}`")[2].partition("\n## ")[0]
        for parameter in command.params:
            assert parameter.help, f"pqlab {name}: {parameter.name} has no help"
            if parameter.param_type_name == "option":
                assert f"| `{parameter.opts[0]}" in section


def test_every_public_name_is_listed_and_every_function_has_an_example():
    listed = " ".join(python_api.SECTIONS.values()).split()
    assert {f"pqlab.{name}" for name in pqlab.__all__} <= set(listed)
    assert {f"pqlab.{name}" for name in pqlab.__all__ if name.islower()} <= set(EXAMPLES)


def test_every_c_function_has_a_heading():
    headers = "".join(path.read_text() for path in (ROOT / "include/pqlab").glob("*.h"))
    functions = set(re.findall(r"\b(pqlab_\w+)\(", headers))
    headings = "".join(re.findall(r"^### .*", c_api.page(ROOT), re.M))
    assert len(functions) > 20
    assert functions <= set(re.findall(r"`(\w+)`", headings))


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], {}, name, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("folder", ["reference", "results"])
def test_the_index_lists_every_page(folder):
    index = (DOCS / "reference/README.md").read_text(encoding="utf-8")
    pages = {path.name for path in (DOCS / folder).glob("*.md")} - {"README.md"}
    assert pages <= set(re.findall(r"([\w-]+\.md)\)", index))
