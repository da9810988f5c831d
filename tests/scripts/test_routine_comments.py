"""Every generated routine opens with its signature, registers and bounds, and names its steps."""

import re
import shutil
import subprocess
from collections import defaultdict

import pytest

from codegen.common import asm as thumb
from codegen.common.listing import REST, Contract
from codegen.neon import asm as aarch64
from support.paths import ROOT

# AES's S-box is the longest step that has no parts: 112 gates, and their spills.
LONGEST_STEP = 128
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
ROUTINE = re.compile(
    r"(?:^/\* ((?:(?!\*/).)*)\*/\n)?    \.section \.text\.(\w+),(.*?)\.size \2,",
    re.DOTALL | re.MULTILINE,
)
FILES = {
    path.relative_to(ROOT).as_posix(): text
    for top in ("kernels", "masked")
    for path in sorted((ROOT / top).rglob("*.S"))
    if (text := path.read_text()).startswith("/* Generated")
}


def faults(text):
    routines = ROUTINE.findall(text)
    assert len(routines) == text.count("%function") > 0
    found = []
    for opening, name, body in routines:
        wanted = {
            "signature": rf"\A(\w+ {name}\([^)]+\);|{name} has no C signature)",
            "entry": r"^ \* On entry: \S",
            "registers": r"^ \* Registers:\n \*   \S",
            "bounds": r"^ \* Bounds:\n \*   \S",
        }
        found += [
            (name, part) for part, form in wanted.items() if not re.search(form, opening, re.M)
        ]
        steps = [len(re.findall(r"^    [a-z]", step, re.M)) for step in COMMENT.split(body)]
        if len(steps) == 1 or max(steps) > LONGEST_STEP:
            found.append((name, "steps"))
    return found


def test_each_back_end_has_generated_routines():
    folders = {name.rpartition("/")[0] for name in FILES}
    assert folders == {"kernels/cortex_m3", "kernels/cortex_m4", "kernels/neon", "masked/gadgets"}


@pytest.mark.parametrize("name", FILES)
def test_routines_are_described(name):
    assert faults(FILES[name]) == []


@pytest.mark.parametrize(
    ("removed", "part"),
    [
        (r"void pqlab_sha512_compress_m4\(.*", "signature"),
        (r"On entry: .*", "entry"),
        (r"(?<=Registers:\n)( \*   .*\n)+", "registers"),
        (r"(?<=Bounds:\n)( \*   .*\n)+", "bounds"),
        (r"/\* (Round|The new a) .*\*/", "steps"),
    ],
)
def test_a_missing_part_is_found(removed, part):
    text = re.sub(removed, "", FILES["kernels/cortex_m4/sha512.S"])
    assert faults(text) == [("pqlab_sha512_compress_m4", part)]


def compile_signatures(backend, source, signatures):
    """A compiler refuses a name that `source` lacks, and a second declaration of another type."""
    compiler = "aarch64-linux-gnu-gcc" if backend == "NEON" else "arm-none-eabi-gcc"
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    lines = [f'#include "{source}"']
    for name, signature in signatures.items():
        lines += [f"__typeof__({name}) {name};", signature]
    flags = [] if backend == "NEON" else ["-mcpu=cortex-m4", "-mfloat-abi=hard"]
    flags += [f"-DPQLAB_BACKEND_{backend}", "-I.", "-Iinclude", "-fsyntax-only", "-xc", "-"]
    text = "\n".join(lines) + "\n"
    return subprocess.run([compiler, *flags], input=text, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize("backend", ["CORTEX_M4", "NEON"])
def test_signatures_agree_with_the_compiler(backend):
    """The headers declare the Cortex-M3's kernels in the Cortex-M4's build too."""
    sources = defaultdict(dict)
    for path, text in FILES.items():
        for opening, name, _ in ROUTINE.findall(text):
            if "no C signature" not in opening and ("neon" in path) == (backend == "NEON"):
                flat = opening.replace("\n *", "")
                source = re.search(r"Declared in (\S+\.[ch])\.", flat)[1]
                sources[source][name] = flat[: flat.index(";") + 1]
    assert sources
    for source, signatures in sources.items():
        result = compile_signatures(backend, source, signatures)
        assert result.returncode == 0, result.stderr


def test_the_compiler_refuses_a_wrong_signature():
    wrong = {"pqlab_q3329_forward_m4": "void pqlab_q3329_forward_m4(int32_t a[256]);"}
    assert "conflicting types" in compile_signatures("CORTEX_M4", "kernels/q3329.h", wrong).stderr


def write(name="pqlab_q3329_dot_m4", bounds=("any",), roles=(("r4", "a word"),), comment="Add."):
    asm = thumb.Assembly()
    with asm.function(name, Contract("Adds.", bounds), dict(roles)):
        asm("push", "{r4-r11, lr}")
        if comment:
            asm.comment(comment)
        asm("add", "r4", "r0", "r1")
        asm("pop", "{r4-r11, pc}")
    return asm.text()


def test_the_opening_lists_the_arguments_and_only_the_registers_in_use():
    text = write(roles={"r4-r7": "a word", "s0": "idle", REST: "others"})
    assert "r0 = sum, r1 = a, r2 = b, r3 = weight, [sp, #0] = rank." in text
    assert re.findall(r"^ \*   (\S+(?:, \S+)*)  ", text, re.M) == ["r0, r1", "r4"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"name": "pqlab_unheard_of_m4"}, "declares pqlab_unheard_of_m4"),
        ({"bounds": []}, "has no bounds"),
        ({"roles": {"r5": "another word"}}, "gives no role to r4"),
        ({"comment": ""}, "has no comment on its steps"),
    ],
)
def test_a_routine_that_is_not_described_is_refused(change, message):
    with pytest.raises((LookupError, ValueError), match=message):
        write(**change)


def test_a_neon_register_needs_a_role_under_any_of_its_names():
    asm, contract = aarch64.Assembly(), Contract("Wipes.", ["any"])
    with (
        pytest.raises(ValueError, match=r"gives no role to v1-v3, v7, x5$"),
        asm.function("pqlab_wipe_neon", contract, {"v0": "zeros"}),
    ):
        asm.comment("Store.")
        asm("mov w5, #0x12", "ldr q7, [x0]", "st1 {v0.4s-v3.4s}, [x0]")
