"""Does what docs/tutorial.md says, and the docs' example of a second-order leak."""

import re
import shlex
import string
import subprocess

import pqlab
from pqlab import cli
from support.paths import DOCS


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def patch(path, diff):
    lines = diff.splitlines(keepends=True)
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert path.read_text().count(old) == 1
    path.write_text(path.read_text().replace(old, new))


def run_session(text, variables, capsys):
    """Returns the exit status of each pqlab command."""
    statuses = []
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        program, *words = shlex.split(string.Template(command).substitute(variables))
        if "=" in program:
            variables.update([program.split("=", 1)])
        elif program == "pqlab":
            statuses.append(cli.run(words))
            out = capsys.readouterr().out
            assert re.fullmatch("(?:.*\n)*".join(map(re.escape, shown.split("...\n"))), out), out
        else:
            subprocess.run([program, *words], check=True)
    return statuses


def test_the_tutorial_leads_from_a_leak_to_a_pass(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source, variables, statuses = tmp_path / "refresh.S", {}, []
    for language, text in blocks("tutorial.md"):
        if language == "asm":
            source.write_text(text)
        elif language == "diff":
            patch(source, text)
        else:
            statuses += run_session(text, variables, capsys)
    assert statuses == [1, 1, 0, 1, 0, 0, 1, 0, 1]


def test_our_masked_code_leaks_at_the_second_order_alone(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (session,) = (text for language, text in blocks("analysis.md") if language == "console")
    assert run_session(session, {}, capsys) == [0, 1]
    pqlab.tvla("gadget.and", model="power", noise=1, store=True, out="alike", identical=True)
    assert pqlab.analyze("alike", bivariate=[(0, None)]).passed
