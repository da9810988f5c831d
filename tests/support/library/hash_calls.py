"""The calls of pqlab/masked_hash.h on a target, through support_masked_hash.c."""

import numpy as np

from support.library import shares
from support.library.calls import OK
from support.library.shares import MASKS
from support.library.targets import Host

PUBLIC, UNSHARED, SHARES = KINDS = (1, 2, 3)
STATE_IN_CCM, STATE_IN_SRAM = 0x1000F000, 0x20001000
FILLER = 0xEE


class Memory:
    """One buffer for a call's inputs and outputs. They lie at random offsets, and two shares in
    either order, mostly back to back."""

    def __init__(self, rng):
        self.rng = rng
        self.data = bytearray([FILLER])
        self.entries = []

    def place(self, content):
        self.data += bytes([FILLER]) * int(self.rng.choice([0, 0, 0, 1, 2, 3])) + content
        return len(self.data) - len(content)

    def place_two(self, first, second):
        step = int(self.rng.choice([1, -1]))
        return [self.place(each) for each in (first, second)[::step]][::step]

    def add(self, kind, value):
        if kind == SHARES:
            offsets = self.place_two(*(each.tobytes() for each in shares.boolean(self.rng, value)))
        else:
            offsets = [self.place(value), 0]
        self.entries.append([kind, *offsets, len(value)])

    def room(self, size):
        return self.place_two(*[bytes([FILLER]) * size] * 2)

    @property
    def listed(self):
        return np.array(self.entries or [[0] * 4], np.uint32)

    def outputs(self, before, offsets, size):
        """The two shares. Checks that no other byte has changed."""
        rest = bytearray(self.data)
        for offset in offsets:
            rest[offset : offset + size] = before[offset : offset + size]
        assert rest == before
        return np.array([list(self.data[at : at + size]) for at in offsets], np.uint8)


def holding(rng, inputs):
    memory = Memory(rng)
    for kind, value in inputs:
        memory.add(kind, value)
    return memory


class Hasher:
    """An input is (kind, bytes). Outputs are two shares."""

    def __init__(self, target, rng, state=STATE_IN_CCM):
        self.target, self.rng = target, rng
        self.state = "support_hash" if isinstance(target, Host) else state
        shares.start_masks(target)

    def derive(self, function, size, *inputs, expect=OK):
        memory = holding(self.rng, inputs)
        return self.derive_in(memory, function, memory.room(size), size, expect)

    def derive_in(self, memory, function, offsets, size, expect=OK, masks=MASKS):
        before = bytes(memory.data)
        arguments = (memory.data, *offsets, size, memory.listed, len(memory.entries), masks)
        assert self.target.call(f"support_{function}", *arguments) == expect
        return memory.outputs(before, offsets, size)

    def start_shake(self, expect=OK):
        assert self.target.call("pqlab_masked_shake256_start", self.state, MASKS) == expect

    def start_kmac(self, size, key, custom=b"", expect=OK):
        memory = holding(self.rng, [key, (PUBLIC, custom)])
        arguments = (self.state, size, bytes(memory.data), memory.listed, MASKS)
        assert self.target.call("support_kmac256_start", *arguments) == expect

    def absorb(self, kind, value, expect=OK):
        memory = holding(self.rng, [(kind, value)])
        arguments = (self.state, bytes(memory.data), memory.listed, MASKS)
        assert self.target.call("support_hash_absorb", *arguments) == expect

    def squeeze(self, size, expect=OK):
        memory = Memory(self.rng)
        offsets = memory.room(size)
        before = bytes(memory.data)
        arguments = (self.state, memory.data, *offsets, size)
        assert self.target.call("support_hash_squeeze", *arguments) == expect
        return memory.outputs(before, offsets, size)

    def export(self, size, expect=OK):
        out = bytearray([FILLER]) * size
        assert self.target.call("pqlab_masked_hash_export", self.state, out, size, MASKS) == expect
        return bytes(out)

    def contents(self):
        """A copy of the state, with zeros after it."""
        out = np.zeros(128, np.uint64)
        self.target.call("support_hash_copy", out, self.state)
        return out
