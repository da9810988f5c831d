"""Known answers through the whole path: command, client, UART, simulated M4."""

import hashlib
import json
from types import SimpleNamespace

import pytest

from pqlab.cli import run
from pqlab_capture.checks.known_answers.names import known_operations
from pqlab_capture.schemes.ntruprime.reference import NO_INVERSE
from support.library.known_answers import CtrDrbg, entry_digest
from support.library.ntru_calls import SNTRUP
from support.library.saber_calls import DIGESTS
from support.paths import VECTORS


def kat(capsys, *arguments):
    status = run(["kat", "--json", *map(str, arguments)])
    out, err = capsys.readouterr()
    return status, json.loads(out) if out else None, err


def counts(report):
    return report["passed"], report["failed"], report["skipped"]


@pytest.fixture
def sha3_file(tmp_path):
    messages = [bytes([index]) * 64 for index in range(3)]
    cases = [{"input": m.hex(), "output": hashlib.sha3_512(m).hexdigest()} for m in messages]
    path = tmp_path / "keccak.sha3-512.jsonl"
    path.write_text("".join(json.dumps(case) + "\n" for case in cases))
    return path


@pytest.mark.parametrize("scheme", DIGESTS)
def test_published_digest(target, scheme):
    def operate(name, **inputs):
        return target.device.run(target.device.find(scheme, name), inputs).outputs

    seed = CtrDrbg(bytes(range(48))).draw(48)
    drbg = CtrDrbg(seed)
    keys = operate("keygen", coins=b"".join(drbg.draw(32) for _ in range(3)))
    sent = operate("encaps", pk=keys["pk"], coins=drbg.draw(32))
    assert operate("decaps", sk=keys["sk"], ct=sent["ct"])["ss"] == sent["ss"]
    assert entry_digest(seed=seed, **keys, **sent) == DIGESTS[scheme]


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.slow
def test_every_saber_file_passes(capsys):
    files = sorted(VECTORS.glob("*saber.*.jsonl"))
    assert len(files) == 9
    status, report, _ = kat(capsys, *files)
    cases = sum(len(file.read_text().splitlines()) for file in files)
    assert (status, counts(report)) == (0, (cases, 0, 0))


def test_coins_for_a_second_draw_must_be_needed(capsys, tmp_path):
    coins = hashlib.shake_128().digest(sum(SNTRUP.keygen_draws))
    keys = dict(zip(("pk", "sk"), map(bytes.hex, SNTRUP.reference.keygen(coins)), strict=True))
    path = tmp_path / "sntrup761.keygen.jsonl"
    draws = {"needed": NO_INVERSE + coins, "spare": coins + NO_INVERSE}
    cases = [{"id": name, "coins": value.hex(), **keys} for name, value in draws.items()]
    path.write_text("\n".join(map(json.dumps, cases)))
    status, report, _ = kat(capsys, path)
    assert (status, counts(report)) == (1, (1, 1, 0))
    assert report["files"][0]["failures"][0]["case"] == "spare"


@pytest.mark.parametrize("flags", [[], ["--masked"]])
def test_a_wrong_answer_fails_and_is_named(capsys, sha3_file, flags):
    status, report, _ = kat(capsys, sha3_file, *flags)
    assert (status, counts(report)) == (0, (3, 0, 0))
    with sha3_file.open("a") as file:
        wrong = hashlib.sha3_512(bytes(64)).digest()[:63] + b"?"
        print(json.dumps({"id": "[b]", "input": "00" * 64, "output": wrong.hex()}), file=file)
    status, report, _ = kat(capsys, sha3_file, *flags)
    assert (status, counts(report)) == (1, (3, 1, 0))
    assert run(["kat", str(sha3_file), *flags]) == 1
    assert f"{sha3_file}:4: '[b]' failed: byte 63 of output" in capsys.readouterr().out


def test_what_the_firmware_lacks_is_skipped_and_never_a_pass(capsys, sha3_file):
    unmasked_only = sha3_file.with_name("ntruhrss701.keygen.jsonl")
    unmasked_only.write_text("{}\n{}\n")
    status, report, _ = kat(capsys, sha3_file.parent, "--masked")
    assert (status, counts(report)) == (0, (3, 0, 2))
    assert "only unmasked" in report["files"][1]["skip_reason"]
    status, report, message = kat(capsys, unmasked_only, "--masked")
    assert (status, counts(report)) == (2, (0, 0, 2))
    assert "nothing was checked: the firmware has no masked ntruhrss701.keygen" in message


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("mlkem512.decaps.jsonl", "'mlkem512' is no scheme; if it is ml-kem-512"),
        ("rot13.keygen.jsonl", "'rot13' is no scheme; name it for dilithium2, "),
        ("saber.decap.jsonl", "is no operation of saber; if it is decaps"),
        ("ml-dsa-44.decaps.jsonl", "is no operation of ml-dsa-44"),
        ("more/mlkem512.decaps.JSON", "is no scheme"),
        ("saber.decaps.jsonl.txt", "the name gives no"),
        ("saber_decaps.txt", "the name gives no"),
        ("PQCkemKAT_2304.rsp", "the name gives no"),
        ("PQCkemKAT_1632.txt", "the name gives no"),
        ("kyber512.dec.txt", "the name gives no"),
        ("more.zip", "the name gives no"),
        ("more/vectors", "the name gives no"),
        ("readme.jsonl", "the name gives no"),
    ],
)
def test_a_file_that_cannot_be_placed_is_never_passed_over(capsys, sha3_file, name, cause):
    stray = sha3_file.parent / name
    stray.parent.mkdir(exist_ok=True)
    stray.write_text("{}\n")
    status, report, message = kat(capsys, sha3_file.parent)
    assert (status, report) == (2, None)
    assert f"{stray}: " in message and cause in message


def test_every_vector_file_below_a_folder_is_run_once(capsys, sha3_file):
    folder = sha3_file.parent
    (folder / "more").mkdir()
    (folder / "more/loop").symlink_to(folder)
    for name in ("keccak.sha3-512.JSONL", "keccak.sha3-512.ndjson", "more/keccak.sha3-512.json"):
        (folder / name).write_text(sha3_file.read_text())
    documents = ("README.md", "readme.txt", "LICENSE", "NIST-NOTICE.txt", "SHA256SUMS")
    for name in (*documents, "make_keygen.py", "._keccak.sha3-512.jsonl"):
        (folder / name).write_text("no vectors")
    status, report, _ = kat(capsys, folder)
    assert (status, counts(report)) == (0, (12, 0, 0))


def test_a_firmware_without_them_knows_the_operations_of_the_whole_one(target):
    known = known_operations(SimpleNamespace(operations=[]))
    assert [str(op) for op in target.device.operations if op.name not in known[op.scheme]] == []


def test_a_case_without_its_answer_is_bad_input(capsys, sha3_file):
    sha3_file.write_text(sha3_file.read_text() + json.dumps({"input": "00" * 64}))
    status, report, message = kat(capsys, sha3_file)
    assert (status, report) == (2, None)
    assert f"{sha3_file}:4: the field 'output' is missing" in message
