"""A simulated campaign tells early how long it will take."""

import re

import pytest

import pqlab
from pqlab_capture.campaign.progress import Phase
from pqlab_capture.campaign.simulated import estimate
from support.sim.snippets import assemble

LOOP = "ldr r0, =in; ldr r2, [r0]; and r3, r2, #63; 1: eor r2, r3; subs r3, #1; bpl 1b"


def news_of(**options):
    news = []
    pqlab.tvla(
        elf=assemble(LOOP),
        call="f",
        secret=["in"],
        traces=400,
        jobs=1,
        progress=lambda phase, done, _peak: news.append((phase, done)),
        notify=news.append,
        **options,
    )
    return news


@pytest.mark.parametrize("options", [{}, {"model": "pairing"}, {"window": (2, 40)}], ids=str)
def test_the_estimate_comes_first_and_the_survey_reports(monkeypatch, options):
    monkeypatch.setattr(estimate, "QUIET_STEPS", 0)
    line, second, *rest = news_of(**options)
    assert re.fullmatch(r"Estimate for 400 traces of \d+ instructions each: about .* thread", line)
    assert second == (Phase.SURVEY, 0)
    assert (Phase.TRACES, 400) in rest
    assert not any(isinstance(item, str) for item in rest)


def test_a_short_campaign_needs_no_estimate():
    assert not any(isinstance(item, str) for item in news_of())
