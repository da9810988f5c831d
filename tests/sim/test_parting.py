"""Lanes that part and join again give just what each trace gives by itself."""

import numpy as np
import pytest

from pqlab_sim.tally import Kind, Tally
from support.sim import wandering
from support.sim.snippets import numbers

SEEDS = range(140)  # every model with calls and triggers, with and without the shared chip


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batch_gives_what_its_traces_give_alone(seed):
    alone = wandering.results(seed, lanes=1)
    for lanes in (64, 9):
        np.testing.assert_equal(wandering.results(seed, lanes), alone)


@pytest.mark.parametrize("seed", SEEDS[:35])
def test_a_scout_strays_in_a_batch_if_it_does_alone(seed):
    lockstep, inputs = wandering.campaign(seed, 64)
    alone = [row for row in range(64) if lockstep.scout(1, numbers(64)[[row]], inputs[[row]])]
    assert lockstep.scout(1, numbers(64), inputs) == alone


def test_the_programs_do_wander():
    kinds = (Kind.OTHER_PATH, Kind.OTHER_DATA, Kind.UNALIGNED, Kind.NEW_CODE, Kind.TICKS)
    programs = dict.fromkeys(kinds, 0)
    for seed in SEEDS[:35]:
        tally = Tally()
        tally.add(wandering.results(seed, lanes=64)["counts"])
        for kind in kinds:
            programs[kind] += len(tally.entries(kind)[0]) > 0
    assert programs[Kind.OTHER_PATH] > 25
    assert min(programs.values()) > 0
