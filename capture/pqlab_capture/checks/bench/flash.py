"""Code size: what the linker keeps of the library for a program that uses only some of it."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from pqlab_capture.device import Device
from pqlab_capture.firmware import link_part
from pqlab_capture.firmware.cpus import DEFAULT_CPU

# By the operation that tells the kind of scheme.
_INTERFACES = {
    "decaps": ("pqlab_kem_keygen", "pqlab_kem_encaps", "pqlab_kem_decaps"),
    "verify": ("pqlab_sig_keygen", "pqlab_sig_sign", "pqlab_sig_verify"),
}


def flash_bytes(elf: bytes) -> int:
    """The code, the constants and the initial data of a program."""
    return sum(
        section["sh_size"]
        for section in ELFFile(io.BytesIO(elf)).iter_sections()
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section["sh_type"] != "SHT_NOBITS"
    )


def linked_bytes(library: Path, symbols: Iterable[str], cpu: str = DEFAULT_CPU) -> int:
    """The code and constants that `symbols` need, without the C library's memcpy and memset."""
    return flash_bytes(link_part(library, symbols, cpu))


def scheme_symbols(device: Device, scheme: str) -> list[str]:
    """What a program names to use the three operations of a parameter set; nothing for others."""
    for operation in device.operations:
        if operation.scheme == scheme and operation.name in _INTERFACES:
            return [*_INTERFACES[operation.name], f"pqlab_{scheme.replace('-', '_')}"]
    return []


def operation_symbols(of_scheme: Sequence[str], operation: str) -> list[str]:
    """Those of `scheme_symbols` that one of the three operations needs; nothing for others."""
    calls = [name for name in of_scheme[:-1] if name.endswith(f"_{operation}")]
    return [*calls, of_scheme[-1]] if calls else []
