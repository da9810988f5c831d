"""The host's side of the masked experiments: references, sharing, and what each design claims."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chisquare

from pqlab_capture import draws
from pqlab_capture.campaign.classes import Classes
from pqlab_capture.errors import InputError
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from pqlab_capture.schemes.ntruprime.reference import NO_INVERSE
from pqlab_capture.schemes.packing import from_bits
from pqlab_capture.sharing import Sharing, unpack
from support.paths import VECTORS

each_kem = pytest.mark.parametrize("kem", [*SABER_SETS, *MLKEM_SETS], ids=lambda kem: kem.name)
each_fixed = pytest.mark.parametrize("fixed", [None, "extreme"])


def cases(kem, operation):
    path = VECTORS / f"{kem.name}.{operation}.jsonl"
    if not path.exists():
        pytest.skip(f"{path} is missing")
    for line in path.read_text().splitlines()[::4]:
        case = json.loads(line)
        case["coins"] = "".join(case.get("coins", []))
        yield {k: bytes.fromhex(case[k]) for k in ("coins", "pk", "sk", "ct", "ss") if k in case}


def both_classes(name, fixed):
    inputs = Classes(3, fixed, False).inputs(EXPERIMENTS[name])
    drawn = [inputs.draw(3, klass, range(1)) for klass in (0, 1)]
    return inputs, [(values["sk"].tobytes(), values["ct"].tobytes()) for values in drawn]


def missed_bits(kem, key, ciphertext):
    message = kem.decrypt(key[: kem.s_bytes], ciphertext)
    again = kem.seal(key[kem.s_bytes : -64], message)[0]
    return (int.from_bytes(again) ^ int.from_bytes(ciphertext)).bit_count()


@each_kem
def test_the_reference_gives_the_known_answers(kem):
    for case in cases(kem, "keygen"):
        assert kem.keygen(case["coins"]) == (case["pk"], case["sk"])
    for case in cases(kem, "encaps"):
        assert kem.encaps(case["pk"], case["coins"]) == (case["ct"], case["ss"])
    for case in cases(kem, "decaps"):
        assert kem.decaps(case["sk"], case["ct"]) == case["ss"]


@each_kem
@each_fixed
@pytest.mark.parametrize(("design", "missed"), [("", None), (".accept", 0), (".near-miss", 1)])
def test_decapsulation_misses_by_what_the_design_says(kem, fixed, design, missed):
    _, (first, second) = both_classes(f"{kem.name}.decaps{design}", fixed)
    assert (first[0][kem.s_bytes : -32], first[1]) == (second[0][kem.s_bytes : -32], second[1])
    assert any(first[0][: kem.s_bytes] + first[0][-32:]) == (fixed is None)
    assert missed_bits(kem, *second) > 1000
    assert missed_bits(kem, *first) > 1000 if missed is None else missed_bits(kem, *first) == missed


@each_kem
@each_fixed
def test_the_oracles_keys_decrypt_to_zero_and_to_one_bit(kem, fixed):
    inputs, classes = both_classes(f"{kem.name}.decaps.oracle", fixed)
    messages = [kem.decrypt(key[: kem.s_bytes], ciphertext) for key, ciphertext in classes]
    assert messages == [bytes(32), b"\1" + bytes(31)]
    assert len(np.unique(inputs.draw(3, 1, range(4))["sk"], axis=0)) == 1


@pytest.mark.parametrize("design", ["accept", "near-miss", "oracle"])
def test_a_large_secret_is_refused(design):
    s = Sharing(12, 3329).mask(draws.random_rows(0, "s", range(1), 2048)).tobytes()
    with pytest.raises(InputError, match="needs a small s"):
        Inputs(EXPERIMENTS[f"ml-kem-512.decaps.{design}"], 0, s + bytes(32), False)


def test_a_file_named_extreme_takes_precedence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("extreme").write_bytes(b"\xf0" * 64)
    inputs = Classes(0, "extreme", False).inputs(EXPERIMENTS["keccak.sha3-512"])
    assert inputs.draw(0, 0, range(1))["input"].tobytes() == b"\xf0" * 64


@pytest.mark.parametrize(("width", "modulus"), [(12, 3329), (16, 3329), (13, 8192), (16, 8192)])
def test_each_share_is_uniform_and_both_give_the_value(width, modulus):
    sharing, size = Sharing(width, modulus), 32 * width
    mask = sharing.mask(draws.random_rows(1, "mask", range(1000), sharing.random_bytes(size)))
    value = np.broadcast_to(mask[0], mask.shape)
    first = sharing.first_share(value, mask)
    assert np.array_equal(sharing.join(first, mask), value)
    assert from_bits(value[0].tobytes(), width).any()
    for share in (first[1:], mask):
        counts = np.bincount(unpack(share, width).ravel(), minlength=modulus)
        assert len(counts) == modulus
        assert chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize(
    ("name", "start", "reason"),
    [("sntrup761.keygen", NO_INVERSE, "no inverse"), ("ntrulpr761.decaps", b"\3", "outside -1..1")],
    ids=["retry", "range"],
)
def test_a_fixed_value_that_ntru_prime_cannot_use_is_refused(name, start, reason):
    experiment = EXPERIMENTS[name]
    Inputs(experiment, 0, experiment.extreme, False)
    with pytest.raises(InputError, match=reason):
        Inputs(experiment, 0, start.ljust(experiment.tested_size, b"\0"), False)
