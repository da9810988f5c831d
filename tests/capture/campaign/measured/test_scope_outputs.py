"""Which outputs a measured campaign reads back and checks."""

from collections import Counter

import pytest

from doubles import Bench
from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.device import Device
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect
from support.campaigns.measured import measure

DECAPS = {"experiment": "ml-kem-512.decaps", "fixed": None, "stage": None, "window": (0, 1000)}


def campaign_with_one_wrong(name, out, monkeypatch):
    """The result of 33 traces, and the reads of each buffer in the last 32."""
    read, reads, done = Device.read, Counter(), [0]

    def spoilt(device, operation, buffer):
        value = read(device, operation, buffer)
        reads[buffer] += done[0] > 0
        return bytes(len(value)) if buffer == name and reads[buffer] == 1 else value

    monkeypatch.setattr(Device, "read", spoilt)
    with Bench():
        result = measure(out, 33, progress=lambda _, count, __: done.insert(0, count), **DECAPS)
    return result, reads


def test_the_refreshed_key_is_read_in_a_sample_and_the_rest_always(tmp_path, monkeypatch):
    result, reads = campaign_with_one_wrong(None, tmp_path, monkeypatch)
    assert [reads[name] for name in ("sk:s.0", "sk:public", "ss.0", "audit")] == [2, 2, 32, 32]
    assert result.passed and result.setup["Retries"] == "none"
    assert "the refreshed key only in a sample, at least 1 in 16" in result.setup["Outputs checked"]


@pytest.mark.parametrize("name", ["sk:s.1", "ss.0"])
@pytest.mark.slow
def test_a_wrong_output_is_caught_and_then_every_key_is_checked(tmp_path, monkeypatch, name):
    result, reads = campaign_with_one_wrong(name, tmp_path, monkeypatch)
    assert result.setup["Retries"] == "wrong output: 1" and reads["sk:s.0"] > 16
    assert any("may have gone unseen" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("name", "masked", "skipped"),
    [
        ("ml-dsa-44.sign.rejected", True, {"sk"}),
        ("ml-kem-512.keygen", True, set()),
        ("ml-kem-512.decaps", False, set()),
        ("gadget.refresh", True, set()),
    ],
)
def test_no_result_of_an_operation_is_skipped(name, masked, skipped):
    experiment = EXPERIMENTS[name]
    inputs = Inputs(experiment, 0, None, identical=False)
    workload = Workload(*find_feed(connect(), experiment, inputs, masked=masked, masks=True))
    kept = workload.without_key().feed.output_slots
    assert {slot.value for slot in workload.feed.output_slots if slot not in kept} == skipped
