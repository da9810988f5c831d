"""Does what the tutorial and the guides say, and compares what they show."""

import re
import shlex
import string
import subprocess
from pathlib import Path

import pytest

import pqlab
from pqlab import cli
from pqlab_capture.firmware import c_library
from support.compiling import SANITIZERS, STRICT
from support.library.builds import objects
from support.paths import DOCS, ROOT


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def blocks(page):
    return re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


def blocks_in(language, page):
    return [text for kind, text in blocks(page) if kind == language]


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


def test_the_tutorial_leads_from_a_leak_to_a_pass(capsys):
    source, variables, statuses = Path("refresh.S"), {}, []
    for language, text in blocks("tutorial.md"):
        if language == "asm":
            source.write_text(text)
        elif language == "diff":
            patch(source, text)
        else:
            statuses += run_session(text, variables, capsys)
    assert statuses == [1, 1, 0, 1, 0, 0, 1, 0, 1]


def test_our_masked_code_leaks_at_the_second_order_alone(capsys):
    (session,) = blocks_in("console", "analyse-traces.md")
    assert run_session(session, {}, capsys) == [0, 1]
    pqlab.tvla("gadget.and", model="power", noise=1, store=True, out="alike", identical=True)
    assert pqlab.analyze("alike", bivariate=[(0, None)]).passed


@pytest.mark.parametrize(
    ("page", "source"),
    [("run-a-campaign.md", "refresh.c"), ("check-constant-time.md", "compare.c")],
)
def test_a_guide_finds_the_flaw_in_its_own_function(page, source, capsys):
    Path(source).write_text(blocks_in("c", page)[0])
    (session,) = blocks_in("console", page)
    assert run_session(session, {}, capsys) == [1]


def test_a_key_is_exchanged_and_a_file_is_signed():
    exchange, signature, pem, *_ = blocks_in("sh", "run-the-schemes.md")
    for line in (exchange + signature + pem).splitlines():
        program, *words = shlex.split(line)
        status = cli.run(words) if program == "pqlab" else subprocess.call(line, shell=True)
        assert status == 0, line


def test_the_c_of_the_library_guide_works(build_folder):
    Path("examples.inc").write_text("".join(blocks_in("c", "use-the-library.md")))
    compiler = ["cc", *SANITIZERS, "-O1", "-DPQLAB_LAB"]
    files = [ROOT / name for name in c_library.sources(ROOT, "portable", masked=True)]
    library = objects(build_folder, compiler, "portable", "speed", files)
    main = Path(__file__).with_name("library_examples.c")
    includes = ["-include", "examples.inc", f"-I{ROOT / 'include'}"]
    subprocess.run([*compiler, *STRICT, *includes, main, *library, "-o", "examples"], check=True)
    assert subprocess.call("./examples") == 0
