"""The selftest's table, recomputed on the bare-metal firmware. It needs no workspace."""

import json
import re

from pqlab_capture.targets import connect
from support.library.selftest_answers import computed_answers
from support.paths import ROOT


def test_every_operation_has_its_answer():
    table = "".join(path.read_text() for path in (ROOT / "app" / "zephyr").glob("known_answers.*"))
    listed = {}
    for scheme, operation, crc in re.findall(r'\{"(.*?)", "(.*?)", 0x(\w+)\}', table):
        listed.setdefault(scheme, {})[operation] = crc
    computed = computed_answers(connect())
    new = [f'{s}: "selftest": {json.dumps(a)}' for s, a in computed.items() if s not in listed]
    assert not new, "add these to their sets in pqlab.json:\n" + "\n".join(new)
    assert listed == computed
