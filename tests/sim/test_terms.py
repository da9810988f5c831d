"""Each leakage term has a routine that leaks through that term alone, and a repair."""

import numpy as np
import pytest

from support.sim.routines import CLEAR, LOAD, ROUTINES, WEIGHTS, leaks
from support.sim.snippets import lockstep_for, numbers, samples_by_line


@pytest.mark.parametrize("term", ROUTINES)
def test_a_transition_between_shares_leaks_until_its_path_is_cleared(term):
    first, repair, second = ROUTINES[term]
    assert leaks(LOAD, first, "nop; nop", second) == {(3, term)}
    assert leaks(LOAD, first, repair, second) == set()


@pytest.mark.parametrize("term", WEIGHTS)
def test_a_recombined_secret_leaks_its_weight(term):
    assert (2, term) in leaks(LOAD, "eor r4, r2, r3", WEIGHTS[term])
    assert (
        leaks(LOAD, f"eor r4, r2, r2, ror #1; {CLEAR}", WEIGHTS[term].replace("r3", "r12")) == set()
    )


@pytest.mark.parametrize("second", ["ldm r0, {r4, r5}", "ldrd r4, r5, [r0]", "vldm r0, {s0, s1}"])
def test_one_multiple_load_of_both_shares_leaks(second):
    assert (0, "load-bus") in leaks(second)


def test_an_index_register_drives_path_b():
    narrow = f"and r2, #28; {CLEAR}; and r3, #28; {CLEAR}"
    assert leaks(f"{LOAD}; {narrow}", "add r4, r1, r2", "ldr r5, [r1, r3]") == {(2, "latch-b")}


def test_fpu_registers_are_overwritten_like_the_others():
    assert leaks(LOAD, f"vmov s3, r2; {CLEAR}", "vmov s3, r3") == {(2, "register-overwrite")}


def test_a_byte_access_moves_its_neighbours():
    """The routine reads only the top bytes, but the low bytes of the two words are the shares."""
    only_low_byte = samples_by_line("ldrb r2, [r0, #3]\nstrb r2, [r0, #7]", [0xFF, 0x0F])
    assert only_low_byte[0, "weight-result"] == [0]
    assert only_low_byte[0, "load-bus"] == [8]
    assert only_low_byte[1, "store-bus"] == [4]
    assert only_low_byte[1, "data-bus"] == [4]
    assert only_low_byte[1, "memory-overwrite"] == [0]


def test_samples_are_the_distances_they_are_named_for():
    body = "ldrd r2, r3, [r0]\nadds r4, r2, r3, lsl #4\numlal r4, r5, r2, r2"
    found = samples_by_line(body, [0x8000_0001, 0x0800_0007])
    assert found[0, "load-bus"] == [2, 4]
    assert found[0, "address-bus"] == [1, 1]  # from 0 to 0x20000000, then one word on
    assert (found[1, "weight-a"], found[1, "weight-b"]) == ([2], [4])  # before the shifter
    assert found[1, "weight-result"] == found[1, "result-bus"] == [4]  # 0x71
    assert found[1, "write-back-bus"] == [6]  # after 0x08000007
    assert found[1, "flags"] == [2]  # C and V
    assert found[2, "latch-a"] == [0]
    assert found[2, "latch-c"] == [4, 4]  # 0x71, then 0
    assert found[2, "weight-result"] == [4, 2]  # 0x72, then 0x40000001


def test_a_skipped_instruction_drives_nothing():
    body = "ldrd r2, r3, [r0]; cmp r2, #0; it ne\naddne r4, r3, r3\nadd r5, r3, #0"
    skipped, executed = samples_by_line(body, [0, 0xFF]), samples_by_line(body, [1, 0xFF])
    assert not any(any(values) for (line, _), values in skipped.items() if line == 1)
    assert (skipped[2, "latch-a"], executed[2, "latch-a"]) == ([8], [0])


MIXED = """
    push {r4-r6}; ldm r0, {r2-r5}; eor r2, r3, r4, ror #3; smlal r4, r5, r2, r3
    ldr r6, [r0, #5]; str r6, [r1]; cmp r2, r3; it hi; addhi r4, r5; ldrb r2, [r0, #2]
    strh r4, [r1, #7]; vmov s0, s1, r4, r5; vstm r1, {s0, s1}; pop {r4-r6}
"""


def test_power_is_the_sum_of_the_standard_terms():
    inputs = np.random.default_rng(1).integers(0, 256, (64, 16), np.uint8)
    standard, power = (lockstep_for(MIXED, inputs, model=model) for model in ("standard", "power"))
    terms, sums = (
        ls.run(0, numbers(64), inputs, keep_traces=True).traces for ls in (standard, power)
    )
    assert sums.shape == (64, power.layout.cycles)
    assert (terms.sum(axis=1) == sums.sum(axis=1)).all()
    # The EOR takes one cycle, after the 4 of the PUSH and the 5 of the LDM.
    cycles = standard.layout.describe(0, standard.layout.samples)[2]
    assert (terms[:, cycles == 9].sum(axis=1) == sums[:, 9]).all()
    assert sums[:, 4].max() == 0 < sums[:, 5:9].min()  # an address cycle, then one word a cycle


def test_power_shows_a_leak_through_noise():
    assert leaks(LOAD, "", "", "mov r2, r3", model="power", noise=10) == {(3, "power")}
    assert leaks(LOAD, "", "mov r2, #0", "mov r2, r3", model="power", noise=10) == set()


def test_noise_is_gaussian_and_independent():
    inputs = np.zeros((4096, 16), np.uint8)
    clean, noisy = (
        lockstep_for(MIXED, inputs, model="power", noise=sigma)
        .run(7, numbers(4096), inputs, keep_traces=True)
        .traces
        for sigma in (0, 20)
    )
    noise = (noisy - clean).astype(float)
    assert noise.mean() == pytest.approx(0, abs=0.2)
    assert noise.std() == pytest.approx(20, rel=0.01)
    assert np.mean(noise**4) / noise.var() ** 2 == pytest.approx(3, abs=0.06)
    assert np.abs(np.corrcoef(noise.T) - np.eye(noise.shape[1])).max() < 0.08
