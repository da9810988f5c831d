"""`pqlab analyze` and `pqlab export`, as a user meets them."""

import base64
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

import pqlab
from pqlab import cli
from pqlab_analysis.zoom import STEPS
from support.analysis.reference import noise, univariate
from support.sim.snippets import assemble

MARKUP = "<img src=x onerror=alert(1)>&amp;{{7}}[red]"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    traces, groups = noise(300, 60)
    traces[:, 41] -= 2 * groups
    np.save("traces.npy", traces)
    np.savetxt("groups.txt", groups, "%d")

    def run(command):
        return cli.run(shlex.split(command)), *capsys.readouterr()

    return run


def test_a_report_can_be_filed_and_reproduced(run, tmp_path):
    shutil.copy("traces.npy", f"{MARKUP}.npy")
    status, out, _ = run(
        f"analyze '{MARKUP}.npy' --groups groups.txt --out out --json --order 2 --chi-square "
        f"--bivariate '1:5, 41' --stage '<b>late=40:' --note 'Firmware={MARKUP}'"
    )
    result, t = json.loads(out), np.load("out/t.npy")
    assert (status, result["leak"], result["traces"], result["peak_index"]) == (1, True, 300, 41)
    assert result["max_abs_t"] == -t[41] > result["threshold"]
    np.testing.assert_allclose(t, univariate(np.load("traces.npy"), np.loadtxt("groups.txt")))
    assert list(result["further"]) == ["order-2", "chi-square", "bivariate"]
    assert result == json.loads((tmp_path / "out/result.json").read_text())
    assert result == json.loads(run(result["command"].removeprefix("pqlab") + " --json")[1])

    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<img src=x" not in page and "<b>" not in page and page.count("&lt;img src=x") >= 5
    assert hashlib.sha256((tmp_path / "traces.npy").read_bytes()).hexdigest() in page
    for phrase in "Šidák", "Classic", "9 times out of 10", "&lt;b&gt;late", "another tool":
        assert phrase in page
    assert not re.search(r"https?:|src=\"(?!data:)|href=", page)
    (script,) = re.findall("<script>(.*?)</script>", page, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert f"script-src 'sha256-{digest}'" in page
    words = np.frombuffer(base64.b64decode(re.search('data-high="(.*?)"', page)[1]), "<i2")
    np.testing.assert_allclose(np.sinh(words / STEPS), t, rtol=1e-3, atol=1e-3)

    status, out, _ = run(f"analyze '{MARKUP}.npy' --groups groups.txt --samples :40 --out out")
    assert status == 0 and f"{MARKUP}.npy, NumPy traces: No leakage detected with 300" in out
    left = {
        "report.html",
        "result.json",
        "t.npy",
        "t.png",
        "history.png",
        "leaks.csv",
        "set-aside.json",
    }
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == left


def test_a_range_of_traces_is_tested_alone(run):
    assert run("analyze traces.npy --groups groups.txt --traces :200 --out out")[0] == 1
    traces, groups = np.load("traces.npy")[:200], np.loadtxt("groups.txt")[:200]
    np.testing.assert_allclose(np.load("out/t.npy"), univariate(traces, groups))


def test_a_file_for_each_class_gives_the_result_of_one_file(run):
    traces, groups = np.load("traces.npy"), np.loadtxt("groups.txt")
    np.savetxt("a.csv", traces[groups == 1].T, delimiter=";")
    np.save("b.npy", traces[groups == 0].T)
    status, out, _ = run("analyze a.csv b.npy --traces-in columns --out out --json")
    np.testing.assert_allclose(np.load("out/t.npy"), univariate(traces, groups))
    result = json.loads(out)
    assert status == 1
    assert result == json.loads(run(result["command"].removeprefix("pqlab") + " --json")[1])
    assert "--traces-in" in run("analyze traces.npy --groups groups.txt --traces-in up")[2]
    np.save("turned.npy", traces.T)
    assert "Wrote 300 traces" in run("export turned.npy copy.npy --groups groups.txt")[1]
    np.testing.assert_array_equal(np.load("copy.npy"), traces)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("analyze missing.npy", "missing.npy: No such file"),
        ("analyze traces.npy", "add --groups"),
        ("analyze traces.npy --groups missing.txt", "missing.txt: No such file"),
        ("analyze traces.npy --groups one.txt", "group 0 has 299 and group 1 has 1"),
        ("analyze traces.npy --groups groups.txt --group-by key", "either"),
        ("analyze traces.npy --groups groups.txt --bivariate 5-9", "START:END"),
        ("analyze traces.npy --groups groups.txt --max-shift 9", "add --align"),
        ("analyze traces.npy --groups groups.txt --note text", "LABEL=TEXT"),
        ("analyze traces.npy --groups groups.txt --out groups.txt", "cannot use groups.txt"),
        ("analyze t.npy --groups groups.txt --out .", "would replace t.npy"),
        ("analyze traces.npy --groups groups.txt --bivariate 1,018,1,050", "ambiguous"),
        ("analyze traces.npy --groups groups.txt --samples 0:10,50", "START:END"),
        ("export traces.npy t.npy --groups t.npy --force", "which is an input"),
        ("export traces.npy traces.csv", ".npy or .trs"),
        ("export traces.npy t.npy", "t.npy exists"),
    ],
)
def test_an_error_is_one_line_with_its_cause(run, command, cause):
    np.savetxt("one.txt", np.arange(300) == 7, "%d")
    shutil.copy("traces.npy", "t.npy")
    status, out, error = run(command)
    assert (status, out, error.count("\n")) == (2, "", 1) and cause in error


def test_a_campaign_is_analysed_and_exported_as_it_was_stored(run, tmp_path):
    options = {"traces": 300, "masks": False, "model": "power", "noise": 2, "window": (900, 4000)}
    campaign = pqlab.tvla("keccak.sha3-512", out="campaign", store=True, **options)
    assert run("export campaign copy.trs")[0] == 0
    for source in "copy.trs", "campaign":
        result = pqlab.analyze(source, out="again")
        np.testing.assert_allclose(np.load("again/t.npy"), np.load("campaign/t.npy"), atol=1e-9)
        assert result.verdict.classic_hits == campaign.verdict.classic_hits > 0
    assert result.simulated and result.class_names == campaign.class_names
    assert result.setup["Image SHA-256"] == campaign.setup["Image SHA-256"]
    assert [(s.name, s.leak) for s in result.stages] == [(s.name, s.leak) for s in campaign.stages]
    assert "whose report would be lost" in run("analyze campaign --out campaign")[2]
    shutil.rmtree(tmp_path / "campaign/campaign.zarr/traces/c")
    assert "damaged" in run("analyze campaign")[2]


def test_samples_that_only_some_traces_reach_rule_out_a_pass(run):
    elf = assemble("ldr r2, [r0, #60]; tst r2, #1; beq 1f; nop; nop; nop; nop; 1:")
    own = {"elf": elf, "call": "f", "arguments": ["in"], "secret": "in", "identical": True}
    pqlab.tvla(**own, traces=300, model="power", store=True, out="stored")
    status, _, error = run("analyze stored --order 2 --chi-square")
    assert status == 3 and "not every trace reaches" in error
    status, _, error = run("analyze stored --samples :3")
    assert status == 3 and "Only the whole campaign" in error
    assert "not every trace reaches" in run("analyze stored --bivariate :")[2]
    pqlab.tvla(**own, traces=300, out="sums")
    assert "--model power --store" in run("analyze sums")[2]


def test_memory_does_not_grow_with_the_file(tmp_path):
    traces = np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.int16, (40_000, 10_000))
    traces[:2, 0] = 1  # The rest is a hole in the file.
    code = (
        "import contextlib, pqlab, sys\nwith contextlib.suppress(pqlab.InconclusiveError):"
        "pqlab.analyze(sys.argv[1], [0, 1] * 20_000, jobs=2)\n"
        "print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.npy"], text=True)
    assert 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < traces.nbytes / 3
