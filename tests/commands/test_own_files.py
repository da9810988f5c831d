"""No command replaces or removes a file that it did not write."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pqlab import InputError, analyze, tvla
from pqlab.commands import demo
from pqlab.studies import decapsulation, paper
from pqlab_analysis.evaluation.evaluation import Evaluation
from pqlab_analysis.ledger import LEDGER
from pqlab_capture.campaign.matrix.run import Matrix
from pqlab_capture.campaign.simulated.runner import Runner
from pqlab_capture.checks.bench import record
from support.analysis.reference import noise
from support.sim.snippets import assemble

TVLA = "tvla gadget.and --traces 200 -j1 --out out"
ANALYZE = "analyze a.npz -j1 --out out"
MATRIX = "matrix --short --only gadget.and+extreme -j1 --out out"
REPORT = ["report.html", "result.json", "leaks.csv", "t.png", "history.png", "t.npy"]


@pytest.fixture(autouse=True)
def traces(pqlab):
    np.savez("a.npz", **dict(zip(("traces", "groups"), noise(), strict=True)))


@pytest.fixture
def no_work(monkeypatch):
    work = [(Runner, "extend"), (Evaluation, "run"), (Matrix, "run"), (record, "measure_record")]
    for owner, name in work:
        monkeypatch.setattr(owner, name, lambda *_: pytest.fail("the work began"))


def plant(name):
    path = Path("out", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


def campaign(**options):
    own = {"elf": assemble("ldr r2, [r0]"), "call": "f", "secret": "in", "arguments": ["in"]}
    return tvla(**own, **{"traces": 200, "jobs": 1, "out": "out"} | options)


@pytest.mark.usefixtures("no_work")
@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((ANALYZE, name) for name in REPORT),
        (f"{ANALYZE} --order 2", "order-2.png"),
        (f"{ANALYZE} --bivariate 1:4", "bivariate-samples.npy"),
        (TVLA, "report.html"),
        (f"{TVLA} --restart", "t.npy"),
        (TVLA, "campaign.zarr"),
        (TVLA, "campaign.zarr/thesis.partial"),
        (TVLA, "confirmation.zarr/notes.txt"),
        ("demo --out out", "report.html"),
        ("demo --study attack --out out", "second-share-rank.png"),
        ("demo --out out", "saber-masked-history.png"),
        (MATRIX, "matrix.md"),
        (MATRIX, "pqlab-matrix-speed.elf"),
        (f"{MATRIX} --restart", "campaigns/gadget.and+extreme/notes.txt"),
    ],
)
def test_a_foreign_file_is_refused_before_the_work(pqlab, command, name):
    path = plant(name)
    message = pqlab(command, 2).err
    assert f"out/{name.split('/')[0]}" in message and "--out" in message
    assert path.read_text() == "mine"


@pytest.mark.usefixtures("no_work")
def test_a_pages_figures_replace_no_other_json(pqlab):
    path = plant("page.json")
    Path("out/page.md").write_text("<!-- bench:speed -->\n<!-- /bench -->\n")
    assert "would replace out/page.json" in pqlab("bench --page out/page.md", 2).err
    assert path.read_text() == "mine"


def test_an_export_spares_an_input_beside_it_even_by_force(pqlab):
    np.save("b.groups.npy", noise()[1])
    assert "is an input" in pqlab("export a.npz b.npy --groups b.groups.npy --force", 2).err


def test_a_file_that_appears_during_the_work_is_kept_and_so_are_the_traces():
    with pytest.raises(InputError, match=r"out/t\.npy, which pqlab did not write"):
        campaign(progress=lambda phase, *_: phase == "traces" and plant("t.npy"))
    assert Path("out/t.npy").read_text() == "mine"
    Path("out/t.npy").unlink()
    phases = set()
    assert campaign(progress=lambda phase, *_: phases.add(phase)).traces == 200
    assert phases <= {"finding paths"}  # no trace ran again


def test_a_campaigns_folder():
    campaign()
    for name in REPORT:  # Each is the user's once it is edited, with or without --restart.
        content = Path("out", name).read_bytes()
        Path("out", name).write_bytes(content + b" ")
        with pytest.raises(InputError, match=f"{name}, which has changed since pqlab wrote it"):
            campaign(restart=True)
        Path("out", name).write_bytes(content)
    notes = plant("campaign.zarr/sums-of-mine/notes.txt")
    Path("out", LEDGER).unlink()  # as earlier releases leave a folder
    assert campaign(traces=300).traces == 300
    with pytest.raises(InputError, match="would remove sums-of-mine"):
        campaign(restart=True)
    assert notes.exists() and Path("out/report.html").exists()
    shutil.rmtree("out/campaign.zarr")
    with pytest.raises(InputError, match="which `pqlab tvla` wrote"):
        analyze("a.npz", out="out")


def test_an_analysis_knows_its_files_without_the_ledger_and_removes_no_others(pqlab):
    pqlab(f"{ANALYZE} --order 3")
    shutil.copytree("out", "other")
    for folder in ("out", "other"):
        Path(folder, LEDGER).unlink()
    assert Path("out/t2.npy").exists()
    kept = [plant(name) for name in ("t3.npy", "order-3.png", "chi-square.npy")]
    pqlab(ANALYZE)
    assert [path.read_text() for path in kept] == ["mine"] * 3
    assert not any(Path("out", name).exists() for name in ("t2.npy", "order-2.png"))
    with Path("other/t.png").open("ab") as file:
        file.write(b"cropped")
    assert "other/t.png, which pqlab did not" in pqlab("analyze a.npz --out other", 2).err


def test_a_link_is_kept_and_an_empty_file_is_free(pqlab):
    Path("out").mkdir()
    Path("out/result.json").touch()  # as by `--json > out/result.json`
    Path("out/report.html").symlink_to("elsewhere.html")
    pqlab(ANALYZE, 2)
    Path("out/report.html").unlink()
    pqlab(ANALYZE)


@pytest.mark.parametrize(("subject", "module"), [("decaps", decapsulation), ("paper", paper)])
def test_the_demo_checks_the_plots_of_every_panel(subject, module):
    result = tvla("gadget.and", traces=200, masks=False, jobs=1)
    slugs = [panel.slug for panel in module.study(lambda _run: result).panels]
    assert slugs == list(demo.PANELS[subject])
