"""Fault campaigns on a copy of the library that holds only ML-DSA, and so builds quickly."""

import re
from functools import cache
from pathlib import Path

from pqlab_capture.campaign.progress import ignore
from pqlab_capture.checks.faults.campaign import Campaign, Code
from pqlab_capture.checks.faults.goals import GOALS
from pqlab_capture.checks.faults.selection import Restriction
from pqlab_capture.checks.faults.subject import Model, checked_length
from pqlab_capture.firmware.calls import build_calls
from pqlab_capture.firmware.cpus import firmware_cpu
from pqlab_sim import Image
from support.paths import ROOT
from support.source_copies import copy_sources

_TO_VERIFY = r"kernels/.*(23|keccak|sha3|wipe)|kernels/ct|schemes/(sig\.|sig_[dmt]|seed|mldsa/)"
_TO_SIGN = _TO_VERIFY + r"|masked/(?!mlkem|saber|hash|kem)"
_MAX_CYCLES = 10**9


def copy_mldsa(root, masked):
    def unused(folder, names):
        paths = (Path(folder, name).relative_to(ROOT) for name in names)
        return [
            path.name
            for path in paths
            if path.suffix in (".c", ".S")
            and not re.match(_TO_SIGN if masked else _TO_VERIFY, path.as_posix())
        ]

    copy_sources(root, ignore=unused)
    return root


@cache
def goal_of(name):
    [goal] = GOALS[name].values()
    return goal(0)


def build(name, root, profile="speed", cpu="cortex-m4", compiler="gcc", optimisation="-O2"):
    goal = goal_of(name)
    symbols = {each for case in goal.cases for each in (case.function, *case.arguments)}
    symbols = sorted(each for each in symbols if isinstance(each, str))
    elf = build_calls(symbols, profile, cpu, compiler, root, optimisation=optimisation)
    return Code(name, "", Image(elf, firmware_cpu(cpu).core.name), goal, {})


def sweep(code, executions, cases=None, **limits):
    longest = max(checked_length(code.image, case, _MAX_CYCLES) for case in code.goal.cases)
    model = Model("skip", 0, code.goal.patience * longest, _MAX_CYCLES)
    chosen = [case for case in code.goal.cases if cases is None or case.name in cases]
    campaign = Campaign(code, chosen, model, Restriction(**limits))
    return campaign.run(executions, None, 1, None, ignore)
