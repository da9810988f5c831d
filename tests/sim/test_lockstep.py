"""Lanes that disagree go on correctly, and nothing depends on how traces are batched."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pqlab_sim import FaultError, native
from pqlab_sim.lockstep import ABSENT
from pqlab_sim.tally import Kind, Tally
from support.paths import TESTS
from support.sim.diverging import RECORDINGS, ROUTINES, TRACES, fingerprint, random_inputs, summed
from support.sim.snippets import lockstep_for, machine_for, numbers


@pytest.mark.parametrize("name", ROUTINES)
def test_every_lane_computes_what_it_would_alone(name):
    inputs = random_inputs()
    outputs = (
        lockstep_for(ROUTINES[name], inputs)
        .run(0, numbers(TRACES), inputs, keep_outputs=True)
        .outputs
    )
    for row, output in zip(inputs, outputs, strict=True):
        machine = machine_for(ROUTINES[name])
        machine.write("in", row.tobytes())
        machine.call("f", "in", "out", "scratch")
        assert machine.read("out", 256) == output.tobytes()


@pytest.mark.parametrize("recording", RECORDINGS, ids=str)
@pytest.mark.parametrize("name", ROUTINES)
def test_sums_are_those_of_the_traces_at_any_width(name, recording):
    inputs = random_inputs()
    lockstep = lockstep_for(ROUTINES[name], inputs, pilots=8, **recording)
    alone = summed(lockstep, inputs, 1)
    assert summed(lockstep, inputs, 64) == summed(lockstep, inputs, 7) == alone

    traces = lockstep.run(3, numbers(TRACES), inputs, keep_traces=True).traces.astype(np.int64)
    present = traces != ABSENT
    assert (
        alone[0] == np.stack([(traces * present).sum(0), (traces**2 * present).sum(0)], 1).tolist()
    )
    layout, tally = lockstep.layout, Tally.from_rows(np.array(alone[1]))
    if layout.per_cycle:
        visits = tally.visits(Kind.CYCLE_EDGE, np.arange(layout.samples))
    else:
        visits = tally.visits(Kind.STEP_EDGE, layout.describe(0, layout.samples)[0])
    assert visits.tolist() == present.sum(0).tolist()


@pytest.mark.parametrize("model", ["standard", "power"])
@pytest.mark.parametrize("branch", ["", "lsls r12, r2, #1; bmi 2f; adds r2, #1; adds r2, r3; 2:"])
def test_threads_share_accumulators(branch, model):
    inputs = random_inputs(64 * 40)
    body = f"ldr r2, [r0]; mov r3, #300; 1: eor r2, r3, r2, ror #3; {branch} subs r3, #1; bne 1b"
    lockstep = lockstep_for(body, inputs, model=model)
    sums = lockstep.new_sums()
    parts = [slice(start, start + 64) for start in range(0, len(inputs), 64)]
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda part: lockstep.run(3, numbers(len(inputs))[part], inputs[part], sums), parts
            )
        )
    assert sums.tolist() == summed(lockstep, inputs, 64)[0]


@pytest.mark.parametrize("build", native.BUILDS[1:])
def test_every_build_of_the_core_gives_the_same_sums(build):
    script = f"""
import sys, pqlab_sim._core_{build} as wanted
from pqlab_sim import native
from support.sim.diverging import fingerprint
if "{build}" != "portable":  # the only one that can be asked for
    for name, module in sys.modules.items():
        if name.startswith("pqlab_sim."):
            module.core = wanted
print(native.core.__name__, fingerprint())
"""
    environment = {**os.environ, "PQLAB_PORTABLE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=TESTS,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip() == f"pqlab_sim._core_{build} {fingerprint()}"


def test_traces_line_up_again_where_branches_join():
    inputs = random_inputs()
    lockstep = lockstep_for(ROUTINES["branch"], inputs, pilots=8)
    traces = lockstep.run(0, numbers(TRACES), inputs, keep_traces=True).traces
    steps = lockstep.layout.describe(0, lockstep.layout.samples)[0]
    texts = np.array(
        [lockstep.image.disassemble(int(a)) for a in lockstep.layout.address_of(steps)]
    )
    negative = inputs[:, 3] >= 0x80
    assert ((traces[:, texts == "mvns r2, r2"] == ABSENT).all(axis=1) == negative).all()
    assert (traces[:, texts != "mvns r2, r2"] != ABSENT).all()


@pytest.mark.parametrize("model", ["standard", "strict", "pairing"])
def test_accumulators_hold_their_capacity_of_the_largest_sample(model):
    inputs = np.full((64, 4), 0xFF, np.uint8)
    lockstep = lockstep_for("ldr r2, [r0]", ~inputs, model=model)  # centred on a weight of 0
    sums = lockstep.new_sums()
    lockstep.run(0, numbers(64), inputs, sums)
    assert int(sums.max()) // 64 * lockstep.capacity <= np.iinfo(sums.dtype).max
    assert int(sums.max()) // 64 * (lockstep.capacity + 1) > np.iinfo(sums.dtype).max


def test_a_fault_in_one_lane_is_located():
    inputs = np.zeros((64, 4), np.uint8)
    inputs[37, 3] = 0x10
    lockstep = lockstep_for("ldr r2, [r0]\nldr r3, [r1, r2]", inputs)
    with pytest.raises(FaultError, match=r"in f \(.*\.S:\d+.*read of 0x3000"):
        lockstep.run(0, numbers(64), inputs)


def test_wrong_shapes_are_refused():
    inputs = random_inputs(4)
    lockstep = lockstep_for(ROUTINES["straight"], inputs)
    with pytest.raises(ValueError, match="inputs"):
        lockstep.run(0, numbers(5), inputs)
    with pytest.raises(ValueError, match="sums"):
        lockstep.run(0, numbers(4), inputs, np.zeros((3, 2), np.int32))
