"""The names, commands and options that the user docs of the release 21489e1 show still work.

Other tests hold what they do in depth. Nothing may leave these lists.
"""

import inspect
import os
import pkgutil
import subprocess
import sys
import typing

import numpy as np
import pytest
import typer

import pqlab
from pqlab.cli import app
from pqlab_sim import Image, Machine
from support.paths import ROOT
from support.sim.snippets import assemble

FIRMWARE = "--target --image --cpu --profile"
BOARD = f"{FIRMWARE} --serial-number --json"
KEY_FILES = f"--masked --hex --force --seed {BOARD}"
MESSAGE = "--sig --msg --msg-hex --mu --context --context-hex --internal"
FUNCTION = "--elf --call --secret --shared --random --arg --max-cycles"
SCOPE = "--samples-per-cycle --gain --clock --serial-number"
TRACE_FILE = "--groups --group-by --dataset --decimal --json"
COMMANDS = {
    "demo": "--out --study --traces --seed --jobs --json",
    "list": BOARD,
    "kat": f"--masked --seed {BOARD}",
    "bench": f"--masked --kernels --runs --csv --markdown --page --seed {BOARD}",
    "profile": f"--masked --runs --seed --json {FIRMWARE}",
    "tvla": "--traces --out --unmasked --masks --identical --stage --window --fixed --model "
    "--noise --alpha --threshold --store --restart --scouts --yes --seed --jobs --scheduler "
    f"--json {FIRMWARE} {FUNCTION} {SCOPE}",
    "analyze": "--out --order --chi-square --bivariate --samples --align --max-shift --stage "
    f"--note --alpha --threshold --jobs --scheduler {TRACE_FILE}",
    "export": f"--force {TRACE_FILE}",
    "timing": "--profile --optimisation -O --image --public --decision --runs --cpu --seed "
    f"--jobs --json {FUNCTION}",
    "matrix": "--out --image --stack-image --short --only --list --restart --seed --jobs "
    "--scheduler --json",
    "check": f"--target --image --traces --seed --json {SCOPE}",
    "sim": "--call --arg --pty --max-cycles --cpu --seed --json",
    "shell": "--target --image --serial-number --timeout --seed",
    "keygen": f"--pk --sk {KEY_FILES}",
    "encaps": f"--pk --ct --ss {KEY_FILES}",
    "decaps": f"--sk --ct --ss {KEY_FILES}",
    "sign": f"--sk --deterministic {MESSAGE} {KEY_FILES}",
    "verify": f"--pk {MESSAGE} {BOARD}",
}
# Values that the command line itself checks.
LINES = (
    "demo --study paper",
    "tvla saber.keygen --fixed extreme --masks off --model pairing --profile stack",
    "tvla gadget.and --model power --noise 1 --traces 20000 --store --out and",
    "timing ml-kem-768 ml-dsa-65.sign -Os --profile stack",
    "bench --cpu cortex-m3 saber --profile stack",
    "bench --cpu neon --kernels",
    "analyze project.cwp --group-by textin --order 3 --chi-square --align 200:700 --out report",
    "analyze power --bivariate :",
    "sim code.elf --call f --arg buffer --arg 32 --json",
)

KEYS = "target masked seed report"
CONNECTION = "image seed serial_number clock_hz samples_per_cycle profile cpu"
# How each is called: the arguments that go by position, in order, and then the keywords.
CALLS = {
    "pqlab:tvla": (
        "experiment",
        "traces out unmasked masks identical stage window fixed model noise alpha threshold image "
        "profile elf call secret shared random arguments seed jobs store restart max_cycles scouts "
        "target samples_per_cycle gain clock serial_number yes scheduler",
    ),
    "pqlab:analyze": (
        "traces groups",
        "out group_by dataset decimal order chi_square bivariate samples align max_shift stages "
        "alpha threshold notes jobs scheduler",
    ),
    "pqlab:timing": ("schemes", "profile levels cpu"),
    "pqlab:open_traces": ("path", "dataset decimal"),
    "pqlab:export": ("traces to", "groups force"),
    "pqlab:keygen": ("scheme", KEYS),
    "pqlab:encaps": ("scheme pk", KEYS),
    "pqlab:decaps": ("scheme sk ct", KEYS),
    "pqlab:sign": ("scheme sk message", f"context mu internal deterministic {KEYS}"),
    "pqlab:verify": ("scheme pk signature message", "context mu internal target report"),
    "pqlab:connect": ("target", CONNECTION),
    "pqlab:TTest": ("order", "jobs"),
    "pqlab:TTest.update": ("self traces groups", ""),
    "pqlab:TTest.merge": ("self other", ""),
    "pqlab:TTest.t": ("self order", ""),
    "pqlab_capture.targets:connect": ("target", CONNECTION),
    "pqlab_capture.targets:open_link": ("target", CONNECTION),
    "pqlab_capture.device:Device.run": ("self operation inputs", "message trng_coins log_stages"),
    "pqlab_capture.device:Message": ("", "context"),
    "pqlab_capture.firmware:build_firmware": ("", "external_clock_hz"),
    "pqlab_capture.hardware.programming:program": ("hex_file elf_file", ""),
    "pqlab_capture.values:run_on_values": ("device operation inputs", ""),
    "pqlab_sim:compile_firmware": ("sources output", ""),
    "pqlab_sim:Machine": ("image", "boot slow_sram"),
    "doubles:Bench": ("model", "faults log"),
    "doubles:Faults": ("", "missed_trigger hang"),
}
NAMES = {
    "pqlab": "ClusterError FaultError ImageError InconclusiveError InputError TargetError TraceSet",
    "pqlab_capture.hardware.scope": "ConnectionLost",
    "pqlab_capture.reference_mldsa": "MlDsa",
    "pqlab_capture.reference_saber": "Saber",
    "pqlab_sim.lockstep": "Lockstep",
    "pqlab_sim.taint": "Tracker",
    "pqlab_sim.tally": "Kind",
}
PATHS = (
    *("scripts/pqlab", "scripts/test", "scripts/lint", "scripts/check-install", "scripts/fuzz"),
    *("scripts/generate.py", "scripts/benchmark_simulator.py", "scripts/benchmark_analysis.py"),
    *("scripts/model_neon.py", ".ci/run", "tests/zephyr", "tests/hardware", "tests/commands"),
)


def resolve(name):
    if name.startswith("doubles"):
        import doubles  # noqa: F401  (skips the test without the chipwhisperer package)
    return pkgutil.resolve_name(name)


def keywords_of(function):
    """Those of its signature, and those that its `**options: Unpack[...]` declare."""
    names = set()
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind == parameter.VAR_KEYWORD:
            (options,) = typing.get_args(typing.get_type_hints(function)[name])
            names |= options.__annotations__.keys()
        elif parameter.kind != parameter.POSITIONAL_ONLY:
            names.add(name)
    return names


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_its_options(command):
    parameters = typer.main.get_command(app).commands[command].params
    taken = {name for p in parameters for name in (*p.opts, *p.secondary_opts)}
    assert set(COMMANDS[command].split()) - taken == set()


@pytest.mark.parametrize("line", LINES)
def test_a_command_line_is_parsed_to_its_end(line):
    name, *words = line.split()
    assert typer.main.get_command(app).commands[name].make_context(name, words).args == []


@pytest.mark.parametrize("name", CALLS)
def test_a_function_takes_its_arguments(name):
    function, (positional, keywords) = resolve(name), map(str.split, CALLS[name])
    bound = inspect.signature(function).bind_partial(*positional)
    assert list(bound.arguments) == positional
    assert set(keywords) - keywords_of(function) == set()


@pytest.mark.parametrize("module", NAMES)
def test_a_module_has_its_classes(module):
    for name in NAMES[module].split():
        assert inspect.isclass(resolve(f"{module}:{name}"))


@pytest.mark.parametrize("path", PATHS)
def test_a_script_or_a_folder_of_tests_is_in_its_place(path):
    assert (ROOT / path).exists()


def test_the_example_of_an_analysis(tmp_path):
    random = np.random.default_rng(1)
    samples, inputs = random.normal(size=(2000, 400)), random.integers(0, 256, (2000, 16))
    samples[:, 7] += inputs[:, 0] > 127
    np.savez(tmp_path / "capture.npz", traces=samples, INPUT=inputs)
    traces = pqlab.open_traces(tmp_path / "capture.npz")
    assert (traces.shape, traces.dtype, len(traces)) == ((2000, 400), np.float64, 2000)
    assert traces.format and traces.groups is None
    assert np.array_equal(traces[10:20, 5:9], np.asarray(traces)[10:20, 5:9])
    assert np.array_equal(np.concatenate([array for _, array in traces.batches()]), samples)
    groups = traces.fields["INPUT"][:, 0] > 127
    result = pqlab.analyze(traces, groups, order=2, bivariate=[(100, 200), 350])
    assert result.leak and result.verdict.max_abs_t > 10
    assert len({test.name: test.peak for test in result.further}) == 2


def test_the_example_of_a_campaign(tmp_path):
    result = pqlab.tvla("keccak.sha3-512", traces=1000, masks=False, out=tmp_path / "keccak")
    assert result.leak and result.verdict.max_abs_t > 10
    assert result.leaks[0].place.function.startswith("pqlab_")


def test_the_example_of_the_protocol():
    device = pqlab.connect().device
    result = device.run(device.find("saber", "keygen"), {}, trng_coins=True, log_stages=True)
    assert len(result.outputs["pk"]) == 992
    assert result.cycles and device.stack_bytes() and device.stage_log()


def test_the_example_of_the_simulator():
    machine = Machine(Image(assemble("ldr r1, [r0]")), boot=False)
    machine.write("in", bytes(8))
    assert machine.profile("f", "in") == {"f": machine.call("f", "in").cycles}


def test_the_example_of_a_scope(tmp_path):
    from doubles import Bench, Faults

    bench = Bench("pro", faults=Faults(hang={5}), log=tmp_path / "captures.jsonl")
    with bench, pqlab.connect("chipwhisperer") as target:
        target.require_scope().relock()
        target.reset()
        device, scope = target.device, target.require_scope()
        operation = device.find("keccak", "f1600")
        scope.set_window(0, scope.max_samples)
        device.load(operation, {"input": bytes(200)})
        device.prepare(operation)
        scope.arm()
        device.start()
        trace = scope.capture(1.0)
        device.finish()
        assert len(trace) == scope.max_samples > scope.trigger_samples() > 0
        assert not scope.failure and not scope.clipped(trace)
        assert scope.clock_hz == pytest.approx(7_372_800, rel=0.01)


def test_the_imitated_bench_runs_from_the_command_line():
    resolve("doubles")
    command = [sys.executable, "-m", "doubles.run", "--model", "husky", "--", "list"]
    command += ["--target", "chipwhisperer"]
    environment = os.environ | {"PYTHONPATH": "tests"}
    assert "saber" in subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
