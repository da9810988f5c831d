"""No skipped instruction in the deciding code beats verification or masked signing, as either
compiler builds it. Each control takes one defence away, and must be found."""

import pytest

from pqlab_analysis.faults.result import Outcome
from support.signature_faults import build, copy_mldsa, sweep
from support.source_copies import edit

VERIFY, SIGN = "ml-dsa-44.verify", "ml-dsa-44.sign"
VERIFYING = ["schemes/sig", "mldsa/verify", "verdict.h", "sets.c", "hint.c", "proof.h", "ct."]
HASHING = ["schemes/sig", "sets.c", "sha3.c", "keccak_bytes.h", "keccak_lanes", "bytes.h"]
FLAWED = ["hash", "norm", "hint-order", "hint-padding", "length", "forgery", "mu", "digest"]
ALTERED = ["word", "appended", "truncated", "block", "prefixed", "context", "key", "pieces"]
ALTERED += ["digest-word", "digest-context"]
SIGNING = ["masked/mldsa/sig", "attempt.c", "proof.h"]
shipped = pytest.mark.slow(shipped=True)


@pytest.mark.parametrize(
    "setup",
    [
        ("speed", "cortex-m4", "gcc"),
        ("speed", "cortex-m4", "clang"),
        pytest.param(("size", "cortex-m4", "gcc"), marks=shipped),
        pytest.param(("stack", "cortex-m3", "clang"), marks=shipped),
        pytest.param(("speed", "cortex-m4", "gcc", "-Os"), marks=pytest.mark.slow),
        pytest.param(("speed", "cortex-m4", "gcc", "-O0"), marks=pytest.mark.slow),
    ],
    ids="-".join,
)
def test_verification_accepts_nothing(tmp_path, setup):
    code = build(VERIFY, copy_mldsa(tmp_path, False), *setup)
    assert [case.name for case in code.goal.cases] == FLAWED + ALTERED
    for cases, sources in ((FLAWED, VERIFYING), (ALTERED, HASHING)):
        result = sweep(code, 2, cases, sources=sources)
        assert not result.dangerous
        assert result.counts[Outcome.DETECTED] > 0


@shipped
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_no_skip_in_absorbing_loses_an_alteration(tmp_path, compiler):
    code = build(VERIFY, copy_mldsa(tmp_path, False), compiler=compiler)
    assert not sweep(code, None, ALTERED, sources=HASHING).dangerous


@shipped
def test_control_absorbing_whose_flaws_are_ignored(tmp_path):
    root = copy_mldsa(tmp_path, False)
    edit(root / "schemes/sig_twin.h", r"return flaws \|[^;]*;", "return 0 & (flaws | steps);")
    edit(root / "schemes/sig_twin.c", r"return twin->flaws == 0;", "return true;")
    edit(root / "schemes/sig_mu.c", r"if \(differ \|", "if ((0 & differ) |")
    result = sweep(build(VERIFY, root), None, ALTERED, sources=HASHING)
    assert {case for each in result.dangerous for case in each.cases} == set(ALTERED)


def test_control_verification_that_tests_once(tmp_path):
    root = copy_mldsa(tmp_path, False)
    edit(root / "schemes/mldsa/sets.c", r"pqlab_proof_refute\(proof, 1,[^;]*;", "")
    edit(root / "schemes/mldsa/verify_speed.c", r"pqlab_mldsa_judge_norm\(p, proof, 1,[^;]*;", "")
    edit(root / "schemes/mldsa/verify_speed.c", r"pqlab_twin_differ\([^;]*;", "0);")
    result = sweep(build(VERIFY, root), 2, FLAWED, sources=VERIFYING)
    cases = {case for each in result.dangerous for case in each.cases}
    assert cases == {"hint-order", "hint-padding", "norm", "forgery"}


@shipped
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_signing_releases_nothing(tmp_path, compiler):
    code = build(SIGN, copy_mldsa(tmp_path, True), compiler=compiler)
    result = sweep(code, 2, ["deterministic"], sources=SIGNING)
    assert not result.dangerous
    assert result.counts[Outcome.DETECTED] > 0


@shipped
def test_control_signing_that_ignores_its_check(tmp_path):
    root = copy_mldsa(tmp_path, True)
    edit(root / "masked/mldsa/confirm.c", r"nonzero\(check\(", "nonzero(0 & check(")
    result = sweep(build(SIGN, root), 2, ["deterministic"], functions=["find_hints"])
    assert "a signature that does not verify" in {each.effect for each in result.dangerous}


@shipped
def test_control_signing_that_derives_its_seed_once(tmp_path):
    root = copy_mldsa(tmp_path, True)
    edit(root / "masked/mldsa/attempt.c", "job->seed_again", "job->seed")
    result = sweep(build(SIGN, root), 2, ["deterministic"], sources=["masked/mldsa/sign.c"])
    assert any("zero seed" in each.effect for each in result.dangerous)
