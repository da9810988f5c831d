"""A small function, and its traces on a chip whose weights are known."""

import json

import numpy as np

from pqlab_sim.chip_power import STRICT_TERMS, ChipPower
from support.sim.snippets import assemble, lockstep_for, numbers

ROUND = """ldr r2, [r0, #{a}]; ldr r3, [r0, #{b}]; eors r2, r2, r3, ror #{turn}
adds r12, r2, r3; mul r3, r12, r3; bic r2, r3, r2; str r2, [r0, #{a}]"""
BODY = "\n".join(ROUND.format(a=4 * k, b=(20 * k + 12) % 64, turn=k + 1) for k in range(16))
WEIGHTS = {"latch-a": (3.0, 1.0), "register-overwrite": (0.0, 2.0), "data-bus": (1.5, -1.0)}
NOISE = (4.0, 6.0)
LEAD, STALL_EVERY = 30, 9


def own_code(body=BODY):
    return {"elf": assemble(body), "call": "f", "arguments": ["in", "out"]}


def random_inputs(rows=600):
    return np.random.default_rng(3).integers(0, 256, (rows, 64), np.uint8)


def chip_traces(inputs, body=BODY):
    """Two samples a cycle. The code starts `LEAD` cycles in, and stalls now and then."""
    chip = ChipPower(WEIGHTS, (0, 0))
    lockstep = lockstep_for(body, inputs, pilots=4, model="power", chip=chip)
    power = lockstep.run(0, numbers(len(inputs)), inputs, keep_traces=True).traces / chip.gain
    cycles = np.arange(lockstep.layout.cycles)
    places = LEAD + cycles + cycles // STALL_EVERY
    traces = np.random.default_rng(4).normal(size=(len(inputs), places[-1] + 10, 2)) * NOISE
    traces[:, places] += power.reshape(len(inputs), -1, 2)
    return traces.reshape(len(inputs), -1)


def profile(weights=WEIGHTS, noise=NOISE):
    terms = {name: {"weights": list(values), "delay": 0} for name, values in weights.items()}
    return {"format": "pqlab-chip", "format_version": 1, "terms": terms, "noise": list(noise)}


def write_profile(path, weights=WEIGHTS, noise=NOISE):
    """Terms that `weights` lacks are written as zero."""
    whole = dict.fromkeys(STRICT_TERMS, (0,) * len(noise)) | weights
    path.write_text(json.dumps(profile(whole, noise)))
    return path
