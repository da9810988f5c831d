"""The catalogue's experiments on the bare-metal firmware, in short campaigns."""

from dataclasses import replace

import pytest

import pqlab
from pqlab_capture.schemes import catalogue
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from support.campaigns.uart_path import assert_snapshot_equals_uart

MASKED = [
    "keccak.f1600",
    "keccak.sha3-512",
    "saber.inner-product",
]


@pytest.mark.parametrize("name", MASKED)
def test_masked_code_passes_and_leaks_with_masks_off(name):
    masked = pqlab.tvla(name, traces=4000)
    assert not masked.leak
    assert masked.cycles_covered == masked.cycles
    assert not masked.divergences
    control = pqlab.tvla(name, traces=300, masks=False)
    assert control.leak
    assert control.cycles == masked.cycles


@pytest.mark.parametrize("name", ["keccak.sha3-512", "saber.inner-product"])
@pytest.mark.slow
def test_a_fixed_value_of_zero_passes_too(name):
    zero = bytes(EXPERIMENTS[name].tested_size)
    assert not pqlab.tvla(name, traces=4000, fixed=zero).leak
    assert pqlab.tvla(name, traces=300, fixed=zero, masks=False).leak


@pytest.mark.parametrize("name", ["keccak.sha3-512", "saber.inner-product"])
def test_identical_classes_pass_even_with_masks_off(name):
    result = pqlab.tvla(name, traces=2000, masks=False, identical=True)
    assert not result.leak
    assert result.verdict.max_abs_t > 3  # the samples do vary


@pytest.mark.parametrize(
    "name",
    [
        *("lightsaber.decaps", "ntruhrss701.encaps", "sntrup761.decaps"),
        *(
            pytest.param(f"{scheme}.{operation}", marks=pytest.mark.slow)
            for scheme in ("ntruhps2048677", "ntrulpr761")
            for operation in ("keygen", "encaps", "decaps")
        ),
    ],
)
def test_unmasked_code_leaks_but_keeps_to_one_path(name):
    result = pqlab.tvla(name, traces=300, unmasked=True, model="power")
    assert result.leak
    assert not result.divergences
    assert result.leaks[0].place.file.startswith(("kernels/", "schemes/"))


@pytest.mark.parametrize(
    ("name", "masked", "stage"),
    [
        ("keccak.sha3-512", True, None),
        ("saber.inner-product", True, ("inverse-ntt", 1)),
        ("lightsaber.decaps", False, None),
    ],
)
def test_snapshot_equals_the_uart_path(name, masked, stage):
    assert_snapshot_equals_uart(None, name, masked, stage)


def test_a_stage_and_a_window_select_their_cycles():
    options = {"traces": 300, "unmasked": True, "model": "power"}
    whole = pqlab.tvla("saber.inner-product", **options)
    second = [run for run in whole.stages if run.name == "base-mul"][1]

    stage = pqlab.tvla("saber.inner-product", stage="base-mul:1", **options)
    assert stage.stages[0].name == "base-mul"
    assert stage.cycles == pytest.approx(second.end - second.start, abs=100)
    assert stage.verdict.max_abs_t == second.max_abs_t

    window = pqlab.tvla("saber.inner-product", window=(second.start, second.end), **options)
    assert [(run.name, run.start, run.end) for run in window.stages] == [
        ("base-mul", second.start, second.end)
    ]
    assert window.verdict.max_abs_t == second.max_abs_t
    assert second.start <= window.peak_cycle < second.end


def test_a_wrong_output_fails_the_campaign(monkeypatch):
    wrong = replace(EXPERIMENTS["keccak.sha3-512"], expect=lambda _: {"output": bytes(64)})
    monkeypatch.setitem(catalogue.EXPERIMENTS, wrong.name, wrong)
    with pytest.raises(pqlab.TargetError, match="gave a wrong 'output'"):
        pqlab.tvla(wrong.name, traces=300, stage="absorb")
