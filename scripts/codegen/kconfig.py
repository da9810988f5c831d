"""Zephyr's options for the parameter sets, back ends and profiles. Kconfig cannot read JSON."""

import textwrap
from collections.abc import Iterator, Sequence

from pqlab_capture.firmware.c_library import DESCRIPTION, symbol


def _config(name: str, lines: Sequence[str], help_text: str = "") -> str:
    if help_text:
        lines = [*lines, "help", *(f"  {line}" for line in textwrap.wrap(help_text, 70))]
    return "\n\t".join([f"config PQLAB_{symbol(name)}", *lines])


def _entries() -> Iterator[str]:
    yield _config("all-sets", ["bool"], "An application selects this to have every set by default.")
    yield 'menu "Schemes"'
    for family in DESCRIPTION["families"]:
        default = "default y" if family["in_zephyr_by_default"] else "default PQLAB_ALL_SETS"
        for each in family["sets"]:
            yield _config(each["name"], [f'bool "{each["title"]}"', default])
        members = " || \\\n\t\t".join(f"PQLAB_{symbol(each['name'])}" for each in family["sets"])
        yield _config(f"{family['name']}-family", [f"def_bool {members}"])
    yield "endmenu"

    yield 'choice PQLAB_BACKEND\n\tprompt "Kernels"'
    for backend in DESCRIPTION["backends"]:
        if "kconfig" in backend:
            lines = [f'bool "{backend["title"]}"', *backend["kconfig"]]
            yield _config(f"backend-{backend['name']}", lines, backend["help"])
    yield "endchoice"

    yield 'choice PQLAB_PROFILE\n\tprompt "Profile"'
    optimised = (
        f"The library is compiled with {DESCRIPTION['optimisation']}, "
        "whatever the rest of the image is optimised for."
    )
    for profile in DESCRIPTION["profiles"]:
        name = profile["name"]
        lines = [f'bool "{name.title()}"']
        yield _config(f"profile-{name}", lines, f"{profile['help']} {optimised}")
    yield "endchoice"


def outputs() -> dict[str, str]:
    return {"zephyr/Kconfig.choices": "".join(f"\n{entry}\n" for entry in _entries())}
