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


def _sizes() -> str:
    sets = (each for family in DESCRIPTION["families"] for each in family["sets"])
    return "\n\n".join(
        "\n".join(
            f"#define PQLAB_{symbol(each['name'])}_{symbol(what)}_BYTES {size}"
            for what, size in each["bytes"].items()
        )
        for each in sets
    )


def _public_header() -> Iterator[str]:
    yield f"""\
/* SPDX-License-Identifier: Apache-2.0 */
/* The parameter sets. pqlab/kem.h and pqlab/sig.h include this. */
#ifndef PQLAB_SETS_H
#define PQLAB_SETS_H

#include <pqlab/build.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* Key encapsulation. Pass the address of one as `kem`. */
{_declarations("kem")}

/* Signatures. Pass the address of one as `sig`. */
{_declarations("sig")}

/* Each set's sizes, for arrays. A set without a seed, or without masked code, lacks that size. */
{_sizes()}

#ifdef __cplusplus
}}
#endif

#endif"""


def _table(kind: str) -> Iterator[str]:
    yield f"/* The rows of the table in schemes/{kind}_list.c. */"
    for family in _families(kind):
        rows = (_unless_left_out(s["name"], [f"&pqlab_{_identifier(s)},"]) for s in family["sets"])
        yield from _in_family(family, (line for row in rows for line in row))


def _codes(family: _Entry) -> list[_Entry]:
    """What has operations of its own: the family, or each of its sets."""
    return list(family["sets"]) if family.get("code_for_each_set") else [family]


def _presence(family: _Entry, code: _Entry) -> Iterator[str]:
    name = _identifier(code)
    parts = [f"{family['name']}-family", *([] if code is family else [code["name"]])]
    yield "#if " + " || ".join(f"defined(PQLAB_WITHOUT_{symbol(part)})" for part in parts)
    yield f"#define PQLAB_HAS_{name}(X, ...)\n#else"
    yield f"#define PQLAB_HAS_{name}(X, ...) X({name}, __VA_ARGS__)\n#endif"
    if family.get("masked"):
        yield f"#define PQLAB_LINK_MASKED_{name} PQLAB_HAS_{name}(PQLAB_LINK_MASKED, )"
    elif family["kind"] == "kem":
        yield f"#define PQLAB_LINK_MASKED_{name}"


def _family_list(kind: str, families: Iterable[_Entry]) -> str:
    names = (_identifier(code) for family in families for code in _codes(family))
    rows = (f"PQLAB_HAS_{name}(X, __VA_ARGS__)" for name in names)
    return " \\\n    ".join([f"#define PQLAB_{symbol(kind)}_FAMILIES(X, ...)", *rows])


def _family_header() -> Iterator[str]:
    yield """\
/* The families of this build, for schemes/dispatch.h. */
#ifndef PQLAB_SCHEMES_FAMILIES_H
#define PQLAB_SCHEMES_FAMILIES_H

/* clang-format off */

/* A reference that nothing uses. It takes a family's masked code from the archive with its sets. */
#ifdef PQLAB_CHOSE_MASKED
#define PQLAB_LINK_MASKED(name, ...) \\
    extern const char pqlab_masked_##name##_is_linked; \\
    const char *const pqlab_##name##_links_masked = &pqlab_masked_##name##_is_linked;
#else
#define PQLAB_LINK_MASKED(name, ...)
#endif"""
    yield "\n/* A family that is left out defines no set, which would then have no operations. */"
    for family in DESCRIPTION["families"]:
        yield f"#ifdef PQLAB_WITHOUT_{symbol(family['name'])}_FAMILY"
        for each in family["sets"]:
            macro = f"PQLAB_WITHOUT_{symbol(each['name'])}"
            yield from _unless_left_out(each["name"], [f"#define {macro} 1"])
        yield "#endif"
    for kind in ("kem", "sig"):
        codes = [(family, code) for family in _families(kind) for code in _codes(family)]
        yield "\nenum {"
        for number, (_, code) in enumerate(codes, 1):
            yield f"    PQLAB_FAMILY_{_identifier(code)} = {number},"
        yield f"    PQLAB_END_OF_{kind}\n}};"
        for family, code in codes:
            yield from ("", *_presence(family, code))
        yield from ("", _family_list(kind, _families(kind)))
    yield "\nenum { PQLAB_END_OF_masked_kem = PQLAB_END_OF_kem };"
    yield _family_list("masked-kem", (each for each in _families("kem") if each.get("masked")))
    yield "\n/* clang-format on */\n\n#endif"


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


def outputs() -> dict[str, str]:
    files = {
        "include/pqlab/sets.h": _public_header(),
        "schemes/kem_sets.inc": _table("kem"),
        "schemes/sig_sets.inc": _table("sig"),
        "schemes/families.h": _family_header(),
        "app/src/own_groups.inc": _groups(),
        "app/zephyr/known_answers.inc": _answers(),
    }
    return {path: "".join(f"{line}\n" for line in lines) for path, lines in files.items()}
