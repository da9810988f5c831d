"""Replay's checks, on the simulator and through a ChipWhisperer."""

import re
from dataclasses import replace

import numpy as np
import pytest

import pqlab
from doubles import Bench, synchronous_image
from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.device import StatusError
from pqlab_capture.firmware.c_library import source_root
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs, Replay
from pqlab_capture.schemes.replay import Release, ReplayError, Tag
from pqlab_capture.slots import buffer_names
from pqlab_capture.targets import connect
from support.campaigns.measured import measure
from support.campaigns.uart_path import assert_snapshot_equals_uart

GADGET = "gadget.release-bytes"
CALLER = r"\w+ \((app|masked)/\S+\.c:\d+, 0x\w+\)"


@pytest.fixture(scope="module")
def target():
    return connect()


def rewrite_script(monkeypatch, name, change):
    experiment = EXPERIMENTS[name]
    replay = Replay(lambda fixed: change(experiment.replay.releases(fixed)))
    monkeypatch.setitem(EXPERIMENTS, name, replace(experiment, replay=replay))


def test_the_tags_are_the_librarys():
    header = (source_root() / "include/pqlab/lab.h").read_text().partition("PQLAB_RELEASES")[2]
    names = [tag.name.lower().replace("_", "-") for tag in Tag]
    assert re.findall(r'X\(\w+, "(.*?)"', header) == names


@pytest.mark.parametrize("masked", [True, False])
@pytest.mark.slow
def test_every_experiment_gives_the_references_outputs_in_both_classes(target, masked):
    device, machine = target.device, target.machine
    for experiment in EXPERIMENTS.values():
        is_kem = experiment.operation in ("keygen", "encaps", "decaps")
        if not is_kem or experiment.name.count(".") > 1 or (masked and not experiment.replay):
            continue
        inputs = Inputs(experiment, 5, None, False)
        operation, feed = find_feed(target, experiment, inputs, masked=masked, masks=True)
        assert (feed.script is not None) == masked
        for klass in (0, 1):
            values, rows = feed.draw(5, klass, range(1))
            device.prepare(operation, replay=masked)
            row = rows.tobytes()
            for buffer in map(operation.buffers.get, buffer_names(feed.input_slots)):
                machine.write(buffer.address, row[: buffer.size])
                row = row[buffer.size :]
            if masked:
                machine.write(operation.buffers["script"].address, feed.script.encoded)
            device.start()
            device.finish()
            buffers = map(operation.buffers.get, buffer_names(feed.output_slots))
            outputs = b"".join(machine.read(b.address, b.size) for b in buffers)
            feed.check(values, np.frombuffer(outputs, np.uint8)[None], 0)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (GADGET, lambda _: [], f"'export' from {CALLER}, where .* has no release"),
        (
            GADGET,
            lambda script: [replace(script[0], tag=Tag.CIPHERTEXT)],
            f"'export' from {CALLER}, where .* 320 bytes tagged 'ciphertext'",
        ),
        (
            GADGET,
            lambda script: [replace(script[0], value=bytes(316))],
            f"320 bytes tagged 'export' from {CALLER}, where .* 316 bytes",
        ),
        (
            "lightsaber.keygen",
            lambda script: script[::-1],
            f"'seed-check' from {CALLER}, where .* 'public-key'",
        ),
        (
            "lightsaber.encaps",
            lambda script: [*script, Release(Tag.EXPORT, bytes(4))],
            rf"never released 4 bytes tagged 'export' \(entry 5\), and its last .* from {CALLER}",
        ),
    ],
)
def test_another_transcript_fails_the_campaign(monkeypatch, name, change, message):
    rewrite_script(monkeypatch, name, change)
    with pytest.raises(ReplayError, match=message) as caught:
        pqlab.tvla(name, traces=200)
    assert "\n" not in str(caught.value)


def test_an_audit_of_zeros_does_not_pass_for_an_empty_script(target):
    experiment = EXPERIMENTS["saber.decaps"]
    inputs = Inputs(experiment, 0, None, False)
    feed = find_feed(target, experiment, inputs, masked=True, masks=True)[1]
    with pytest.raises(ReplayError, match="did not replay"):
        feed.audit(np.zeros((1, 24), np.uint8))


def test_replay_lasts_one_run_and_needs_a_row_that_has_it(target):
    device = target.device
    release = device.find("gadget", "release-bytes", True)
    device.prepare(release, replay=True)
    outputs = device.run(release, {"x.0": b"\3" * 320, "x.1": b"\5" * 320}).outputs
    assert outputs["y"] == b"\6" * 320
    with pytest.raises(StatusError, match="option"):
        device.prepare(device.find("saber", "keygen"), replay=True)


def test_the_snapshot_replays_as_the_uart_path_does():
    assert_snapshot_equals_uart(name="gadget.release")


@pytest.mark.slow
def test_a_scope_replays_and_does_not_retry_a_wrong_release(tmp_path, monkeypatch):
    options = {"experiment": GADGET, "stage": "all", "fixed": "extreme"}
    with Bench("lite", noise=0.1):
        assert measure(tmp_path / "sound", 64, **options).passed
        assert measure(tmp_path / "control", 40, masks=False, **options).leak
        rewrite_script(monkeypatch, GADGET, lambda _: [])
        with pytest.raises(ReplayError, match=f"^masked .* 'export' from {CALLER}"):
            measure(tmp_path / "wrong", image=synchronous_image(), **options)
