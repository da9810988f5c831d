"""The lists of families and parameter sets in the C sources, from `families` in pqlab.json."""

from collections.abc import Iterable, Iterator
from typing import Any

from pqlab_capture.firmware.c_library import DESCRIPTION, symbol

_Entry = dict[str, Any]


def _families(kind: str) -> list[_Entry]:
    return [family for family in DESCRIPTION["families"] if family["kind"] == kind]


def _identifier(entry: _Entry) -> str:
    return symbol(entry["name"]).lower()


def _unless_left_out(part: str, lines: Iterable[str]) -> list[str]:
    return [f"#ifndef PQLAB_WITHOUT_{symbol(part)}", *lines, "#endif"]


def _in_family(family: _Entry, lines: Iterable[str]) -> list[str]:
    inside = list(lines)
    return _unless_left_out(f"{family['name']}-family", inside) if inside else []


def _declarations(kind: str) -> str:
    sets = (each for family in _families(kind) for each in family["sets"])
    return "\n".join(f"extern const struct pqlab_{kind} pqlab_{_identifier(s)};" for s in sets)


def _public_header() -> Iterator[str]:
    yield f"""\
/* The parameter sets. pqlab/kem.h and pqlab/sig.h include this. */
#ifndef PQLAB_SETS_H
#define PQLAB_SETS_H

#ifdef __cplusplus
extern "C" {{
#endif

/* Key encapsulation. Pass the address of one as `kem`. */
{_declarations("kem")}

/* Signatures. Pass the address of one as `sig`. */
{_declarations("sig")}

#ifdef __cplusplus
}}
#endif

#endif"""


def _table(kind: str) -> Iterator[str]:
    yield f"/* The rows of the table in schemes/{kind}.c. */"
    for family in _families(kind):
        rows = (_unless_left_out(s["name"], [f"&pqlab_{_identifier(s)},"]) for s in family["sets"])
        yield from _in_family(family, (line for row in rows for line in row))


def _masked_kems() -> Iterator[str]:
    yield "/* FAMILY(sets) for each family of masked KEMs. The includer defines that macro. */"
    for family in _families("kem"):
        if family.get("masked"):
            yield from _in_family(family, [f"FAMILY(pqlab_masked_{_identifier(family)}_sets)"])


def _own_groups(family: _Entry) -> Iterator[str]:
    if family.get("own_operations"):
        yield f"GROUP({_identifier(family)}_operations)"
    for each in family["sets"]:
        if each.get("own_operations"):
            yield from _unless_left_out(each["name"], [f"GROUP({_identifier(each)}_operations)"])


def _groups() -> Iterator[str]:
    yield "/* GROUP(operations) for each family or set with operations of its own. */"
    for family in DESCRIPTION["families"]:
        yield from _in_family(family, _own_groups(family))


def _answers() -> Iterator[str]:
    yield "/* The rows of the table in known_answers.c. */"
    for family in DESCRIPTION["families"]:
        for each in family["sets"]:
            for operation, crc in each.get("selftest", {}).items():
                yield f'{{"{each["name"]}", "{operation}", 0x{crc}}},'


def _key_checks() -> Iterator[str]:
    yield "/* For each KEM, what the check of a secret key looks at, in the shell's words. */"
    for family in _families("kem"):
        for each in family["sets"]:
            yield f'{{"{each["name"]}", "{family.get("key_check", "format")}"}},'


def outputs() -> dict[str, str]:
    files = {
        "include/pqlab/sets.h": _public_header(),
        "schemes/kem_sets.inc": _table("kem"),
        "schemes/sig_sets.inc": _table("sig"),
        "masked/kem_families.inc": _masked_kems(),
        "app/src/own_groups.inc": _groups(),
        "app/zephyr/known_answers.inc": _answers(),
        "app/zephyr/key_checks.inc": _key_checks(),
    }
    return {path: "".join(f"{line}\n" for line in lines) for path, lines in files.items()}
