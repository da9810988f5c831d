"""What the tests of measured campaigns share."""

import json
from unittest import mock

import numpy as np
import zarr

import pqlab
from doubles import Bench, Faults, read_log
from doubles.power import IDLE
from pqlab import cli
from pqlab_capture import draws

EXPERIMENT = "keccak.sha3-512"
FIXED = bytes(range(64))


def measure(out, traces=12, experiment=EXPERIMENT, **options):
    """A campaign on the attached bench, by default of one short window. It draws no plots.

    Tests of the capture itself take too few traces for a verdict, which is no error here.
    """
    options = {"stage": "absorb", "fixed": FIXED, "target": "chipwhisperer"} | options
    with mock.patch("pqlab_analysis.report.write_report"):
        try:
            return pqlab.tvla(experiment, traces=traces, out=out, **options)
        except pqlab.InconclusiveError as error:
            if len(error.result.defects) == 1 and "smaller class has" in str(error):
                return error.result
            raise


def without_cable():
    """Inside this `with`, the scope sees only its own noise."""
    return mock.patch("doubles.power.Run.power", lambda run: np.full(run.window.samples, IDLE))


def run_command(capsys, *words):
    """The exit status, standard output (parsed, with --json) and standard error."""
    status = cli.run(list(map(str, words)))
    out, err = capsys.readouterr()
    return status, json.loads(out) if "--json" in words and out else out, err


def stored(out, name="campaign.zarr"):
    return zarr.open_group(out / name, mode="r")


def secret_of(capture):
    shares = (np.frombuffer(capture.inputs[f"input.{k}"], np.uint8) for k in (0, 1))
    return np.bitwise_xor(*shares).tobytes()


def executions(out, log):
    """For each stored trace, the bench's own record of each of its windows."""
    campaign = stored(out)
    by_samples = {}
    for capture in read_log(log):
        # A stale capture repeats the samples of an earlier one, which is their true source.
        by_samples.setdefault(capture.trace.tobytes(), capture)
    windows = campaign.attrs["calibration"]["coverage"]["windows"]
    cuts = np.cumsum([samples for _, samples, _ in windows])[:-1]
    return [
        [by_samples[part.astype("<i2").tobytes()] for part in np.split(row, cuts)]
        for row in campaign["traces"][: campaign.attrs["kept_traces"]]
    ]


def assert_sound(out, log, traces):
    """Exactly `traces` traces, each from faultless runs of its own on an input of its label."""
    campaign = stored(out)
    assert campaign.attrs["kept_traces"] == traces
    assert campaign["traces"].shape[0] == campaign["groups"].shape[0] == traces
    groups = campaign["groups"][:]
    assert groups.tolist() == draws.classes(0, range(traces)).tolist()
    offsets = [window[0] for window in campaign.attrs["calibration"]["coverage"]["windows"]]
    rows = executions(out, log)
    for group, row in zip(groups, rows, strict=True):
        assert [(run.offset, run.fault) for run in row] == [(offset, "") for offset in offsets]
        (secret,) = set(map(secret_of, row))
        assert (secret != FIXED) == group
    masks = [run.inputs["input.1"] for row in rows for run in row]
    assert len(set(masks)) == len(masks)
    assert len({secret_of(row[0]) for row in rows}) == groups.sum() + 1


def measure_until_killed(image, out, log, seed, options):
    """The body of a process. It saves after every trace, so that many kills hit a save."""
    faults = Faults(missed_trigger=0.02, corrupt_request=0.001, corrupt_reply=0.001, hang=0.01)
    with (
        Bench("lite", image=image, faults=faults, seed=seed, log=log),
        mock.patch("pqlab_capture.campaign.measured.recorder.SAVE_SECONDS", 0),
    ):
        measure(out, 1000, **options)


def shoot(target, state=bytes(200), masked=False):
    """Capture one Keccak permutation."""
    device, scope = target.device, target.require_scope()
    operation = device.find("keccak", "f1600", masked)
    device.load(operation, {n: state for n, b in operation.buffers.items() if b.is_input})
    device.prepare(operation)
    scope.arm()
    device.start()
    trace = scope.capture(0.2)
    device.finish()
    return trace
