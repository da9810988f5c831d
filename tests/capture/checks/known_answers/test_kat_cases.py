"""Key checks and signatures in known-answer files, on the host's server."""

import json

import pytest

from pqlab_capture.checks.known_answers.run import run_known_answers
from pqlab_capture.checks.known_answers.vectors import read_vectors
from pqlab_capture.device import Device
from pqlab_capture.errors import InputError
from support.paths import VECTORS
from support.server.host_server import HostLink


@pytest.fixture
def device(servers):
    with HostLink(servers["real"]) as link:
        yield Device(link)


@pytest.fixture
def check(device, tmp_path):
    def call(name, *cases):
        path = tmp_path / f"{name}.jsonl"
        path.write_text("".join(json.dumps(case) + "\n" for case in cases))
        (result,) = run_known_answers(device, [read_vectors(path)])
        assert result.passed + result.failed == len(cases)
        return [failure.reason for failure in result.failures]

    return call


def keys(device, scheme):
    outputs = device.run(device.find(scheme, "keygen"), {}, trng_coins=True).outputs
    return outputs["pk"].hex(), outputs["sk"].hex()


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.parametrize("scheme", ["ml-kem-512", "kyber512", "ml-dsa-44", "dilithium2"])
def test_every_case_of_the_smallest_sets_passes(device, scheme):
    files = [read_vectors(path) for path in sorted(VECTORS.glob(f"{scheme}.*.jsonl"))]
    assert len(files) >= 3
    results = run_known_answers(device, files)
    assert [result.passed for result in results] == [len(file.cases) for file in files]


def test_a_wrong_verdict_on_a_key_says_why(device, check):
    pk, sk = keys(device, "ml-kem-512")
    unreduced, rehashed = "ffff" + pk[4:], sk[:-128] + "00" * 64
    cases = [{"pk": pk}, {"sk": sk}, {"pk": unreduced}, {"sk": rehashed}]
    modulus, digest = check("ml-kem-512.keycheck", *(case | {"valid": True} for case in cases))
    assert "not below 3329" in modulus and "its hash is not that" in digest
    accepted = check("ml-kem-512.keycheck", *(case | {"valid": "False"} for case in cases))
    assert accepted == ["the firmware accepts it, but it is not valid"] * 2


def test_masked_code_checks_public_keys_and_skips_a_seed_of_zeros(device, tmp_path):
    pk, _ = keys(device, "ml-kem-512")
    sealed = []
    for coins in (bytes(32), bytes(range(32))):
        inputs = {"pk": bytes.fromhex(pk), "coins": coins}
        values = inputs | device.run(device.find("ml-kem-512", "encaps"), inputs).outputs
        sealed.append({name: value.hex() for name, value in values.items()})
    checked = [{"pk": pk, "valid": True}, {"pk": "ffff" + pk[4:], "valid": False}]
    files = []
    for name, cases in (("encaps", sealed), ("keycheck", checked)):
        path = tmp_path / f"ml-kem-512.{name}.jsonl"
        path.write_text("".join(json.dumps(case) + "\n" for case in cases))
        files.append(read_vectors(path))
    for masked, counts in ((False, [(2, 0), (2, 0)]), (True, [(1, 1), (2, 0)])):
        results = run_known_answers(device, files, masked=masked)
        assert [(result.passed, result.skipped) for result in results] == counts


def test_masked_code_makes_keys_and_signs_from_seeds_of_zeros(device, tmp_path):
    files = []
    for scheme, name in ("ml-kem-512", "keygen"), ("ml-dsa-44", "keygen"), ("ml-dsa-44", "sign"):
        operation = device.find(scheme, name)
        inputs = {"coins": bytes(operation.buffers["coins"].size)}
        if name == "sign":
            inputs |= {"sk": bytes.fromhex(keys(device, scheme)[1]), "msg": bytes(59)}
        values = inputs | device.run(operation, inputs).outputs
        path = tmp_path / f"{scheme}.{name}.jsonl"
        path.write_text(json.dumps({field: value.hex() for field, value in values.items()}))
        files.append(read_vectors(path))
    results = run_known_answers(device, files, masked=True)
    assert [(result.passed, result.skipped) for result in results] == [(1, 0)] * 3


def test_signatures_of_a_wrong_length_are_cases_like_any_other(device, check):
    pk, sk = keys(device, "ml-dsa-44")
    inputs = {"sk": bytes.fromhex(sk), "msg": bytes(59)}
    sig = device.run(device.find("ml-dsa-44", "sign"), inputs, deterministic=True).outputs["sig"]
    case = {"msg": "00" * 59, "sig": sig.hex()}
    assert check("ml-dsa-44.sign", case | {"sk": sk, "coins": []}) == []
    assert len(check("ml-dsa-44.sign", case | {"sk": sk, "coins": [], "ctx": "01"})) == 1
    case |= {"pk": pk, "valid": True}
    lengths = [case | {"sig": given.hex()} for given in (sig, sig[:-1], sig + b"\0", b"")]
    assert check("ml-dsa-44.verify", *lengths) == ["it is valid, but the firmware refuses it"] * 3


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("ml-dsa-44.verify", {"interface": "prehash"}, "write one of pure, internal, mu"),
        ("ml-dsa-44.verify", {"interface": "mu"}, "the field 'mu' is missing"),
        ("ml-dsa-44.verify", {"valid": "maybe"}, "write one of true, false"),
        ("ml-dsa-44.verify", {"ctx": "00" * 256}, "takes at most 255"),
        ("ml-dsa-44.verify", {"ctx": "00", "interface": "internal"}, "takes none"),
        ("dilithium2.verify", {"ctx": "00"}, "dilithium2 takes no context"),
        ("ml-dsa-44.sign", {"sk": "00" * 2560, "coins": ["00"]}, "'coins' has 1 bytes, not 32"),
        ("ml-kem-512.keycheck", {"sk": "00"}, "either 'pk' or 'sk'"),
    ],
)
def test_a_malformed_case_is_named(check, name, change, cause):
    case = {"pk": "00" * 1312, "msg": "", "sig": "", "valid": False}
    with pytest.raises(InputError, match=f"{name}.jsonl:1: .*{cause}"):
        check(name, case | change)
