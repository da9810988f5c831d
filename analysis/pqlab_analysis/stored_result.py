"""Reads a campaign's result back from the files that its report left."""

import csv
import json
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pqlab_analysis.result import Divergence, Envelope, Leak, Place, Result, StageRun, Verdict
from pqlab_analysis.summary import warnings_for


def read_result(directory: Path) -> Result:
    """The result in result.json and leaks.csv. Only the plots hold its envelope, which is empty.

    Raises OSError, ValueError, KeyError or TypeError if a file is missing or damaged.
    """
    stored = json.loads((directory / "result.json").read_bytes())
    first, second = stored["class_traces"]
    result = Result(
        experiment=stored["experiment"],
        variant=stored["variant"],
        description="",
        simulated=stored["simulated"],
        model=stored["model"],
        leak=bool(stored["leak"]),
        verdict=_verdict(stored),
        class_names=(stored["class_names"][0], stored["class_names"][1]),
        class_traces=(first, second),
        cycles=stored["cycles"],
        cycles_covered=stored["cycles_covered"],
        peak_cycle=stored["peak_cycle"],
        envelope=Envelope(0, 1, np.empty(0), np.empty(0)),
        history=[(point["traces"], point["max_abs_t"]) for point in stored["history"]],
        stages=[StageRun(**run) for run in stored["stages"]],
        leaks=_leaks(directory, stored),
        divergences=[
            Divergence(_place(row), row["kind"], row["t"], row["leak"])
            for row in stored["divergences"]
        ],
        classic_recurred=stored["classic_recurred"],
        setup=stored["setup"],
        command=stored["command"],
    )
    # The file has one list: the defects, the other warnings, and what follows from the figures.
    derived = warnings_for(result)
    own = [warning for warning in stored["warnings"] if warning not in derived]
    defects = 1 if stored["leak"] is None else 0
    return replace(result, defects=own[:defects], warnings=own[defects:])


def _verdict(stored: Mapping[str, Any]) -> Verdict:
    def number(key: str) -> float:
        return math.inf if stored[key] is None else float(stored[key])

    return Verdict(
        leak=stored["leaking_samples"] > 0,
        max_abs_t=number("max_abs_t"),
        peak_index=stored["peak_index"],
        threshold=number("threshold"),
        alpha=stored["alpha"],
        tests=stored["tests"],
        leaking_samples=stored["leaking_samples"],
        classic_hits=stored["classic_hits"],
        smallest_effect=number("smallest_effect"),
    )


def _place(row: Mapping[str, Any]) -> Place:
    address = int(str(row["address"]), 0)
    return Place(row["function"], row["file"], int(row["line"]), address, row["instruction"])


def _leaks(directory: Path, stored: Mapping[str, Any]) -> list[Leak]:
    """The JSON has the strongest in full precision, and the table has them all."""
    with (directory / "leaks.csv").open(encoding="utf-8", newline="") as file:
        table = list(csv.DictReader(file))
    if len(table) != stored["leak_count"]:
        raise ValueError(f"leaks.csv has {len(table)} rows, not {stored['leak_count']}")
    leaks = [_leak(row, math.inf) for row in stored["leaks"]]
    # Rounding must not lift one of the rest above its equal in the JSON.
    return leaks + [_leak(row, abs(leaks[-1].t)) for row in table[len(leaks) :]]


def _leak(row: Mapping[str, Any], most: float) -> Leak:
    t = max(-most, min(float(row["t"]), most))
    return Leak(_place(row), row["term"], t, int(row["cycle"]), row["stage"], int(row["samples"]))
