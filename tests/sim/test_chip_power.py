"""A chip's power model is the strict terms of each cycle under its weights, and its noise."""

import numpy as np
import pytest

from pqlab_sim.chip_power import STRICT_TERMS, ChipPower
from pqlab_sim.lockstep import Recording
from support.sim.diverging import ROUTINES, TRACES, random_inputs, summed
from support.sim.snippets import lockstep_for, numbers

BODY = """ldr r2, [r0]; ldr r3, [r0, #4]; eors r2, r2, r3, ror #5; umull r2, r3, r2, r3
    and r12, r2, #60; ldrb r3, [r0, r12]; adds r3, r2; str r3, [r1]; strb r2, [r1, #1]"""
WEIGHTS = np.random.default_rng(1).normal(size=(len(STRICT_TERMS), 3))


def chip_with(noise):
    return ChipPower(dict(zip(STRICT_TERMS, map(tuple, WEIGHTS), strict=True)), noise)


def traces_of(inputs, **recording):
    lockstep = lockstep_for(BODY, inputs, **recording)
    return lockstep.layout, lockstep.run(0, numbers(len(inputs)), inputs, keep_traces=True).traces


@pytest.mark.parametrize("noise", [(0, 0, 0), (5, 20, 60)])
def test_each_phase_weighs_the_terms_and_has_its_own_noise(noise):
    inputs, chip = random_inputs(640), chip_with(noise)
    layout, signals = traces_of(inputs, model="strict")
    _, terms, cycles = layout.describe(0, layout.samples)
    expected = np.zeros((layout.cycles, len(inputs), 3))
    np.add.at(expected, cycles, signals.T[:, :, None] * WEIGHTS[terms][:, None])

    layout, traces = traces_of(inputs, model="power", chip=chip)
    assert layout.describe(0, 7)[2].tolist() == [0, 0, 0, 1, 1, 1, 2]
    left = traces.reshape(len(inputs), -1, 3) / chip.gain - expected.transpose(1, 0, 2)
    assert expected.std() > 10
    assert np.sqrt((left**2).mean(axis=(0, 1))) == pytest.approx(noise, 0.03, 0.4 / chip.gain)


@pytest.mark.parametrize("name", ROUTINES)
def test_a_chips_traces_do_not_depend_on_the_batches(name):
    inputs = random_inputs(TRACES)
    lockstep = lockstep_for(
        ROUTINES[name], inputs, pilots=8, model="power", chip=chip_with((1, 2, 3))
    )
    assert (
        summed(lockstep, inputs, 64) == summed(lockstep, inputs, 7) == summed(lockstep, inputs, 1)
    )


@pytest.mark.parametrize(
    ("recording", "cause"),
    [({"model": "strict"}, "--model power"), ({"model": "power", "noise": 1}, "its own noise")],
)
def test_a_chip_goes_with_the_power_model_alone(recording, cause):
    with pytest.raises(ValueError, match=cause):
        Recording(chip=chip_with((1, 1, 1)), **recording)
