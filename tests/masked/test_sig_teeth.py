"""Faults planted in a copy of masked ML-DSA. `sign` must catch and locate each."""

import pytest

from pqlab_capture.schemes.replay import ReplayError
from support.masked.planting import Planted, places

pytestmark = pytest.mark.slow(shipped=True)

ATTEMPT = "masked/mldsa/attempt.c"
TRANSFORM_Y = "        pqlab_masked_mldsa_transform(y);"
SIGN, TRACES = "ml-dsa-44.sign", 200


def both_ways(fault, poly, tag):
    return (
        f"if (planted == {fault}) RECOMBINE_WIDE({poly}); /* {fault} */\n"
        f"if (planted == {fault}_RELEASE) RELEASE_WIDE({tag}, {poly}); /* {fault}_RELEASE */\n"
    )


INSERTIONS = [
    (ATTEMPT, TRANSFORM_Y, "const pqlab_masked_mldsa_job *job = &space->job;\n"),
    (ATTEMPT, TRANSFORM_Y, both_ways("CLEAR_Y", "y", "RESPONSE")),
    (ATTEMPT, "    pqlab_wipe(&high, sizeof high);", both_ways("CLEAR_W0", "w", "LOW_BITS")),
    (ATTEMPT, "        PQLAB_TRY(check(z,", both_ways("EARLY_Z", "z", "RESPONSE")),
]
LEFT_OUT = [
    *("SABER_FAMILY", "LIGHTSABER", "SABER", "FIRESABER", "MLKEM_FAMILY"),
    *("ML_KEM_512", "ML_KEM_768", "ML_KEM_1024", "KYBER512", "KYBER768", "KYBER1024"),
    *("ML_DSA_65", "ML_DSA_87", "DILITHIUM2", "DILITHIUM3", "DILITHIUM5"),
]
UNUSED = ("*saber*", "mlkem", "ntt25.S", "ntt26.S", "ntt3*.[cS]")

# Each fault's tag, and the first run of a stage that passes it. Tracing only that is quick.
FAULTS = {
    "CLEAR_Y": ("z", "convert:0"),
    "CLEAR_W0": ("r0", "pack:0"),
    "EARLY_Z": ("z", "inverse-ntt:8"),
}
each_fault = pytest.mark.parametrize("fault", FAULTS)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return Planted(tmp_path_factory.mktemp("planted"), INSERTIONS, LEFT_OUT, UNUSED)


@each_fault
def test_a_direct_recombination_leaks_at_its_line_and_its_twin_passes(planted, fault):
    options = {"stage": FAULTS[fault][1], "scouts": 2}
    assert planted.run("SOUND", SIGN, TRACES, **options).passed
    result = planted.run(fault, SIGN, TRACES, **options)
    assert result.leak
    assert (ATTEMPT, planted.line(ATTEMPT, fault)) in {place[1:] for place in places(result)}


@each_fault
def test_an_extra_release_fails_at_its_line(planted, fault):
    with pytest.raises(ReplayError) as caught:
        planted.run(f"{fault}_RELEASE", SIGN, TRACES)
    message = str(caught.value)
    assert f"released 1024 bytes tagged {FAULTS[fault][0]!r} from" in message
    assert f"({ATTEMPT}:{planted.line(ATTEMPT, f'{fault}_RELEASE')}," in message


def test_an_attempt_without_replay_leaks_with_masks_off(planted):
    options = {"stage": "response:0", "scouts": 2, "masks": False}
    assert planted.run("SOUND", f"{SIGN}.rejected", TRACES, **options).leak
