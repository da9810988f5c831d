"""Where the tracker reports nothing, flipping secret bits changes no public bit, path or time."""

import random
from collections import Counter

import numpy as np

from pqlab_sim.memory_map import FLASH
from pqlab_sim.native import core
from support.sim.cases import MEMORY, SEEDS, SLOT, base_name, draw_instruction, draw_state, flash_of
from support.sim.encodings import MNEMONICS
from support.sim.oracle import APSR, APSR_BITS, DATA

CASES = 3000
FLIPS = 5
# They write no register but the PC, or only constants.
WITHOUT_DATA = {
    *("adr", "b", "bl", "blx", "bx", "cbnz", "cbz", "clrex", "dmb", "dsb", "isb", "movw", "nop"),
    *("pld", "pli", "tbb", "tbh", "strex", "strexb", "strexh"),
}
ALWAYS_FOUND = {"sdiv", "udiv"}


def draw_taint(rng):
    bit, byte, half = (
        1 << rng.randrange(32),
        0xFF << 8 * rng.randrange(4),
        0xFFFF << rng.choice((0, 16)),
    )
    return rng.choice((0, 0, 0, bit, bit, byte, half, rng.getrandbits(32), 0xFFFF_FFFF))


def draw_instructions(rng, count):
    """`count` as they come, and more of the rare ones. STREX would depend on the case before."""
    drawn, seen = [], Counter()
    for number in range(8 * count):
        case = draw_instruction(rng, lambda mnemonic, _: not mnemonic.startswith("strex"))
        seen[case[1]] += 1
        if number < count or seen[case[1]] <= 12:
            drawn.append(case)
    return drawn


class Bench:
    """Memory is the same for every case, but for the secret bits, which come in some variants."""

    def __init__(self, programs, rng):
        self.machine = core.Machine(flash_of(programs), 0, 0, 8_000_000, False)
        self.machine.enable_fpu()
        self.tracker = core.Tracker(self.machine, [], {})
        words = len(DATA) // 4
        self.data = np.frombuffer(rng.randbytes(len(DATA)), "<u4")
        self.data_taint = np.array([draw_taint(rng) for _ in range(words)], "<u4")
        flips = [np.frombuffer(rng.randbytes(len(DATA)), "<u4") for _ in range(FLIPS)]
        self.variants = [(self.data ^ flip & self.data_taint).tobytes() for flip in flips]

    def run(self, runner, registers, pc, steps, data):
        machine = self.machine
        for number, value in registers.items():
            machine.set_register(number, value)
        if data:
            machine.write(DATA.start, data)
        machine.jump(pc)
        start = machine.cycles
        for _ in range(steps):
            runner.step()
        values = np.array([machine.register(number) for number in registers], "<u4").tobytes()
        state = np.frombuffer(values + machine.read(DATA.start, len(data)), "<u4")
        return state, (machine.register(15), machine.cycles - start)

    def track(self, registers, taints, pc, steps, with_memory):
        """The state and the time afterwards, and the taints; None after a finding or a fault."""
        tracker = self.tracker
        tracker.clear()
        for number, taint in taints.items():
            tracker.set_register(number, taint)
        data = self.data.tobytes() if with_memory else b""
        tracker.write(DATA.start, self.data_taint.tobytes()[: len(data)])
        try:
            state, time = self.run(tracker, registers, pc, steps, data)
        except core.Fault:
            return None
        after = np.array([tracker.register(number) for number in registers], "<u4").tobytes()
        secret = np.frombuffer(after + tracker.read(DATA.start, len(data)), "<u4")
        return None if tracker.findings else (state, time, secret)


def check(seed, weaken=lambda secret: secret, cases=CASES):
    """The faults of the rules, and by mnemonic the cases that changed some taint."""
    rng = random.Random(seed)
    drawn = draw_instructions(rng, cases)
    its = [bytes([rng.randrange(14) << 4 | 8, 0xBF]) * (rng.randrange(5) == 0) for _ in drawn]
    bench = Bench([it + code for it, (code, _, _) in zip(its, drawn, strict=True)], rng)
    wrong, exercised = [], Counter()
    for number, (it, (code, mnemonic, operands)) in enumerate(zip(its, drawn, strict=True)):
        pc, steps = FLASH.start + SLOT * number, 2 if it else 1
        registers = draw_state(rng, pc, b"", mnemonic, operands).registers
        taints = {register: draw_taint(rng) for register in registers}
        taints[APSR] = rng.choice((0, rng.getrandbits(32), 1 << rng.randrange(28, 32))) & APSR_BITS
        taints[13] = 0
        with_memory = bool(MEMORY.match(mnemonic))
        if not (tracked := bench.track(registers, taints, pc, steps, with_memory)):
            continue
        state, time, secret = tracked
        public = ~weaken(secret)
        for variant, ones in zip(bench.variants, (0, -1, None, None, None), strict=True):
            flipped = {
                register: value & ~taint | taint & (rng.getrandbits(32) if ones is None else ones)
                for (register, value), taint in zip(registers.items(), taints.values(), strict=True)
            }
            other, its_time = bench.run(bench.machine, flipped, pc, steps, variant * with_memory)
            if its_time != time or ((state ^ other) & public).any():
                wrong.append(f"{it.hex()} {code.hex()} {mnemonic} {operands}")
        before = np.array(list(taints.values()), "<u4").tobytes() + bench.data_taint.tobytes()
        exercised[base_name(mnemonic)] += not before.startswith(secret.tobytes())
    return wrong, exercised


def test_public_bits_do_not_depend_on_secret_ones():
    exercised = Counter()
    for seed in range(len(SEEDS) + 1):  # one seed would not reach every mnemonic
        wrong, counts = check(seed)
        assert not wrong, "\n".join(wrong[:40])
        exercised += counts
    assert MNEMONICS - WITHOUT_DATA - ALWAYS_FOUND - set(exercised) == set()


def test_control_rules_that_forget_one_bit_are_caught():
    wrong, _ = check(0, lambda secret: secret & np.uint32(0xFFFF_FEFF), cases=50)
    assert wrong
