"""The loop of the kernels that go upwards through one share, an item at a time."""

from collections.abc import Callable, Mapping

from codegen.common.asm import Assembly

Store = tuple[str, str]
"""A register, and the address that it goes to."""


def sweep(
    asm: Assembly,
    strides: Mapping[str, int],
    per_turn: int,
    load: Callable[[int], None],
    compute: Callable[[int], Store],
) -> None:
    """Loops until the first pointer of `strides` reaches lr. An item takes each one's stride.

    An item's last store follows the next item's loads, where it takes no cycle. So those loads
    must spare its register.
    """
    asm.label("1")
    waiting = None
    for item in range(per_turn):
        asm.comment(f"Item {item} of {per_turn}.")
        load(item)
        if waiting:
            asm("str", *waiting)
        waiting = compute(item)
    assert waiting
    asm("str", *waiting)
    for pointer, stride in strides.items():
        asm("add", pointer, pointer, stride * per_turn)
    # Not a test for equality, which would never hold again once a fault had skipped it.
    asm("cmp", next(iter(strides)), "lr")
    asm("bcc", "1b")
