"""No share outlives a call, in a register or on the stack, at any optimisation level."""

import random

import pytest

from pqlab_sim.memory_map import SRAM
from support.masked.keccak_bench import M4, PERMUTE_BYTES, SHA3_512, Job

STACK_BYTES = 4096
PAINT = b"\xa5"
STATE, BYTES0, BYTES1 = (SRAM.start + 0x8000 + 0x200 * i for i in range(3))


@pytest.fixture(scope="module", params=["-O0", "-Os", "-O2", "-O3"])
def machine(request, tmp_path_factory):
    return M4(tmp_path_factory.mktemp("m4"), request.param).machine


def remains(machine, function, *arguments):
    """The stack and r0-r12 after a call."""
    machine.write(SRAM.stop - STACK_BYTES, PAINT * STACK_BYTES)
    for number in range(13):
        machine.native.set_register(number, 0xA5A5_A5A5)
    machine.call(function, *arguments)
    stack = machine.read(SRAM.stop - STACK_BYTES, STACK_BYTES)
    assert stack.startswith(PAINT * 64)
    return stack, [machine.native.register(number) for number in range(13)]


def remains_of_two_secrets(machine, *call):
    results = []
    for seed in range(2):
        machine.write(STATE, random.Random(seed).randbytes(0x600))
        results.append(remains(machine, *call))
    return results


@pytest.mark.parametrize(
    "call",
    [
        ("pqlab_masked_keccak_f1600_m4", STATE),
        ("pqlab_masked_keccak_xor", STATE, 3, BYTES0, BYTES1, 28),
        ("pqlab_masked_keccak_xor_public", STATE, 3, BYTES0, 28),
        ("pqlab_masked_keccak_extract", BYTES0, BYTES1, STATE, 3, 28),
    ],
    ids=lambda call: call[0],
)
def test_a_gadget_leaves_nothing(machine, call):
    first, second = remains_of_two_secrets(machine, *call)
    assert first == second


def test_an_unmasked_kernel_does_leave_data(machine):
    first, second = remains_of_two_secrets(
        machine, "pqlab_keccak_extract_lanes_m4", BYTES0, STATE, 1
    )
    assert first != second


@pytest.mark.parametrize("random_fails", [False, True])
@pytest.mark.parametrize("operation", [PERMUTE_BYTES, SHA3_512])
def test_an_entry_point_leaves_nothing(machine, operation, random_fails):
    results = []
    for rng in random.Random(0), random.Random(1):
        job = Job(operation=operation, length=77, skew=1, random_fails=random_fails)
        for buffer in job.random, *job.inputs:
            buffer[:] = rng.randbytes(len(buffer))
        machine.write("job", bytes(job))
        results.append(remains(machine, "run_job"))
    assert results[0] == results[1]


@pytest.mark.parametrize(("asked", "zeroed"), [(0, 0), (1, 32), (32, 32), (33, 64), (1000, 1024)])
def test_clear_stack_zeroes_what_it_is_asked(machine, asked, zeroed):
    stack, _ = remains(machine, "pqlab_masked_clear_stack", asked)
    assert stack == PAINT * (STACK_BYTES - zeroed) + bytes(zeroed)


def test_clear_zeroes_the_scratch_registers_alone(machine):
    _, registers = remains(machine, "pqlab_masked_clear")
    assert registers == [0] * 4 + [0xA5A5_A5A5] * 8 + [0]
