"""The layers of the source tree. Each rule lists its breaches, and must list a planted one."""

import re

import pytest

from support.dependencies import C_SUFFIXES, cycles, imports, includes, read_tree

CAPTURE = "capture/pqlab_capture/"
CODEGEN = "scripts/codegen/"

# What each folder may import or include, besides itself.
PYTHON_USES = {
    "sim": (),
    "analysis": (),
    "capture": ("sim", "analysis"),
    "pqlab": ("sim", "analysis", "capture"),
    "scripts": ("sim", "analysis", "capture", "pqlab"),
    "tests": ("sim", "analysis", "capture", "pqlab", "scripts"),
}
C_USES = {
    "include": (),
    "kernels": ("include",),
    "schemes": ("include", "kernels"),
    "masked": ("include", "kernels", "schemes"),
    "app": ("include", "kernels", "schemes", "masked", "zephyr"),
    "zephyr": ("include", "kernels"),
    "samples": ("include", "zephyr"),
    "boards": (),
    "sim": (),
    "analysis": (),
    "scripts": ("include",),
    "tests": ("include", "kernels", "schemes", "masked", "app", "zephyr"),
}
# Lowest first. Each may import those before it.
CAPTURE_LAYERS = (
    *("__init__.py", "errors.py", "table.py", "bytefile.py", "draws.py", "sharing.py"),
    *("firmware", "device", "hardware", "targets", "schemes"),
    *("slots.py", "values.py", "oneshot.py", "described", "campaign", "checks"),
)
# They are part of schemes/, and lie at the top because users import them from there.
OF_SCHEMES = (f"{CAPTURE}reference_mldsa.py", f"{CAPTURE}reference_saber.py")
MOST_AT_THE_TOP = {CAPTURE: 12, CODEGEN: 5}
MAY_KNOW_ZEPHYR = ("app", "boards", "zephyr", "samples", "tests")
# The imitated bench is apart from support/ because users import it as `doubles`.
SHARED_BY_TESTS = ("tests/support/", "tests/doubles/")


def top(path):
    return path.partition("/")[0]


def placed(path):
    return path.replace(CAPTURE, f"{CAPTURE}schemes/") if path in OF_SCHEMES else path


def against(uses, pairs):
    return [f"{a} -> {b}" for a, b in pairs if top(b) not in (top(a), *uses[top(a)])]


def no_import_cycle(tree):
    return cycles((placed(a), placed(b)) for a, b in imports(tree))


def packages_import_one_way(tree):
    return against(PYTHON_USES, imports(tree))


def the_simulator_knows_no_scheme(tree):
    scheme = re.compile(r"saber|kyber|dilithium|ml.?kem|ml.?dsa|(?<![a-z])s?ntru", re.IGNORECASE)
    return [path for path in tree if top(path) == "sim" and scheme.search(tree[path])]


def capture_imports_downwards(tree):
    layers = {path: top(placed(path).removeprefix(CAPTURE)) for path in tree if CAPTURE in path}
    ranks = {p: CAPTURE_LAYERS.index(name) for p, name in layers.items() if name in CAPTURE_LAYERS}
    return [
        *(f"{path} has no layer" for path in layers if path not in ranks),
        *(f"{a} -> {b}" for a, b in imports(tree) if a in ranks and ranks[a] < ranks.get(b, 0)),
    ]


def few_modules_at_the_top(tree):
    found = []
    for folder, most in MOST_AT_THE_TOP.items():
        paths = [path for path in tree if re.fullmatch(rf"{folder}\w+\.py", path)]
        found += paths if len(paths) > most else []
    return found


def c_includes_one_way(tree):
    return against(C_USES, ((a, b) for a, b in includes(tree) if b in tree))


def the_library_knows_no_zephyr(tree):
    sign = re.compile(r'["<]zephyr/|__ZEPHYR__|\bCONFIG_[A-Z]')
    paths = [path for path in tree if path.endswith(C_SUFFIXES)]
    return [path for path in paths if top(path) not in MAY_KNOW_ZEPHYR and sign.search(tree[path])]


def only_support_is_shared_by_tests(tree):
    pairs = [(a, b) for a, b in imports(tree) if top(b) == "tests"]
    return [f"{a} -> {b}" for a, b in pairs if not b.startswith(SHARED_BY_TESTS)]


def crowd(folder):
    return {f"{folder}planted{number}.py": "" for number in range(MOST_AT_THE_TOP[folder])}


# For each rule, sets of new files that break it.
PLANTED = {
    no_import_cycle: {
        "modules": {
            "pqlab/planted.py": "import pqlab.other",
            "pqlab/other.py": "from pqlab import planted",
        },
        "in a function": {
            "pqlab/planted.py": "from pqlab.other import name",
            "pqlab/other.py": "def late():\n    from .planted import name",
        },
        "for type checkers": {
            "pqlab/planted.py": "from . import other",
            "pqlab/other.py": "if TYPE_CHECKING:\n    from pqlab.planted import Name",
        },
        "packages alone": {
            "pqlab/planted/a.py": "from pqlab.other import b",
            "pqlab/planted/b.py": "",
            "pqlab/other/a.py": "from ..planted import b",
            "pqlab/other/b.py": "",
        },
    },
    packages_import_one_way: {
        "analysis, sim": {"analysis/pqlab_analysis/planted.py": "import pqlab_sim"},
        "analysis, capture": {"analysis/pqlab_analysis/planted.py": "import pqlab_capture.device"},
        "sim, capture": {"sim/pqlab_sim/planted.py": "from pqlab_capture import schemes"},
        "capture, pqlab": {f"{CAPTURE}checks/planted.py": "from pqlab import tvla"},
    },
    the_simulator_knows_no_scheme: {
        "Python": {"sim/pqlab_sim/planted.py": 'START = "pqlab_ml_kem_768"'},
        "C++": {"sim/native/planted.h": "bool is_ntru;"},
    },
    capture_imports_downwards: {
        **{
            f"{low}, {high}": {f"{CAPTURE}{low}/planted.py": f"import pqlab_capture.{high}"}
            for low, high in (
                *(("firmware", "device"), ("device", "hardware"), ("hardware", "targets")),
                *(("targets", "schemes"), ("targets", "reference_saber"), ("targets", "values")),
                *(("schemes", "campaign"), ("campaign", "checks")),
            )
        },
        "no layer": {f"{CAPTURE}planted.py": ""},
    },
    few_modules_at_the_top: {"capture": crowd(CAPTURE), "codegen": crowd(CODEGEN)},
    c_includes_one_way: {
        "kernels, schemes": {"kernels/planted.c": '#include "schemes/x.h"', "schemes/x.h": ""},
        "schemes, masked": {"schemes/planted.S": '#include "../masked/x.h"', "masked/x.h": ""},
        "masked, app": {"masked/planted.h": "#  include <app/x.h>", "app/x.h": ""},
    },
    the_library_knows_no_zephyr: {
        "a header": {"masked/planted.c": "#include <zephyr/irq.h>"},
        "an option": {"include/pqlab/planted.h": "#ifdef CONFIG_FPU"},
    },
    only_support_is_shared_by_tests: {
        "a test": {"tests/sim/test_planted.py": "from test_layers import top"},
        "a conftest": {"tests/sim/test_planted.py": "from tests.conftest import settings"},
        "a neighbour": {"tests/sim/test_planted.py": "from . import x", "tests/sim/x.py": ""},
    },
}


@pytest.fixture(scope="module")
def tree():
    return read_tree()


@pytest.mark.parametrize("rule", PLANTED)
def test_the_tree_keeps_the_rule(tree, rule):
    assert rule(tree) == []


@pytest.mark.parametrize(("rule", "case"), [(r, case) for r in PLANTED for case in PLANTED[r]])
def test_control_a_planted_breach_is_found(tree, rule, case):
    assert any("planted" in breach for breach in rule(tree | PLANTED[rule][case]))
