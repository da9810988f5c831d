"""sign and verify, as a user runs them, against dilithium-py."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_44

from pqlab.commands import common

SIGN = "sign ml-dsa-44 --sk sk --sig new"
VERIFY = "verify ml-dsa-44 --pk pk --sig sig"
PK, SK = ML_DSA_44.key_derive(bytes(32))
MESSAGE = b"cafe\r\n"  # looks like hex, and is not
SIGNATURE = ML_DSA_44.sign(SK, MESSAGE, "é".encode(), deterministic=True)


@pytest.fixture(autouse=True)
def _files(pqlab):
    mu = ML_DSA_44.prehash_external_mu(PK, MESSAGE, "é".encode())
    for name, value in {"pk": PK, "sk": SK, "msg": MESSAGE, "sig": SIGNATURE, "mu": mu}.items():
        Path(name).write_bytes(value)
    Path("hex").write_text(MESSAGE.hex(" ").upper() + "\r\n", "utf-16")
    Path("framed").write_bytes(b"\0\2" + "é".encode() + MESSAGE)


@pytest.mark.parametrize(
    "subject",
    [
        "--msg msg --context é",
        "--msg hex --msg-hex --context-hex C3:A9",
        "--msg framed --internal",
        "--mu mu",
    ],
)
def test_every_way_to_name_a_message_gives_the_standards_signature(pqlab, subject):
    report = json.loads(pqlab(f"{SIGN} {subject} --deterministic --json").out)
    assert Path("new").read_bytes() == SIGNATURE
    assert (report["op"], report["coins"], report["files"]) == ("sign", None, {"sig": "new"})


def test_a_new_key_signs_an_empty_message_from_standard_input_with_fresh_coins(pqlab):
    pqlab("keygen ml-dsa-44 --pk pk --sk sk --force")
    assert Path("sk").stat().st_mode & 0o777 == 0o600
    command = [sys.executable, "-m", "pqlab", *SIGN.split(), "--msg", "-"]
    done = subprocess.run(command, input=b"", capture_output=True, check=True)
    assert b"coins from the operating system" in done.stdout
    pk, sk, signature = (Path(name).read_bytes() for name in ("pk", "sk", "new"))
    assert ML_DSA_44.verify(pk, b"", signature)
    assert signature != ML_DSA_44.sign(sk, b"", deterministic=True)


def test_the_exit_status_is_the_verdict(pqlab):
    assert "The signature is valid" in pqlab(f"{VERIFY} --msg msg --context é").out
    assert json.loads(pqlab(f"{VERIFY} --msg msg --json", status=1).out)["valid"] is False
    Path("sig").write_bytes(SIGNATURE + b"\n")
    out, err = pqlab(f"{VERIFY} --mu mu", status=1)
    assert "NOT VALID" in out
    assert "holds 2421 bytes that are not hex; an ml-dsa-44 signature needs 2420" in err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (SIGN, "either --msg FILE or --mu FILE"),
        (f"{SIGN} --msg msg --mu mu", "either --msg FILE or --mu FILE"),
        (f"{SIGN} --mu mu --context c", "leave out --context"),
        (f"{SIGN} --msg msg --context c --internal", "--internal takes no context"),
        (f"{SIGN} --msg msg --context c --context-hex 63", "leave one out"),
        (f"{SIGN} --msg msg --context {'é' * 128}", "has 256 bytes; shorten it"),
        (f"{SIGN} --msg msg --context-hex 1:2", "odd number of digits in line 1"),
        (f"{SIGN} --msg msg --context-hex xy", "--context-hex is not hex"),
        (f"{SIGN} --msg pk --msg-hex", "pk is binary, not hex"),
        (f"{SIGN} --msg absent", "cannot read absent: No such file"),
        (f"{SIGN} --msg .", "cannot read .: Is a directory"),
        ("sign ml-dsa-44 --sk sk --msg msg --sig sig", "sig exists"),
        ("sign ml-dsa-44 --sk sk --msg msg --sig msg --force", "msg is also an input"),
        ("sign ml-dsa-44 --sk sk --msg msg --sig sk --force", "sk is also an input"),
        ("sign ml-dsa-44 --sk - --msg - --sig new", "--sk and --msg both read standard input"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(pqlab, monkeypatch, line, cause):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    monkeypatch.setattr(common, "open_target", lambda *_: pytest.fail("the target was opened"))
    assert cause in pqlab(line, status=2).err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sign saber --sk sk --msg msg --sig new", "no unmasked saber.sign;"),
        ("sign ml-dsa-44 --sk pk --msg msg --sig new", "or an ml-dsa-44 public key"),
        ("sign ml-dsa-44 --sk junk --msg msg --sig new", "lies outside the scheme's range"),
        ("verify dilithium2 --pk pk --sig sig --msg msg --context c", "takes no context"),
    ],
)
def test_a_wrong_key_or_scheme_is_named(pqlab, line, cause):
    Path("junk").write_bytes(b"\xff" * len(SK))
    assert cause in pqlab(line, status=2).err
    assert not Path("new").exists()
