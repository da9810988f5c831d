"""The AES-256 key stream against OpenSSL's, and what it leaves on the stack."""

import numpy as np
import pytest
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm64_const

from library.aes_oracle import LENGTHS, key_stream, keys
from neon.twins import agree, room
from pqlab_capture.neon.build import build_programs
from pqlab_capture.neon.calls import Within, function_addresses

MEMORY = 1 << 24  # the program lies in its lower half
KEY, OUT, STACK = MEMORY // 2, MEMORY // 2 + 32, MEMORY - 0x4000


@pytest.mark.parametrize("length", LENGTHS)
def test_lengths_at_an_odd_address(caller, rng, length):
    key = rng.integers(256, size=32, dtype=np.uint8)
    space = room(length + 513)
    out = caller.call("pqlab_aes256_stream_neon", Within(3, 1), length, key, space).arrays[1]
    space[1 : length + 1] = list(key_stream(key.tobytes(), length))
    np.testing.assert_array_equal(out, space)


def test_keys(caller, rng):
    calls = [(room(640), 640, np.frombuffer(key, np.uint8)) for key in keys(rng)]
    agree(caller, "aes256_stream", calls)


def stack_after(key, function, *arguments):
    program = build_programs().calls
    core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    core.mem_map(0, MEMORY)
    with program.open("rb") as file:
        for segment in ELFFile(file).iter_segments("PT_LOAD"):
            core.mem_write(segment["p_vaddr"], segment.data())
    core.mem_write(KEY, key)
    for number, argument in enumerate(arguments):
        core.reg_write(arm64_const.UC_ARM64_REG_X0 + number, argument)
    core.reg_write(arm64_const.UC_ARM64_REG_SP, MEMORY)
    core.emu_start(function_addresses(program)[function], 0)
    return bytes(core.mem_read(STACK, MEMORY - STACK))


def test_stack_does_not_depend_on_the_key(rng):
    pair = rng.bytes(32), rng.bytes(32)
    assert len({stack_after(key, "pqlab_aes256_stream_neon", OUT, 640, KEY) for key in pair}) == 1
    control = {stack_after(key, "pqlab_aes_expand_key", STACK, KEY) for key in pair}
    assert len(control) == 2
