"""Files in the layouts of ACVP and Wycheproof, made here with kyber-py and dilithium-py."""

import copy
import hashlib
import json

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512

from pqlab.cli import run
from pqlab_capture.checks.known_answers.files import read_files
from pqlab_capture.checks.known_answers.run import run_known_answers
from pqlab_capture.device import Device
from pqlab_capture.errors import InputError
from support.server.host_server import HostLink

D, Z, M, SEED, RND = (bytes([number]) * 32 for number in range(1, 6))
EK, DK = ML_KEM_512.key_derive(D + Z)
K, C = ML_KEM_512._encaps_internal(EK, M)
UNREDUCED, REHASHED = b"\xff\xff" + EK[2:], DK[:-64] + bytes(32) + Z
PK, SK = ML_DSA_44.key_derive(SEED)
PURE = b"\0\2id" + b"text"
HASHED = b"\1\2id" + bytes.fromhex("0609608648016503040204") + hashlib.sha224(b"text").digest()
MU = hashlib.shake_256(SK[64:128] + PURE).digest(64)
SIG, HEDGED, HASH_SIG = (
    ML_DSA_44._sign_internal(SK, message, rnd)
    for message, rnd in ((PURE, bytes(32)), (PURE, RND), (HASHED, bytes(32)))
)

EXTERNAL = {"signatureInterface": "external", "preHash": "pure"}
INTERNAL = {"signatureInterface": "internal", "externalMu": False}
TEXT = {"message": b"text", "context": b"id"}
# A group's fields, a test's question, and the signature.
INTERFACES = [
    (EXTERNAL, TEXT | {"hashAlg": "none"}, SIG),
    (EXTERNAL | {"preHash": "preHash"}, TEXT | {"hashAlg": "SHA2-224"}, HASH_SIG),
    (INTERNAL, {"message": PURE}, SIG),
    (INTERNAL | {"externalMu": True}, {"mu": MU}, SIG),
    ({}, {"message": PURE}, SIG),
]
# Each row is a group's fields, a test's question and its answer.
ACVP = {
    "ML-KEM keyGen": [({}, {"d": D, "z": Z}, {"ek": EK, "dk": DK})],
    "ML-KEM encapDecap": [
        ({"function": "encapsulation"}, {"ek": EK, "m": M}, {"c": C, "k": K}),
        ({"function": "decapsulation"}, {"dk": DK, "c": C}, {"k": K}),
        ({"function": "decapsulation", "dk": DK}, {"c": C}, {"k": K}),
        ({"function": "decapsulation", "keyFormat": "seed"}, {"d": D, "z": Z, "c": C}, {"k": K}),
        ({"function": "encapsulationKeyCheck"}, {"ek": EK}, {"testPassed": True}),
        ({"function": "encapsulationKeyCheck"}, {"ek": UNREDUCED}, {"testPassed": False}),
        ({"function": "decapsulationKeyCheck"}, {"dk": DK}, {"testPassed": True}),
        ({"function": "decapsulationKeyCheck"}, {"dk": REHASHED}, {"testPassed": False}),
    ],
    "ML-DSA keyGen": [({}, {"seed": SEED}, {"pk": PK, "sk": SK})],
    "ML-DSA sigGen": [
        *(
            (group | {"deterministic": True}, test | {"sk": SK}, {"signature": sig})
            for group, test, sig in INTERFACES
        ),
        (
            EXTERNAL | {"deterministic": False, "keyFormat": "seed"},
            TEXT | {"seed": SEED, "rnd": RND},
            {"signature": HEDGED},
        ),
    ],
    "ML-DSA sigVer": [
        (group, test | {"pk": PK, "signature": given}, {"testPassed": given == sig})
        for group, test, sig in INTERFACES
        for given in (sig, bytes(32) + sig[32:])
    ],
}
VALID, INVALID = {"result": "valid"}, {"result": "invalid"}
SIGN, VERIFY = {"type": "MlDsaSign"}, {"type": "MlDsaVerify", "publicKey": PK}
SIGNED = {"msg": b"text", "ctx": b"id"}
WYCHEPROOF = {
    "ML-KEM": [
        ({"type": "MLKEMKeyGen"}, {"seed": D + Z}, VALID | {"ek": EK, "dk": DK}),
        ({"type": "MLKEMEncapsTest"}, {"ek": EK, "m": M}, VALID | {"c": C, "K": K}),
        ({"type": "MLKEMEncapsTest"}, {"ek": UNREDUCED, "m": M, "c": C, "K": K}, INVALID),
        ({"type": "MLKEMTest"}, {"seed": D + Z, "c": C}, VALID | {"ek": EK, "K": K}),
        ({"type": "MLKEMDecapsValidationTest"}, {"dk": DK, "c": C}, VALID | {"K": K}),
        ({"type": "MLKEMDecapsValidationTest"}, {"dk": REHASHED, "c": C, "K": K}, INVALID),
    ],
    "ML-DSA-44": [
        (SIGN | {"privateSeed": SEED, "publicKey": PK}, SIGNED, VALID | {"mu": MU, "sig": SIG}),
        (SIGN | {"privateKey": SK}, {"mu": MU, "rnd": RND}, VALID | {"sig": HEDGED}),
        (SIGN | {"privateKey": SK[:128] + b"\xff" + SK[129:]}, SIGNED | {"sig": b""}, INVALID),
        (SIGN | {"privateKey": SK}, {"mu": MU, "rnd": bytes(32)}, VALID | {"sig": SIG}),
        (VERIFY, SIGNED | {"sig": SIG}, VALID),
        (VERIFY, SIGNED | {"sig": SIG + b"\0"}, INVALID),
        (VERIFY, {"msg": b"text", "sig": SIG}, INVALID),
    ],
}


def document(kind, rows, questions=True, answers=True):
    algorithm, _, mode = kind.partition(" ")
    header = {"algorithm": algorithm} | ({"vsId": 1, "mode": mode} if mode else {})
    parameters = {"parameterSet": "ML-KEM-512" if "KEM" in kind else "ML-DSA-44"}
    groups = [
        (parameters | group if questions else {})
        | {"tests": [{"tcId": n} | (question if questions else {}) | (answer if answers else {})]}
        for n, (group, question, answer) in enumerate(rows, 1)
    ]
    return header | {"testGroups": groups}


def save(path, content, encoding="utf-8"):
    path.write_text(json.dumps(content, indent=1, default=lambda b: b.hex().upper()), encoding)
    return path


def save_pair(folder, kind):
    save(folder / "expectedResults.json", document(kind, ACVP[kind], questions=False))
    return save(folder / "prompt.json", document(kind, ACVP[kind], answers=False))


def spoilt(rows):
    """Every row once for each part of its answer, with that part wrong."""
    for group, question, answer in rows:
        for name, value in answer.items():
            if isinstance(value, bytes):
                wrong = [value[:-1] + bytes([value[-1] ^ 1]), value[:-1]]
            else:
                wrong = [{"valid": "invalid", "invalid": "valid"}.get(value, not value)]
            yield from ((group, question, answer | {name: each}) for each in wrong)


@pytest.fixture
def check(servers):
    with HostLink(servers["real"]) as link:
        device = Device(link)
        yield lambda *paths, masked=False: run_known_answers(
            device, read_files(paths), masked=masked
        )


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("kind", ACVP | WYCHEPROOF)
def test_right_answers_pass_and_every_wrong_one_fails(check, tmp_path, kind, masked):
    rows = (ACVP | WYCHEPROOF)[kind]
    wrong = list(spoilt(rows))
    save(tmp_path / "internalProjection.json", document(kind, rows))
    save(tmp_path / "wrong.json", document(kind, wrong))
    results = check(tmp_path, masked=masked)
    counts = [(result.passed, result.failed, result.skipped) for result in results]
    assert counts == [(len(rows), 0, 0), (0, len(wrong), 0)]


@pytest.mark.parametrize("kind", ACVP)
def test_either_half_of_a_pair_stands_for_both(check, tmp_path, kind):
    prompt = save_pair(tmp_path, kind)
    for paths in ([prompt], [tmp_path / "expectedResults.json"], [tmp_path]):
        (result,) = check(*paths)
        assert (result.passed, result.failed) == (len(ACVP[kind]), 0)


def test_what_cannot_be_run_is_counted_with_its_reason(check, tmp_path):
    encaps = {"type": "MLKEMEncapsTest", "parameterSet": "ML-KEM-512"}
    sealed = dict(zip("Kc", ML_KEM_512._encaps_internal(EK, bytes(32)), strict=True))
    rows = [
        (encaps, {"ek": EK[1:], "m": M}, INVALID),
        (encaps, {"ek": EK[1:], "m": M}, VALID | {"c": C, "K": K}),
        (encaps, {"ek": EK, "m": bytes(32)}, VALID | sealed),
        (VERIFY, {"msg": b"", "ctx": bytes(256), "sig": SIG}, INVALID),
        ({"type": "AeadTest"}, {}, VALID),
    ]
    save(tmp_path / "a.json", document("ML-DSA-44", rows))
    save(tmp_path / "b.json", document("SLH-DSA keyGen", [({}, {}, {})] * 2))
    mixed, foreign = check(tmp_path, masked=True)
    assert (mixed.passed, mixed.failed, list(mixed.skips.values())) == (0, 1, [1] * 4)
    for reason in ("pk has a wrong", "all zeros", "context has a wrong", "AeadTest"):
        assert reason in mixed.skip_reason
    assert foreign.skips == {"pqlab runs no ACVP tests of SLH-DSA keyGen": 2}


def test_a_set_that_the_firmware_leaves_out_is_skipped(servers, tmp_path):
    with HostLink(servers["real"]) as link:
        device = Device(link)
        device.operations = [op for op in device.operations if op.scheme != "ml-kem-512"]
        (result,) = run_known_answers(device, read_files([save_pair(tmp_path, "ML-KEM keyGen")]))
    assert result.skipped == 1 and "no scheme 'ml-kem-512'" in result.skip_reason


def test_the_command_runs_a_folder_as_acvp_publishes_it(capsys, tmp_path):
    kind = "ML-KEM encapDecap"
    save_pair(tmp_path, kind)
    sent = [{"acvVersion": "1.0"}, document(kind, ACVP[kind])]
    save(tmp_path / "internalProjection.json", sent, "utf-16")
    save(tmp_path / "registration.json", {"vsId": 1, "algorithm": "ML-KEM"})
    save(tmp_path / "validation.json", {"vsId": 1, "tests": []})
    assert run(["kat", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert "16 passed, 0 failed, 0 skipped" in printed and printed.count("holds no cases") == 2
    assert run(["kat", str(tmp_path / "validation.json")]) == 2
    wrong = save(tmp_path / "wrong.json", document(kind, list(spoilt(ACVP[kind]))[:1]))
    assert run(["kat", str(wrong)]) == 1
    assert "wrong.json, tcId 1 failed: byte 767 of ct" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda results: results["testGroups"].pop(), "only one of .* has tcId 8"),
        (lambda results: results["testGroups"][0]["tests"].append({"tcId": 99}), "has tcId 99"),
        (lambda results: results["testGroups"][0]["tests"].append({"tcId": 2}), "tcId 2 twice"),
        (lambda results: results["testGroups"][0]["tests"].append({}), "has no 'tcId'"),
        (lambda results: results["testGroups"][0]["tests"][0].pop("k"), "tcId 1: the field 'k'"),
        (lambda results: results["testGroups"][0]["tests"][0].update(k="xy"), "'k' is not hex"),
        (lambda results: results["testGroups"][0].update(parameterSet="MLKEM512"), "write one of"),
        (lambda results: results.update(vsId=2), "differ in 'vsId'"),
        (lambda results: results.update(testGroups=[1]), "'testGroups' is no list of objects"),
    ],
)
def test_answers_that_do_not_fit_their_questions(tmp_path, change, cause):
    kind = "ML-KEM encapDecap"
    prompt = save_pair(tmp_path, kind)
    results = copy.deepcopy(document(kind, ACVP[kind], questions=False))
    change(results)
    save(tmp_path / "expectedResults.json", results)
    with pytest.raises(InputError, match=cause):
        read_files([prompt])


def test_files_that_are_not_whole(tmp_path):
    prompt = save_pair(tmp_path, "ML-KEM keyGen")
    (tmp_path / "expectedResults.json").unlink()
    (tmp_path / "cut.json").write_text(prompt.read_text()[:-20])
    save(tmp_path / "empty.json", document("ML-KEM", []))
    for name, cause in [
        ("prompt.json", "put expectedResults.json beside it"),
        ("cut.json", r"not JSON \(.* at line \d+"),
        ("empty.json", "has no cases"),
    ]:
        with pytest.raises(InputError, match=cause):
            read_files([tmp_path / name])
