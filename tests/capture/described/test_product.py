"""The library as a product links it, without the lab's features."""

from pathlib import Path

import pytest

import pqlab
from pqlab_capture.campaign.simulated import function_subject
from pqlab_capture.firmware import build_library
from pqlab_sim import compile_firmware
from support.paths import ROOT

OPTIONS = {"traces": 400, "scouts": 64, "jobs": 1}


@pytest.fixture(scope="module")
def refresh(tmp_path_factory):
    elf = compile_firmware(
        [Path(__file__).with_name("product.c"), build_library(flags=["-g"])],
        tmp_path_factory.mktemp("product") / "product.elf",
        [f"-I{ROOT}/include", "-Wl,-u,pqlab_masked_seed_refresh"],
    )
    return pqlab.Description(
        elf,
        "pqlab_masked_seed_refresh(seed, seed+32, 32, source) == 0",
        buffers={"seed": 64, "source": 8, "used": 4},
        shared="seed",
        random="pool",
        public={"source": {"bits": 32, "value": ["fill_from_pool", "used"]}},
        output="seed",
        expect=lambda given: {"seed": given["seed"]},
    )


def test_it_passes_and_leaks_with_masks_off(refresh):
    result = pqlab.tvla(description=refresh, **OPTIONS)
    assert result.passed
    assert result.setup["Masks off"].startswith("leaves 'pool' random")
    assert pqlab.tvla(description=refresh, masks=False, **OPTIONS).leak


def test_control_the_library_refuses_a_source_of_zeros(refresh, monkeypatch):
    monkeypatch.setattr(function_subject, "_refuses_zeros", lambda program: False)
    with pytest.raises((pqlab.InputError, pqlab.InconclusiveError), match=r"never (reads|handle)"):
        pqlab.tvla(description=refresh, masks=False, **OPTIONS)
