"""The Zephyr images as the lab uses them."""

import json
import subprocess
import sys

import pytest

from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation
from pqlab_capture.device.channel import StatusError
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect
from pqlab_sim import Event
from pqlab_sim.placement import stack_around
from support.campaigns.uart_path import assert_snapshot_equals_uart
from support.paths import VECTORS
from support.server.rng_failures import RNG_FAILURES
from support.zephyr.images import KEMS, SIGNATURES, build

SHARES = {"input.0": bytes(64), "input.1": bytes(64)}


def pqlab(*arguments):
    command = [sys.executable, "-m", "pqlab", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def vector_files(masked):
    if not VECTORS.is_dir():
        pytest.skip(f"no test vectors in {VECTORS}")
    schemes = [scheme for scheme in KEMS + SIGNATURES if not (masked and "ntru" in scheme)]
    files = [file for scheme in schemes for file in VECTORS.glob(f"{scheme}.*.jsonl")]
    assert len(files) == 3 * (15 if masked else 20) + 3
    return files


def assert_all_pass(files, *options):
    cases = sum(len(file.read_text().splitlines()) for file in files)
    result = pqlab("kat", *files, *options)
    assert (result["passed"], result["failed"], result["skipped"]) == (cases, 0, 0)


@pytest.mark.parametrize("kind", [[], ["--masked"]], ids=["unmasked", "masked"])
def test_known_answers(elf, kind):
    assert_all_pass(vector_files(kind), "--image", elf, *kind)


@pytest.mark.parametrize("kind", [[], ["--masked"]], ids=["unmasked", "masked"])
def test_the_first_and_last_known_answers_in_the_stack_profile(tmp_path, kind):
    for file in vector_files(kind):
        first, *_, last = file.read_text().splitlines()
        (tmp_path / file.name).write_text(f"{first}\n{last}\n")
    assert_all_pass(
        list(tmp_path.iterdir()), "--image", build("stack").elf, "--profile", "stack", *kind
    )


@pytest.mark.parametrize("masks", ["on", "off"])
@pytest.mark.parametrize("experiment", ["keccak.sha3-512", "saber.inner-product"])
def test_leakage_verdicts_are_those_of_bare_metal(tmp_path, experiment, masks):
    images = {name: ["--image", build(name).elf] for name in ("cw308", "disco")} | {"bare": []}
    campaign = ["tvla", experiment, "--masks", masks, "--traces", 2000]
    leaks = {
        name: pqlab(*campaign, "--out", tmp_path / name, *image)["leak"]
        for name, image in images.items()
    }
    assert leaks == dict.fromkeys(images, masks == "off")


def test_a_tick_and_another_placement_work_on_zephyr(elf):
    campaign = ["tvla", "keccak.sha3-512", "--image", elf, "--traces", 500, "--interrupts", 1000]
    campaign += ["--buffers", "sram", "--stack", "ccm"]
    assert pqlab(*campaign)["passed"]
    assert pqlab(*campaign, "--masks", "off")["leak"]
    experiment = find_experiment("keccak.sha3-512")
    inputs = Inputs(experiment, 0, None, False)
    subject = prepare_operation(experiment, inputs, masked=True, masks=True, stage=None, image=elf)
    image = subject.machine.image
    own, found = image.symbol("console_stack"), stack_around(image, subject.areas.stack_pointer)
    assert found.start == own.address
    assert 0 <= len(found) - own.size < 64


@pytest.mark.parametrize("stage", [None, ("permute", 0)])
def test_the_snapshot_path_equals_the_uart_path(elf, stage):
    assert_snapshot_equals_uart(elf, stage=stage)


@pytest.mark.parametrize("name", ["cw308", "disco", "disco-168"])
def test_rng_jitter_never_changes_the_window(name):
    target = connect(image=build(name).elf)
    operation = target.device.find("keccak", "sha3-512", masked=True)
    windows = set()
    for jitter in (0, 1, 3, 51 - 42):
        target.machine.rng_jitter(jitter)
        target.device.run(operation, SHARES)
        windows.add(target.machine.window)
    assert len(windows) == 1
    # A word that is later than the driver's margin fails the run, and is not waited for.
    target.machine.rng_jitter(400)
    with pytest.raises(StatusError, match="was late"):
        target.device.run(operation, SHARES)


@pytest.mark.parametrize("name", ["cw308", "disco", "disco-168"])
def test_a_draw_of_masks_holds_interrupts_off_within_the_limit(name):
    target = connect(image=build(name).elf)
    operation = target.device.find("keccak", "f1600", masked=True)
    result = target.device.run(operation, {"input.0": bytes(200), "input.1": bytes(200)})
    assert result.random_bytes == 200
    assert 0 < target.machine.window_hold.cycles <= 10_000


@pytest.mark.parametrize("kind", RNG_FAILURES)
def test_rng_errors_fail_closed(elf, kind):
    target = connect(image=elf)
    device, keygen = target.device, target.device.find("saber", "keygen")
    target.machine.fail_rng(kind, after=12)
    with pytest.raises(StatusError, match=RNG_FAILURES[kind][1]):
        device.run(keygen, {}, trng_coins=True)
    assert not any(device.read(keygen, "sk") + device.read(keygen, "pk"))
    target.machine.fail_rng(None)
    assert any(device.run(keygen, {}, trng_coins=True).outputs["sk"])


def test_neither_the_tick_nor_a_stray_byte_enters_the_window(elf):
    target = connect(image=elf)
    device, machine = target.device, target.machine
    keygen = device.find("firesaber", "keygen")
    started, windows = machine.cycles, set()
    while machine.cycles - started < 2**24:  # the longest that SysTick can count
        device.prepare(keygen)
        device.start()
        device.finish()
        windows.add(machine.window)
    device.prepare(keygen)
    device.start()
    assert machine.run(1_000_000, Event.TRIGGER_ROSE)
    machine.uart_write(b"noise")
    device.finish()
    assert windows == {machine.window}


def test_no_time_depends_on_a_secret():
    names = ("saber", "ml-kem-768", "ml-dsa-44.sign", "keccak")
    result = pqlab("timing", *names, "--runs", 1, "--image", build("cw308").elf)
    assert result["findings"] == []
    assert {"RNG_HEALTH", "REJECTION"} <= {d["decision"] for d in result["decisions"]}
