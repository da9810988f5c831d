"""Measured traces of other projects, beside the values that SciPy gives for them."""

import numpy as np
import pytest

import pqlab
from support.paths import SHARED

FOLDER = SHARED / "traces"

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="no ../shared/traces")


def aes_sbox():
    """FIPS 197, section 5.1.1. The powers of 3 run through the field."""
    powers = [1]
    for _ in range(254):
        x = powers[-1]
        powers.append(x ^ (x << 1) ^ (0x11B if x & 0x80 else 0))
    inverse = np.zeros(256, np.int64)
    inverse[powers] = [powers[-k] for k in range(255)]
    spread = np.bitwise_xor.reduce([inverse << k for k in range(5)])
    return (spread ^ spread >> 8 ^ 0x63).astype(np.uint8)


def weight(values):
    return np.unpackbits(values.reshape(len(values), -1), axis=1).sum(axis=1)


def last_round(fields):
    byte = fields["ciphertext"][:, 0]
    return weight(np.argsort(aes_sbox()).astype(np.uint8)[byte ^ 0x53] ^ byte) >= 5


def first_round(fields):
    return weight(aes_sbox()[fields["textin"][:, 0] ^ fields["keylist"][:, 0]]) >= 5


@pytest.mark.parametrize(
    ("name", "rule", "sizes", "peak", "index", "over"),
    [
        ("cw_project_aes", first_round, (32, 18), -8.716446, 1018, 9),
        ("npy_aes", lambda f: weight(f["textins"][:, 0]) >= 5, (55, 45), -12.356791, 93, 26),
        ("trs_aes", lambda f: weight(f["INPUT"][:, 0]) >= 5, (59, 41), -11.051735, 93, 16),
        ("ets_aes", last_round, (12725, 7275), 7.112520, 33, 37),
        ("ets_aes", lambda f: weight(f["ciphertext"]) > 64, (10736, 9264), 5.081423, 37, 7),
        ("cw_segment_kmac_fvsr", lambda f: None, (14, 36), -2.787598, 556, 0),
    ],
)
def test_reference_values(tmp_path, name, rule, sizes, peak, index, over):
    traces = pqlab.open_traces(FOLDER / name)
    result = pqlab.analyze(traces, rule(traces.fields), out=tmp_path, threshold=4.5)
    assert (result.class_traces, result.verdict.peak_index) == (sizes, index)
    assert np.load(tmp_path / "t.npy")[index] == pytest.approx(peak, abs=5e-7)
    assert result.verdict.leaking_samples == over
