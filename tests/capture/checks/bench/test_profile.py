import pytest

from pqlab.cli import run
from pqlab_sim import Image, Machine, compile_firmware
from pqlab_sim.call_tree import CallTree
from pqlab_sim.stepping import Stepper

ROUTINES = """
    .syntax unified
    .thumb
    .macro routine name
    .balign 4
    .type \\name, %function
\\name:
    .endm

    routine outside
    bl root
    b .
    routine root
    push {r4, lr}
    bl leaf
    bl jumper
    movs r0, #3
    bl recursive
    pop {r4, pc}
    routine jumper
    nop
    b leaf
    routine leaf
    nop
    nop
    bx lr
    routine recursive
    push {r4, lr}
    subs r0, #1
    beq 1f
    bl again
1:  pop {r4, pc}
    routine again
    b recursive
    routine end
    nop
"""


def test_calls_tail_calls_and_recursion(tmp_path):
    source = tmp_path / "routines.S"
    source.write_text(ROUTINES)
    image = Image(compile_firmware([source], tmp_path / "routines.elf"))
    machine = Machine(image, boot=False)
    flat = machine.profile("root")
    machine.enter("outside")
    stepper, tree = Stepper(machine), CallTree()
    stepper.leave()
    total = tree.follow(stepper, image.function("outside"))
    calls, own, inclusive = (
        {function.name: count for function, count in counter.items()}
        for counter in (tree.calls, tree.own, tree.inclusive)
    )
    assert calls == {"root": 1, "leaf": 2, "jumper": 1, "recursive": 3, "again": 2}
    assert own == flat
    assert inclusive["root"] == total == sum(own.values())
    assert inclusive["jumper"] == own["jumper"] + own["leaf"] // 2
    assert inclusive["recursive"] == own["recursive"] + own["again"]


@pytest.mark.parametrize(
    ("scheme", "operation", "options"),
    [("lightsaber", "keygen", []), ("keccak", "f1600", ["--masked", "--profile", "stack"])],
)
@pytest.mark.slow
def test_the_functions_add_up_to_the_benchmark(as_json, scheme, operation, options):
    options = [*options, "--runs", "2", "--seed", "7"]
    profile = as_json("profile", scheme, operation, *options)
    (row,) = (row for row in as_json("bench", scheme, *options) if row["op"] == operation)
    functions = profile["functions"]
    assert sum(f["self_cycles"] for f in functions) == profile["cycles"] == row["cycles"]
    assert max(f["inclusive_cycles"] for f in functions) == row["cycles"]
    assert sum(f["share"] for f in functions) == pytest.approx(1, abs=1e-3)
    assert "keccak_f1600" in functions[0]["function"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sabre", "decaps"], "choose from"),
        (["saber", "sign"], "decaps"),
        (["saber", "decaps", "--target", "chipwhisperer"], "needs the simulator"),
    ],
)
def test_bad_arguments(capsys, arguments, message):
    assert run(["profile", *arguments]) == 2
    assert message in capsys.readouterr().err
