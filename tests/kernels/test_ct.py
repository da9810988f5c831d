import pytest

ALL = 2**32 - 1


@pytest.mark.parametrize("length", [0, 1, 3, 4, 63, 64, 65, 135])
def test_wipe_zeroes_exactly_its_range(kernel_target, length):
    memory = bytearray(b"\xee" * (length + 2))
    kernel_target.call("pqlab_wipe_portable", memory, length)
    assert memory == bytes(length) + b"\xee\xee"


def test_differ_sees_every_bit(kernel_target, rng):
    a = rng.bytes(11)
    assert kernel_target.call("pqlab_ct_differ", a, a, len(a)) == 0
    for bit in range(8 * len(a)):
        b = (int.from_bytes(a, "little") ^ 1 << bit).to_bytes(len(a), "little")
        assert kernel_target.call("pqlab_ct_differ", a, b, len(a)) == ALL


@pytest.mark.parametrize(
    ("mask", "copied", "zeroed"), [(0, b"old", b"old"), (ALL, b"new", bytes(3))]
)
def test_conditional_writes(kernel_target, mask, copied, zeroed):
    first, second = bytearray(b"old"), bytearray(b"old")
    kernel_target.call("pqlab_ct_copy_if", first, b"new", 3, mask)
    kernel_target.call("pqlab_ct_zero_if", second, 3, mask)
    assert (first, second) == (copied, zeroed)
