"""The pairing model finds shares that follow each other rotated, or that sit in one word."""

import numpy as np
import pytest

import pqlab
from pqlab_analysis.moments import Moments, welch
from support.sim.routines import CLEAR, LOAD, ROUTINES, WEIGHTS, leaks
from support.sim.snippets import assemble, lockstep_for, numbers

# Rotates the second share where it lies, and then loads both.
LOAD_ROTATED = (
    f"ldr r3, [r0, #4]; ror r3, #7; str r3, [r0, #4]; {CLEAR}; movs r3, #0; {CLEAR}; {LOAD}"
)
# r4 gets the low half of each share.
PACK = f"uxth r4, r2; {CLEAR}; lsls r3, #16; {CLEAR}; orr r4, r3; {CLEAR}"
PATHS = [term for term in ROUTINES if term not in ("flags", "address-bus")]


@pytest.mark.parametrize("term", PATHS)
def test_a_rotated_share_leaks_until_its_path_is_cleared(term):
    first, repair, second = ROUTINES[term]
    assert leaks(LOAD_ROTATED, first, "nop", second) == set()
    assert leaks(LOAD_ROTATED, first, "nop", second, model="pairing") == {(3, f"pair-{term}")}
    assert leaks(LOAD_ROTATED, first, repair, second, model="pairing") == set()


@pytest.mark.parametrize("term", WEIGHTS)
def test_a_word_with_both_shares_leaks_its_square(term):
    use = "add r5, r4, #0" if term == "weight-result" else WEIGHTS[term]
    assert (2, term.replace("weight", "square")) in leaks(LOAD, PACK, use, model="pairing")
    assert leaks(LOAD, PACK, use) == set()
    assert leaks(LOAD, PACK.replace("r3", "r12"), use, model="pairing") == set()


def test_a_byte_access_shows_both_shares_in_its_word():
    store = f"str r4, [r1, #4]; {CLEAR}"
    found = leaks(LOAD, PACK, store, "ldrb r5, [r1, #4]", model="pairing")
    assert {term for line, term in found if line == 3} == {"square-bus"}


def test_narrow_shares_are_centred_on_their_own_mean():
    """Centred on 16, two single bits would need some 400,000 traces."""
    bits = f"and r2, #1; {CLEAR}; and r3, #1; {CLEAR}; lsls r3, #9; {CLEAR}"
    assert leaks(LOAD, bits, "mov r2, r3") == set()
    assert leaks(LOAD, bits, "mov r2, r3", model="pairing") == {(2, "pair-register-overwrite")}


def test_samples_are_products_of_centred_weights():
    words = np.random.default_rng(2).integers(0, 2**32, (128, 2), np.uint32)
    words[:, 1] &= 0xFFF
    inputs = words.view(np.uint8)
    lockstep = lockstep_for("ldr r2, [r0]; ldr r2, [r0, #4]", inputs, model="pairing")
    traces = lockstep.run(0, numbers(128), inputs, keep_traces=True).traces
    weights = np.unpackbits(inputs, axis=1).reshape(128, 2, 32).sum(axis=2).astype(int)
    x, y = (weights - np.floor(weights.mean(axis=0) + 0.5).astype(int)).T
    second = traces[:, lockstep.layout.describe(0, lockstep.layout.samples)[0] == 1]
    # Two buses, the square of the word, that of the result, the write-back bus and the register.
    assert np.array_equal(second.T, [x * y, x * y, y * y, y * y, x * y, x * y])


@pytest.mark.parametrize("sizes", [(100, 100), (80, 120)])
def test_rare_large_samples_give_no_more_large_t_than_normal_ones(sizes):
    """Words are all ones with a chance of 1/4 down to 1/256, and otherwise zero."""
    body = (
        "movs r3, #250; 1: ldr r2, [r0], #4; and r4, r3, #6; lsr r2, r2, #24; lsrs r2, r4; "
        "subs r2, #1; asrs r2, #31; subs r3, #1; bne 1b"
    )
    inputs = np.random.default_rng(3).integers(0, 256, (128 + 100 * 200, 1000), np.uint8)
    lockstep = lockstep_for(body, inputs[:128], size=1000, model="pairing")
    t = []
    for rows in np.split(inputs[128:], 100):
        classes = []
        for part in np.split(rows, sizes[:1]):
            sums = lockstep.new_sums()
            lockstep.run(0, numbers(len(part)), part, sums)
            classes.append(Moments.from_sums(len(part), *sums.T))
        t.append(np.abs(welch(*classes)))
    varying = np.array(t)[:, np.any(t, axis=0)]
    assert varying.size > 500_000
    assert np.mean(varying > 4) < 1.2e-4  # Student's t has 0.9e-4
    assert varying.max() < 6


@pytest.mark.parametrize("model", ["pairing", "strict"])
@pytest.mark.slow
def test_a_resumed_campaign_equals_a_whole_one(model, tmp_path):
    def run(folder, traces, jobs):
        elf = assemble(f"{LOAD_ROTATED}; mov r2, r3", size=8)
        options = {"shared": "in", "arguments": ["in", "out"], "model": model, "jobs": jobs}
        pqlab.tvla(elf=elf, call="f", traces=traces, out=tmp_path / folder, **options)
        return np.load(tmp_path / folder / "t.npy")

    early = run("parts", 300, 1)
    assert (run("parts", 900, 2) == run("whole", 900, 1)).all()
    assert (early != run("whole", 900, 1)).any()


def test_no_trace_runs_without_centres():
    inputs = np.zeros((1, 4), np.uint8)
    lockstep = lockstep_for("ldr r2, [r0]", inputs, centred=False, model="pairing")
    with pytest.raises(RuntimeError, match="no centres"):
        lockstep.run(0, numbers(1), inputs)
