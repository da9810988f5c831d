"""The docs' hours and disk space are the double's, and the bench guide's plan fits a night."""

import re

import pytest

from doubles import MODELS
from doubles.costs import CAMPAIGNS, TRACES, modelled_cost
from support.paths import DOCS

PAGE = (DOCS / "results" / "bench-costs.md").read_text()
GUIDE = (DOCS / "chipwhisperer-bench.md").read_text()
QUICK = ("ml-kem-768.decaps", "base-mul")


def stated(name, stage, model):
    """Hours and GB."""
    (row,) = re.findall(rf"^\| `{re.escape(name)}` \| `{stage}` \|(.*)", PAGE, re.MULTILINE)
    cells = dict(zip(MODELS, re.findall(r"([\d.,]+) h, ([\d.,]+) GB", row), strict=True))
    return [float(figure.replace(",", "")) for figure in cells[model]]


@pytest.mark.parametrize(
    ("name", "stage", "model"),
    [
        pytest.param(*row, model, marks=[] if (row, model) == (QUICK, "lite") else pytest.mark.slow)
        for row in CAMPAIGNS
        for model in MODELS
    ],
)
def test_the_table_is_the_models(name, stage, model):
    cost = modelled_cost(name, stage, model)
    modelled = [cost.seconds / 3600, cost.disk_bytes / 1e9]
    remedy = "run `PYTHONPATH=tests python -m doubles.costs`"
    assert stated(name, stage, model) == pytest.approx(modelled, rel=0.06), remedy  # two digits


@pytest.mark.parametrize("model", MODELS)
def test_the_plan_takes_under_eight_hours_and_60_gb(model):
    plan = GUIDE.partition("## One night")[2].split("```")[1]
    if model == "lite":
        plan = plan.partition("# Not on a Lite")[0]
    runs = re.findall(r"tvla (\S+) .*--stage (\S+) .*--traces (\d+)", plan)
    assert len(runs) == plan.count("tvla") > 3
    hours, disk = (
        sum(stated(name, stage, model)[k] * int(traces) / TRACES for name, stage, traces in runs)
        for k in (0, 1)
    )
    assert hours < 8 and disk < 60
