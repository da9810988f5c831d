"""The shape of a global variable, from the ELF's debug information."""

from collections.abc import Iterator

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

_ADDRESS_OPERATION = 3  # DW_OP_addr
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_variable")


def _variables(elf: ELFFile, address: int) -> Iterator[DIE]:
    location = [_ADDRESS_OPERATION, *address.to_bytes(4, "little")]
    for unit in elf.get_dwarf_info().iter_CUs() if elf.has_dwarf_info() else ():
        for entry in unit.get_top_DIE().iter_children():
            if getattr(entry.attributes.get("DW_AT_location"), "value", None) == location:
                yield entry


def _following(entry: DIE) -> DIE | None:
    links = [name for name in ("DW_AT_type", "DW_AT_specification") if name in entry.attributes]
    return entry.get_DIE_from_attribute(links[0]) if links else None


def _parts(entry: DIE | None) -> Iterator[int]:
    """The length of each dimension, from the outermost. A struct of like members is one."""
    while entry is not None:
        if entry.tag == "DW_TAG_array_type":
            for dimension in entry.iter_children():
                count, last = map(dimension.attributes.get, ("DW_AT_count", "DW_AT_upper_bound"))
                if not (known := count or last) or not isinstance(known.value, int):
                    return
                yield known.value + (count is None)
        elif entry.tag == "DW_TAG_structure_type":
            members = [each for each in entry.iter_children() if each.tag == "DW_TAG_member"]
            if len({getattr(_following(each), "offset", None) for each in members}) != 1:
                return
            yield len(members)
            entry = members[0]
        elif entry.tag not in _ALIASES:
            return
        entry = _following(entry)


def dimensions(elf: ELFFile, address: int, size: int) -> list[tuple[int, int]]:
    """(parts, bytes of each) at each level of the variable of `size` bytes at `address`."""
    levels = []
    for parts in _parts(next(_variables(elf, address), None)):
        size //= max(parts, 1)
        levels.append((parts, size))
    return levels
