"""Faults planted in a copy of the masked code. The experiments must catch and locate each."""

import pytest

from pqlab_capture.schemes.replay import ReplayError
from support.masked.planting import PLANTS, Planted, places

KEM, COMPARE = "masked/mlkem/kem.c", "masked/gadgets/compare.c"
REFRESH, GATES = "masked/gadgets/refresh.c", "masked/gadgets/gates_m4.S"
FLAG = "work.share[0].plane[EQUAL], work.share[1].plane[EQUAL]"

INSERTIONS = [
    (
        COMPARE,
        "    if (status == PQLAB_OK) {\n        status = pqlab_masked_draw(fresh",
        f"if (planted == FLAG) RECOMBINE({FLAG}); /* FLAG */\n"
        f"if (planted == FLAG_RELEASE) RELEASE({FLAG}, masks); /* FLAG_RELEASE */\n",
    ),
    (
        KEM,
        "    PQLAB_STAGE(SELECT);",
        "pqlab_masked_secret c; pqlab_masked_key_read_z(job->set, &c, job->key);\n"
        "if (planted == Z) RECOMBINE(c.share[0], c.share[1]); /* Z */\n"
        "if (planted == Z_RELEASE) RELEASE(c.share[0], c.share[1], job->masks); /* Z_RELEASE */\n",
    ),
    (COMPARE, "bit]);\n        }\n        PQLAB_EACH_SHARE", "planted == REUSED_MASK ? 0 : "),
    (
        REFRESH,
        "    uint32_t random[CHUNK_BYTES / 4];",
        "mishandle(share0, share1);\n"
        "if (planted == RARE_RELEASE && length > 4 && share1[0] == 0)\n"
        "RELEASE(share0, share1, masks); /* RARE_RELEASE */\n",
    ),
    (GATES, "    orr.w r3, r0, r0\n    eor.w r3, r11, r9\n", "clearing: /* CLEARING */\n"),
]
# ML-KEM-512 is enough, and builds in a fraction of the time.
LEFT_OUT = [
    "SABER_FAMILY",
    "LIGHTSABER",
    "SABER",
    "FIRESABER",
    "ML_KEM_768",
    "ML_KEM_1024",
    "KYBER512",
    "KYBER768",
    "KYBER1024",
    "MLDSA_FAMILY",
    "ML_DSA_44",
    "ML_DSA_65",
    "ML_DSA_87",
    "DILITHIUM2",
    "DILITHIUM3",
    "DILITHIUM5",
]
UNUSED = ("*saber*", "mldsa", "ntt[23]*.[cS]", "*23*.[cS]")


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return Planted(tmp_path_factory.mktemp("planted"), INSERTIONS, LEFT_OUT, UNUSED)


@pytest.mark.parametrize(
    ("experiment", "traces", "options"),
    [
        ("ml-kem-512.decaps.accept", 200, {}),
        ("ml-kem-512.decaps", 200, {"fixed": "extreme"}),
        ("gadget.compare", 2000, {"fixed": "extreme"}),
        ("gadget.and", 2000, {"fixed": "extreme"}),
        ("gadget.refresh-bytes", 4000, {"fixed": "extreme", "model": "pairing"}),
        ("gadget.release-bytes", 4000, {}),
    ],
)
def test_the_unplanted_twin_passes(planted, experiment, traces, options):
    assert planted.run("SOUND", experiment, traces, **options).passed


@pytest.mark.parametrize(
    ("fault", "experiment", "fixed", "function", "file"),
    [
        ("FLAG", "ml-kem-512.decaps.accept", None, "pqlab_masked_select", COMPARE),
        ("Z", "ml-kem-512.decaps", "extreme", "decaps_work", KEM),
    ],
)
def test_a_direct_recombination_leaks_at_its_line(
    planted, fault, experiment, fixed, function, file
):
    result = planted.run(fault, experiment, 200, fixed=fixed)
    assert result.leak
    assert (function, file, planted.line(file, fault)) in places(result)


@pytest.mark.parametrize(
    ("fault", "experiment", "function", "file"),
    [
        ("FLAG_RELEASE", "ml-kem-512.decaps.accept", "pqlab_masked_select", COMPARE),
        ("Z_RELEASE", "ml-kem-512.decaps", "decaps_work", KEM),
        # In one trace of 256, so neither in the first nor in one whose outputs are checked.
        ("RARE_RELEASE", "gadget.release-bytes", "pqlab_masked_refresh_bytes", REFRESH),
    ],
)
def test_an_extra_release_fails_at_its_line(planted, fault, experiment, function, file):
    with pytest.raises(ReplayError) as caught:
        planted.run(fault, experiment, 4000)
    place = f"{function} ({file}:{planted.line(file, fault)},"
    assert f"released 4 bytes tagged 'export' from {place}" in str(caught.value)


def test_a_reused_mask_leaks_in_the_gate_that_gets_it(planted):
    result = planted.run("REUSED_MASK", "gadget.compare", 2000, fixed="extreme")
    assert result.leak
    assert result.leaks[0].place.function == "pqlab_masked_and_m4"


def test_a_removed_clearing_leaks_at_the_next_instruction(planted):
    result = planted.run("CLEARING", "gadget.and", 2000, fixed="extreme")
    assert result.leak
    assert places(result) == {("pqlab_masked_and_m4", GATES, planted.line(GATES, "CLEARING") + 2)}


@pytest.mark.parametrize(
    ("fault", "function"), [("ROTATED", "load_in_turn"), ("ONE_WORD", "join_halves")]
)
def test_only_the_pairing_model_sees_shares_that_meet_out_of_line(planted, fault, function):
    assert planted.run(fault, "gadget.refresh-bytes", 4000, fixed="extreme").passed
    result = planted.run(fault, "gadget.refresh-bytes", 4000, fixed="extreme", model="pairing")
    assert result.leak
    assert (function, PLANTS, planted.line(PLANTS, fault)) in places(result)
