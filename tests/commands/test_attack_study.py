"""`pqlab demo --study attack`, on the first pair of coefficients and with fewer traces."""

import json
import shlex
from dataclasses import replace

import numpy as np
import pytest

import pqlab
from pqlab.cli import run
from pqlab.studies import attack, attack_traces, key_recovery
from pqlab_capture.campaign.plan import Variant
from pqlab_capture.sharing import unpack

UNMASKED, MASKED, *_ = attack.devices(1000)


@pytest.fixture(autouse=True)
def _smaller(monkeypatch, tmp_path):
    monkeypatch.setattr(attack, "PAIRS", 1)
    monkeypatch.setattr(attack, "FACTOR", 10)
    monkeypatch.chdir(tmp_path)


def demo(capsys, *words):
    status = run(["demo", "--study", "attack", "--traces", "1000", "--jobs", "1", *words])
    return status, capsys.readouterr().out


def capture(device, pairs=1):
    return attack_traces.capture(device, pairs, attack.NOISE, 0, 1, lambda _done: None)


def answers(captured):
    return key_recovery.recover("test", captured, 1, lambda _share: None)[0]


def test_the_key_comes_out_of_all_but_the_masked_code(capsys, tmp_path):
    status, out = demo(capsys, "--json")
    found = {each["name"]: each for each in json.loads(out)["attacks"]}
    assert status == 0
    assert [each["traces"] for each in found.values()] == [1000, 10_000, 1000, 1000]
    assert [each["named"] for each in found["masked"]["coefficients"]] == [[], []]
    for name, share in (("unmasked", 0), ("first-share", 0), ("second-share", 1)):
        for each in found[name]["coefficients"]:
            assert (each["named"], each["share"]) == ([each["right"]], share)
    assert found["masked"]["windows"] == found["second-share"]["windows"]
    assert {path.name for path in (tmp_path / "pqlab-demo").glob("[!.]*")} == set(attack.files())
    assert "none out of the masked code" in (tmp_path / "pqlab-demo/report.html").read_text()


def test_masking_that_fails_and_a_missed_share_are_not_as_expected(capsys, monkeypatch):
    prepare, starts = attack_traces._prepare, attack_traces._pair_starts

    def without_masks(device, seed):
        masked = device.variant is Variant.MASKED
        return prepare(replace(device, variant=Variant.MASKS_OFF) if masked else device, seed)

    def second_share_too_late(subject, pairs):
        first, *second = starts(subject, pairs)
        return [first, *([cycle + 200 for cycle in share] for share in second)]

    monkeypatch.setattr(attack, "FACTOR", 1)
    monkeypatch.setattr(attack_traces, "_prepare", without_masks)
    monkeypatch.setattr(attack_traces, "_pair_starts", second_share_too_late)
    status, out = demo(capsys)
    assert status == 1
    assert ["NOT AS EXPECTED" in line for line in out.splitlines()[:4]] == [0, 1, 0, 1]


def test_the_rule_breaks_ties_and_does_not_look_at_the_key():
    captured = capture(replace(UNMASKED, traces=2000), pairs=4)
    found = answers(captured)
    assert all(answer.recovered for answer in found)
    assert any(answer.part.ties[1:] for answer in found)
    misled = answers(replace(captured, key=captured.key // 2))
    assert [answer.named for answer in misled] == [answer.named for answer in found]
    assert not any(answer.recovered for answer in misled)


def test_the_reports_command_stores_the_same_traces():
    device = replace(MASKED, traces=200)
    captured = capture(device)
    words = shlex.split(attack_traces.command(device, captured, attack.NOISE, 0))
    assert run([*words[1:], "--jobs", "1"]) == 0
    stored = pqlab.open_traces("masked")
    windows = [stored[:, start:end] for start, end in captured.starts]
    np.testing.assert_array_equal(np.hstack(windows), captured.samples[0])


def test_a_user_makes_a_campaign_and_gives_it_to_cpa(capsys):
    campaign = "tvla ml-kem-768.decaps.ciphertext --identical --unmasked --stage base-mul"
    campaign += " --window 0:130 --model power --noise 4 --store --traces 3000 --out own --jobs 1"
    assert run(campaign.split()) == 0
    capsys.readouterr()
    correlation = "cpa own --intermediate mlkem-product --parts 0:2 --jobs 1 --json"
    assert run(correlation.split()) == 1
    key = unpack(pqlab.open_traces("own").fields["sk"][:1, :12], 12)[0, :2].tolist()
    parts = json.loads(capsys.readouterr().out)["parts"]
    assert [(part["right"], part["rank"]) for part in parts] == [(value, 1) for value in key]
    assert parts[0]["recovered"]
