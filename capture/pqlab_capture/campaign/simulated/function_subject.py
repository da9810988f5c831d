"""Prepares a function of a user's own ELF for a campaign."""

import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.plan import Variant
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.experiment import Experiment, Inputs, Part, Role
from pqlab_capture.sharing import BOOLEAN
from pqlab_capture.slots import Slot, regions
from pqlab_sim import Image, ImageError, Machine
from pqlab_sim.cores import DEFAULT_CORE
from pqlab_sim.placement import Areas


@dataclass(frozen=True)
class Function:
    """A function and the global arrays that it reads. Each array is "SYMBOL" or "SYMBOL:BYTES"."""

    elf: str | os.PathLike[str]
    name: str
    secret: Sequence[str] = ()
    """Clear secrets."""
    shared: Sequence[str] = ()
    """Secrets in two Boolean shares, back to back."""
    random: Sequence[str] = ()
    """Fresh random bytes."""
    arguments: Sequence[int | str] = ()
    """A number, or a symbol that stands for its address."""


def find_array(machine: Machine, text: str) -> tuple[str, int, int]:
    """The name, address and size of an array in RAM, given as "SYMBOL" or "SYMBOL:BYTES"."""
    name, colon, count = text.partition(":")
    symbol = machine.image.symbol(name)
    if colon and not (count.isdecimal() and int(count) > 0):
        raise InputError(f"the size in {text!r} is no positive number; write {name}:BYTES")
    size = int(count) if colon else symbol.size
    if not size:
        raise InputError(f"{name!r} has no size in the ELF; write {name}:BYTES, or add `.size`")
    if symbol.size and size > symbol.size:
        raise InputError(f"{name!r} has only {symbol.size} bytes; give at most that")
    try:
        machine.write(symbol.address, machine.read(symbol.address, min(size, 1 << 20)))
    except ImageError:
        raise InputError(
            f"{name!r} is not all in RAM; name a global array that is not const"
        ) from None
    return name, symbol.address, size


def _slots(machine: Machine, function: Function) -> list[Slot]:
    slots = []
    for text in function.secret:
        name, address, size = find_array(machine, text)
        slots.append(Slot(name, size, (address,)))
    for text in function.shared:
        name, address, size = find_array(machine, text)
        if size % 2:
            raise InputError(f"{name!r} has {size} bytes, so it cannot be two shares of one size")
        slots.append(Slot(name, size // 2, (address, address + size // 2), BOOLEAN))
    if not slots:
        raise InputError("nothing would differ between the classes; give --secret or --shared")
    for text in function.random:
        name, address, size = find_array(machine, text)
        slots.append(Slot(name, size, (address,), is_mask=True))
    for (start, size), (following, _) in itertools.pairwise(sorted(regions(slots))):
        if following < start + size:
            raise InputError(f"two of the arrays overlap at {following:#010x}; name each once")
    return slots


def describe_function(function: Function) -> tuple[Machine, Experiment, list[Slot]]:
    """Load the ELF, enter the function and work out the experiment."""
    machine = Machine(Image(function.elf, DEFAULT_CORE.name), boot=False)
    machine.enter(function.name, *function.arguments)
    slots = _slots(machine, function)
    parts = tuple(Part(slot.value, slot.size, Role.TESTED) for slot in slots if not slot.is_mask)
    description = (
        f"One call of {function.name}, with {', '.join(part.value for part in parts)} fixed in "
        "one class and random in the other."
    )
    return machine, Experiment(function.name, "", "", description, "secret", parts), slots


def prepare_function(
    machine: Machine, experiment: Experiment, slots: Sequence[Slot], inputs: Inputs, masks: bool
) -> Subject:
    """Complete what `describe_function` began."""
    masked = any(slot.sharing or slot.is_mask for slot in slots)
    if not masked and not masks:
        raise InputError("there are no masks to switch off; give --shared or --random")
    variant = Variant.of(masked, masks)
    warnings = []
    if machine.extra_ram:
        warnings.append(
            f"The image keeps data at {machine.extra_ram.start:#010x}, where the "
            f"{machine.image.core.chip} has no "
            "RAM. The simulator provides some there, as part of SRAM unless --buffers moves it."
        )
    warnings += [
        f"The two shares of {slot.value!r} meet in one word, and memory moves whole words, so any "
        "access to it leaks. Align each share to 4 bytes."
        for slot in slots
        if slot.sharing and slot.addresses[1] % 4
    ]
    feed = Feed(experiment, inputs, slots, (), masks)
    data = [range(s.address, s.address + s.size) for s in machine.image.segments if s.writable]
    areas = Areas(data, machine.stack_pointer)
    return Subject(machine, True, feed, variant, "", 0, areas, (), warnings)


def function_subject(
    function: Function,
    inputs_for: Callable[[Experiment], Inputs],
    masks: bool,
    image: str | os.PathLike[str] | None = None,
) -> Subject:
    """Both steps. `image` is a copy of the function's ELF to use instead."""
    machine, experiment, slots = describe_function(replace(function, elf=image or function.elf))
    inputs = inputs_for(experiment)
    again = partial(_prepare_again, function, inputs=inputs, masks=masks)
    return replace(prepare_function(machine, experiment, slots, inputs, masks), prepare_again=again)


def _prepare_again(
    function: Function, *, inputs: Inputs, masks: bool, image: str | os.PathLike[str]
) -> Subject:
    return function_subject(function, lambda _experiment: inputs, masks, image)
