"""Campaigns on the library: today's, and that of the release that is known to fail open."""

import subprocess

import numpy as np
import pytest

import pqlab
from pqlab_analysis.faults.result import Outcome
from pqlab_capture.campaign.progress import ignore
from pqlab_capture.checks.faults.campaign import Campaign
from pqlab_capture.checks.faults.library import library_code
from pqlab_capture.checks.faults.selection import Restriction, sample, where
from pqlab_capture.checks.faults.subject import Model, Subject
from support.paths import ROOT

RELEASE = "21489e1"
MODEL = Model("skip", 0, 4_000_000, 10**8)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folders = ("include", "kernels", "schemes", "masked", "app/baremetal")
    archive = subprocess.run(["git", "archive", RELEASE, *folders], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"commit {RELEASE} is not in this checkout, which may be shallow")
    root = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "x"], cwd=root, input=archive.stdout, check=True)
    return root


def campaign(name, root, sources):
    code = library_code(name, root=root)
    limit = Restriction(sources=sources)
    # The release has no such functions, and takes a stuck source even without a fault.
    missing = ("digest", "seed", "stuck")
    cases = [each for each in code.goal.cases if not each.name.startswith(missing)]
    return Campaign(code, cases, MODEL, limit).run(4, None, 1, None, ignore)


@pytest.mark.slow(shipped=True)
def test_the_released_decapsulation_fails_open(released):
    files = ("masked/gadgets/compare.c", "masked/mlkem/kem.c", "masked/mlkem/pke.c")
    result = campaign("ml-kem-768.decaps", released, files)
    assert {each.place.file for each in result.dangerous} == set(files)
    assert "select" in {each.stage for each in result.dangerous}


@pytest.mark.slow(shipped=True)
def test_the_released_verification_accepts_invalid_signatures(released):
    result = campaign("ml-dsa-44.verify", released, ["schemes/", "kernels/ct.c"])
    cases = {case for each in result.dangerous for case in each.cases}
    assert cases >= {"hash", "norm", "hint-order", "hint-padding", "forgery", "mu", "pieces"}


@pytest.mark.slow(shipped=True)
def test_the_released_key_generation_repeats_its_secrets(released):
    result = campaign("lightsaber.keygen", released, ["masked/secret.c", "saber/kem.c"])
    assert any("other coins" in each.effect for each in result.dangerous)
    assert any("has failed" in each.effect for each in result.dangerous)


@pytest.mark.parametrize("name", ["lightsaber.decaps", "ml-kem-512.keygen", "ml-dsa-44.verify"])
def test_short_cuts_change_no_verdict(name):
    code = library_code(name)
    subject = Subject(code.image, code.goal.cases[0], MODEL)
    addresses = subject.call.addresses
    in_c = where(addresses, lambda address: code.image.locate(address).file.endswith(".c"))
    times = sample(addresses, in_c, 2, 0)
    times = np.union1d(
        times[:: len(times) // 60], np.arange(7, len(addresses), len(addresses) // 9)
    )
    fast, plain = (subject.judge(times, plainly) for plainly in (False, True))
    assert subject.call.is_fast
    assert [fast.verdicts[i] for i in fast.which] == [plain.verdicts[i] for i in plain.which]
    assert len(fast.verdicts) > 1


def test_a_stage_restricts_the_faults():
    options = {"cases": "u", "functions": "pqlab_masked_leave", "jobs": 1}
    result = pqlab.fault("ml-kem-512.decaps", stages="select", **options)
    [case] = result.cases
    by_time = np.sum([case.histogram[outcome] for outcome in Outcome], axis=0)
    assert by_time[100:].sum() == result.faults > 0
    with pytest.raises(pqlab.InputError, match="did you mean 'select'"):
        pqlab.fault("ml-kem-512.decaps", stages="selct", **options)
