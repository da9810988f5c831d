"""Keccak-f[1600] for AArch64, with every lane in a register.

One state goes through the general registers. Two go through the vector registers, with the base
instructions or with those of the SHA-3 extension. Lane (x, y) is number x + 5y.
"""

from codegen.common.fips202 import ROUNDS, rho_offsets, round_constants
from codegen.common.listing import REST, Contract, Roles
from codegen.neon.asm import SAVED_VECTORS, Assembly

RHO = rho_offsets()
PI = [lane // 5 + 5 * ((2 * lane + 3 * (lane // 5)) % 5) for lane in range(25)]
"""Where each lane goes."""

# Theta adds parity x - 1 and the rotated parity x + 1 to column x. In this order, each sum after
# the first may overwrite parity x + 1.
THETA_ORDER = (0, 3, 1, 4, 2)

STATE = "A state is 25 lanes of any 64 bits, not interleaved."


def iota_constants() -> list[int]:
    words = round_constants()
    return [
        sum((words[2 * index + bit % 2] >> bit // 2 & 1) << bit for bit in range(64))
        for index in range(ROUNDS)
    ]


def neighbour(lane: int, step: int) -> int:
    return lane - lane % 5 + (lane + step) % 5


# x18 belongs to the platform.
LANES = [f"x{number}" for number in range(5, 31) if number != 18]
SCRATCH = [f"x{number}" for number in range(5)]
# Rho costs nothing: a register still owes a left rotation, which its next user's shifter pays.
OWED_BEFORE_CHI = [RHO[PI.index(lane)] for lane in range(25)]
OWED = [OWED_BEFORE_CHI[neighbour(lane, 2)] for lane in range(25)]


def left(register: str, amount: int) -> str:
    return f"{register}, ror #{-amount % 64}" if amount % 64 else register


def scalar_round(asm: Assembly) -> None:
    """Lane 0 waits on the stack while its register serves theta and pi."""
    spare = LANES[0]
    asm.comment("Theta: the parities of the columns.")
    for y in range(1, 5):
        for x in range(5):
            term = left(LANES[x + 5 * y], OWED[x + 5 * y] - OWED[x])
            asm(f"eor {SCRATCH[x]}, {LANES[x] if y == 1 else SCRATCH[x]}, {term}")
    asm.comment("Theta: the effect on each column.")
    asm(f"str {spare}, [sp]")
    effect = [SCRATCH[(x + 1) % 5] for x in range(5)]
    for x in THETA_ORDER:
        term = left(effect[x], 1 + OWED[(x + 1) % 5] - OWED[(x - 1) % 5])
        asm(f"eor {effect[x] if x else spare}, {SCRATCH[x - 1]}, {term}")
    for x in THETA_ORDER:
        asm(f"ror {effect[x]}, {effect[x] if x else spare}, #{-OWED[(x - 1) % 5] % 64}")
    asm.comment("Add the effects, along the cycle of pi. Rho only changes what a lane is owed.")
    lane, target = 1, spare
    for _ in range(24):
        asm(f"eor {target}, {effect[lane % 5]}, {left(LANES[lane], OWED[lane])}")
        lane, target = PI.index(lane), LANES[lane]
    asm(f"mov {target}, {spare}", f"ldr {spare}, [sp]")
    asm(f"eor {spare}, {effect[0]}, {left(spare, OWED[0])}")
    for row in (5, 10, 15, 20, 0):
        asm.comment(f"Chi, row {row // 5}.")
        for lane in range(row, row + 5):
            near, far = neighbour(lane, 1), neighbour(lane, 2)
            term = left(LANES[near], OWED_BEFORE_CHI[near] - OWED[lane])
            asm(f"bic {SCRATCH[lane % 5]}, {LANES[far]}, {term}")
        for lane in range(row, row + 5):
            term = left(LANES[lane], OWED_BEFORE_CHI[lane] - OWED[lane])
            asm(f"eor {LANES[lane]}, {SCRATCH[lane % 5]}, {term}")


def scalar(asm: Assembly) -> None:
    """The stack holds lane 0, the state's address, and those of the next constant and the end."""
    name = "pqlab_keccak_f1600_neon"

    def move_state(pair: str, single: str) -> None:
        asm(*(f"{pair} {LANES[i]}, {LANES[i + 1]}, [x0, #{8 * i}]" for i in range(0, 24, 2)))
        asm(f"{single} {LANES[24]}, [x0, #192]")

    def rotate(sign: int) -> None:
        asm(*(f"ror {r}, {r}, #{sign * n % 64}" for r, n in zip(LANES, OWED, strict=True) if n))

    contract = Contract("Keccak-f[1600] (FIPS 202, section 3), in place.", [STATE])
    roles: Roles = {
        tuple(SCRATCH): "theta's parities and effects, chi's products, and addresses",
        tuple(LANES): "lanes 0 to 24, each owed a rotation",
        "sp": (
            "lane 0 during theta, state, and the addresses of iota's next constant and of their end"
        ),
    }
    with asm.function(name, contract, roles, [f"x{number}" for number in range(19, 31)], spare=32):
        asm.address("x1", "iota")
        asm(f"add x2, x1, #{8 * ROUNDS}", "str x0, [sp, #8]", "stp x1, x2, [sp, #16]")
        asm.comment("Load the lanes, and rotate each back by what a round takes it to be owed.")
        move_state("ldp", "ldr")
        rotate(1)
        asm.label("1")
        scalar_round(asm)
        asm.comment("Iota.")
        asm("ldp x1, x2, [sp, #16]", "ldr x3, [x1], #8", "str x1, [sp, #16]")
        asm(f"eor {LANES[0]}, {LANES[0]}, {left('x3', -OWED[0])}", "cmp x1, x2", "b.ne 1b")
        asm.comment("Pay the rotations, and store the lanes.")
        rotate(-1)
        asm("ldr x0, [sp, #8]", "str xzr, [sp]")
        move_state("stp", "str")


PARITIES = (25, 30, 27, 28, 29)
# Where a lane waits for chi. The first two of a row lie in the next row, and those of row 0, which
# comes last, in spare registers. So chi overwrites nothing that it still needs.
WAITING = [
    lane if lane % 5 > 1 else lane + 30 if lane < 5 else (lane + 5) % 25 for lane in range(25)
]
# The effect on each column overwrites a parity, but the first takes a register of its own.
EFFECTS = (26, 27, 28, 29, 25)


class Vectors:
    """The steps of a round on registers given by number, with the base instructions."""

    suffix, instructions = "base", "the base instructions"

    def __init__(self, asm: Assembly) -> None:
        self.asm = asm

    def bitwise(self, mnemonic: str, *registers: int) -> None:
        self.asm(f"{mnemonic} {', '.join(f'v{number}.16b' for number in registers)}")

    def parity(self, out: int, column: range) -> None:
        for lane in column[1:]:
            self.bitwise("eor", out, column[0] if lane == column[1] else out, lane)

    def effect(self, out: int, plain: int, rotated: int) -> None:
        self.asm(f"add v31.2d, v{rotated}.2d, v{rotated}.2d", f"sri v31.2d, v{rotated}.2d, #63")
        self.bitwise("eor", out, plain, 31)

    def add_and_rotate(self, out: int, lane: int, effect: int, amount: int) -> None:
        self.bitwise("eor", lane if amount else out, lane, effect)
        if amount:
            assert out != lane
            self.asm(f"shl v{out}.2d, v{lane}.2d, #{amount}")
            self.asm(f"sri v{out}.2d, v{lane}.2d, #{64 - amount}")

    def chi(self, out: int, lane: int, near: int, far: int) -> None:
        self.bitwise("bic", EFFECTS[out % 5], far, near)
        self.bitwise("eor", out, lane, EFFECTS[out % 5])


class Sha3Vectors(Vectors):
    """The same with the SHA-3 extension."""

    suffix, instructions = "sha3", "the SHA-3 extension"

    def parity(self, out: int, column: range) -> None:
        self.bitwise("eor3", out, *column[:3])
        self.bitwise("eor3", out, out, *column[3:])

    def effect(self, out: int, plain: int, rotated: int) -> None:
        self.asm(f"rax1 v{out}.2d, v{plain}.2d, v{rotated}.2d")

    def add_and_rotate(self, out: int, lane: int, effect: int, amount: int) -> None:
        self.asm(f"xar v{out}.2d, v{lane}.2d, v{effect}.2d, #{-amount % 64}")

    def chi(self, out: int, lane: int, near: int, far: int) -> None:
        self.bitwise("bcax", out, lane, far, near)


def vector_round(steps: Vectors) -> None:
    steps.asm.comment("Theta: the parities of the columns.")
    for x in range(5):
        steps.parity(PARITIES[x], range(x, 25, 5))
    steps.asm.comment("Theta: the effect on each column.")
    for x in THETA_ORDER:
        steps.effect(EFFECTS[x], PARITIES[x - 1], PARITIES[(x + 1) % 5])
    steps.asm.comment("Add the effects, rotate by rho and move by pi.")
    unmoved = list(range(25))
    while unmoved:
        lane = next(lane for lane in unmoved if WAITING[PI[lane]] not in unmoved)
        steps.add_and_rotate(WAITING[PI[lane]], lane, EFFECTS[lane % 5], RHO[lane])
        unmoved.remove(lane)
    steps.asm.comment("Chi, on rows 1 to 4 and then 0.")
    for lane in (*range(5, 25), *range(5)):
        steps.chi(lane, *(WAITING[neighbour(lane, step)] for step in range(3)))
    steps.asm.comment("Iota.")
    steps.asm("ld1r {v31.2d}, [x2], #8")
    steps.bitwise("eor", 0, 0, 31)


def pair(steps: Vectors) -> None:
    """Half 0 of each register holds the state at x0, and half 1 that at x1."""
    asm = steps.asm
    contract = Contract(
        f"Keccak-f[1600] (FIPS 202, section 3) on two states in place, with {steps.instructions}.",
        [STATE],
    )
    roles: Roles = {
        "x2": "iota's next constant",
        "x3": "counts the rounds",
        "v0-v24": "lanes 0 to 24, with the first state in the low halves",
        REST: "theta's parities and effects, lanes that wait for chi, and terms on the way",
    }
    with asm.function(f"pqlab_keccak_f1600_pair_{steps.suffix}", contract, roles, SAVED_VECTORS):
        asm.comment("Load both states, a lane of each to a vector.")
        for lane in range(0, 24, 2):
            asm(f"ldr q25, [x0, #{8 * lane}]", f"ldr q26, [x1, #{8 * lane}]")
            asm(*(f"trn{i + 1} v{lane + i}.2d, v25.2d, v26.2d" for i in (0, 1)))
        asm("ldr d25, [x0, #192]", "ldr d26, [x1, #192]", "trn1 v24.2d, v25.2d, v26.2d")
        asm.address("x2", "iota")
        with asm.loop("w3", ROUNDS):
            vector_round(steps)
        asm.comment("Part the states, and store them.")
        for lane in range(0, 24, 2):
            asm(*(f"trn{i + 1} v{25 + i}.2d, v{lane}.2d, v{lane + 1}.2d" for i in (0, 1)))
            asm(f"str q25, [x0, #{8 * lane}]", f"str q26, [x1, #{8 * lane}]")
        asm("trn2 v26.2d, v24.2d, v24.2d", "str d24, [x0, #192]", "str d26, [x1, #192]")


def outputs() -> dict[str, str]:
    asm = Assembly()
    scalar(asm)
    pair(Vectors(asm))
    asm(".arch armv8.2-a+sha3")
    pair(Sha3Vectors(asm))
    asm.table("iota", 64, iota_constants())
    return {"kernels/neon/keccak_f1600.S": asm.text()}
