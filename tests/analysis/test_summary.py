import json
import math
import subprocess
import sys
from dataclasses import replace

from pqlab_analysis.result import StageRun
from pqlab_analysis.summary import (
    FunctionTotal,
    StageTotal,
    function_totals,
    headline,
    stage_totals,
    to_json,
    warnings_for,
)


def test_the_headline_gives_the_traces_behind_a_pass(make_result):
    assert headline(make_result()) == "No leakage detected with 1,000 traces"
    assert headline(make_result([8])) == "Leakage detected"


def test_fewer_than_200_traces_add_a_warning(make_result):
    assert warnings_for(make_result(class_traces=(100, 100), warnings=["mine"])) == ["mine"]
    result = make_result(class_traces=(100, 99), warnings=["mine"])
    own, added = warnings_for(result)
    assert own == "mine" and "199 traces" in added
    assert result.warnings == ["mine"]


def test_json_is_strict_and_holds_the_strongest_100_leaks(make_result, make_leaks):
    result = make_result([0, -30, 2], leaks=make_leaks(130)[::-1])
    result = replace(result, verdict=replace(result.verdict, smallest_effect=math.inf))
    document = json.loads(json.dumps(to_json(result), allow_nan=False))
    expected = {"traces": 1000, "cycles": 3, "max_abs_t": 30, "peak_index": 1, "threshold": 7}
    assert {key: document[key] for key in expected} == expected
    assert document["leak"] is True
    assert document["smallest_effect"] is None
    assert (len(document["leaks"]), document["leak_count"]) == (100, 130)
    assert document["leaks"][1] == {
        "function": "gadget1",
        "file": "masked/and.S",
        "line": 11,
        "address": 2,
        "instruction": "eor r0, r1",
        "term": "result bus",
        "t": -999,
        "cycle": 1,
        "stage": "ntt",
        "samples": 3,
    }


def test_totals_by_stage_and_by_function(make_result, make_leaks):
    stages = [
        StageRun("b", 30, 35, 9.0, True),
        StageRun("a", 10, 30, 2.0, False),
        StageRun("b", 0, 10, 3.0, False),
    ]
    result = make_result(stages=stages, leaks=make_leaks(5))
    assert stage_totals(result) == [StageTotal("b", 2, 1, 15, 9), StageTotal("a", 1, 0, 20, 2)]
    assert function_totals(result) == [
        FunctionTotal("gadget0", 3, 9, ["result bus"], 1000),
        FunctionTotal("gadget1", 2, 6, ["result bus"], 999),
    ]


def test_heavy_libraries_load_only_where_needed():
    program = """
import sys
import pqlab_analysis.summary, pqlab_analysis.ttest, pqlab_analysis.study
assert not {"scipy", "matplotlib", "jinja2"} & set(sys.modules)
import pqlab_analysis.scan
assert "matplotlib" not in sys.modules
import pqlab_analysis.report
assert not {"scipy.stats", "matplotlib.pyplot"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
