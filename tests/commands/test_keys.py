"""keygen, encaps and decaps, as a user runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from doubles import Bench
from pqlab.commands import common
from pqlab_capture.firmware import cache_directory
from pqlab_capture.targets import connect

KEYGEN = "keygen saber --pk pk --sk sk"
ENCAPS = "encaps saber --pk pk --ct ct --ss ss"
DECAPS = "decaps saber --sk sk --ct ct --ss ss2"


def content(name):
    return Path(name).read_bytes()


def listing():
    return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(("scheme", "flag"), [("lightsaber", ""), ("FireSaber", "--hex")])
def test_both_sides_get_one_secret_and_it_is_never_printed(pqlab, scheme, flag):
    lines = [f"{line} {flag}".replace("saber", scheme) for line in (KEYGEN, ENCAPS, DECAPS)]
    printed = [pqlab(line) for line in lines]
    decode = (lambda data: bytes.fromhex(data.decode())) if flag else bytes
    assert content("ss") == content("ss2")
    assert len(decode(content("ss"))) == 32
    for out, err in printed:
        assert "modelled cycles" in out and "bytes of stack" in out and not err
        assert not any(decode(content(name))[:8].hex() in out for name in ("sk", "ss"))
    assert {path.name for path in listing()} == {"pk", "sk", "ct", "ss", "ss2"}
    assert {Path(name).stat().st_mode & 0o777 for name in ("sk", "ss", "ss2")} == {0o600}


def test_json_gives_the_devices_own_figures(pqlab):
    pqlab(KEYGEN)
    pqlab(ENCAPS)
    report = json.loads(pqlab(f"{DECAPS} --json").out)
    device = connect().device
    result = device.run(device.find("saber", "decaps"), {n: content(n) for n in ("sk", "ct")})
    assert result.outputs["ss"] == content("ss2")
    assert report == {
        "scheme": "saber",
        "op": "decaps",
        "masked": False,
        "cycles": result.cycles,
        "timing": "modelled",
        "stack_bytes": device.stack_bytes(),
        "coins": None,
        "simulated": True,
        "firmware": device.identity,
        "files": {"ss": "ss2"},
    }


@pytest.mark.parametrize(
    ("line", "secret"),
    [("keygen saber --pk - --sk -", "sk"), ("encaps saber --pk pk --ct - --ss -", "ss")],
)
@pytest.mark.slow
def test_results_repeat_only_with_a_seed_and_then_it_says_so(pqlab, line, secret):
    pqlab(KEYGEN)
    runs = [pqlab(f"{line} --json {seed}") for seed in ("", "", *["--seed 0"] * 2, "--seed 1")]
    reports = [json.loads(out) for out, _ in runs]
    assert [report["coins"] for report in reports] == ["system"] * 2 + ["seed"] * 3
    assert ["NOT SECRET" in err for _, err in runs] == [False] * 2 + [True] * 3
    assert reports[2] == reports[3]
    assert len({report[secret] for report in reports}) == 4


def test_standard_streams_carry_the_value_alone(pqlab):
    pqlab(KEYGEN)
    pqlab(ENCAPS)
    command = [sys.executable, "-m", "pqlab", "decaps", "saber", "--sk=~/sk", "--ct=-", "--ss=-"]
    piped = content("ct").hex(" ").upper().encode("utf-16")
    home = os.environ | {"HOME": str(Path.cwd()), "PQLAB_CACHE": str(cache_directory())}
    done = subprocess.run(command, input=piped, capture_output=True, check=True, env=home)
    assert done.stdout.decode() == content("ss").hex() + "\n"
    assert b"modelled cycles" in done.stderr


def test_a_key_from_a_boards_trng_works_with_the_simulator(pqlab):
    with Bench() as bench:
        out, _ = pqlab(f"{KEYGEN} --target chipwhisperer")
        pqlab(ENCAPS)
        pqlab(f"{DECAPS} --target chipwhisperer")
    assert "measured cycles" in out and "coins from the board's TRNG" in out
    assert content("ss") == content("ss2")
    assert (bench.connections, bench.overruns) == (0, 0)


def test_force_replaces_and_makes_private(pqlab):
    Path("sk").write_text("old")
    Path("sk").chmod(0o644)
    pqlab(f"{KEYGEN} --force")
    assert (len(content("sk")), Path("sk").stat().st_mode & 0o777) == (2304, 0o600)
    assert len(listing()) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("keygen saber --pk new --sk old", "old exists; choose another name, or add --force"),
        ("keygen saber --pk old --sk new", "old exists"),
        ("keygen saber --pk new --sk folder/../new", "two outputs would go to"),
        ("keygen saber --pk new --sk absent/sk", "cannot write absent/sk: No such file"),
        ("keygen saber --pk new --sk old/sk", "cannot write old/sk: Not a directory"),
        ("keygen saber --pk new --sk folder --force", "folder is a folder"),
        ("keygen saber --pk new --sk fifo --force", "fifo is a device or a pipe"),
        ("keygen saber --pk new --sk link --force", "link is a symbolic link"),
        ("keygen saber --pk new --sk dangling", "dangling is a symbolic link"),
        ("keygen saber --pk new --sk old --image old --force", "old is also an input"),
        ("keygen saber --pk - --sk -", "--pk and --sk both use standard output"),
        ("encaps saber --pk old --ct new --ss old --force", "old is also an input"),
        ("encaps saber --pk link --ct old --ss new --force", "old is also an input"),
        ("encaps saber --pk old --ct twin --ss new --force", "twin is also an input"),
        ("encaps saber --pk absent --ct new --ss -", "cannot read absent: No such file"),
        ("decaps saber --sk - --ct - --ss new", "--sk and --ct both read standard input"),
    ],
)
def test_bad_files_are_refused_before_any_work(pqlab, monkeypatch, line, cause):
    Path("old").write_text("precious")
    Path("folder").mkdir()
    Path("link").symlink_to("old")
    Path("twin").hardlink_to("old")
    Path("dangling").symlink_to("nowhere")
    os.mkfifo("fifo")
    before = listing()
    monkeypatch.setattr(common, "open_target", lambda *_: pytest.fail("the target was opened"))
    out, err = pqlab(line, status=2)
    assert cause in err and not out
    assert listing() == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            "encaps firesaber --pk pk --ct new --ss -",
            "pk holds 992 bytes that are not hex; a firesaber public key needs 1312 raw bytes or "
            "2624 hex digits, and this would fit a saber public key",
        ),
        ("decaps saber --sk pk --ct ct --ss new", "would fit a saber public key"),
        (
            "decaps saber --sk junk --ct ct --ss new",
            "junk has the right size but is no saber secret",
        ),
        ("encaps ml-kem-512 --pk high --ct new --ss -", "not below 3329 (the modulus check"),
        ("decaps ml-kem-512 --sk rehashed --ct short --ss new", "the hash check of FIPS 203"),
        ("keygen sabre --pk new --sk -", "no scheme 'sabre'; choose from lightsaber, saber"),
        ("keygen keccak --pk new --sk -", "no unmasked keccak.keygen"),
    ],
)
def test_a_wrong_value_or_scheme_is_named(pqlab, line, cause):
    for name, size in (
        ("pk", 992),
        ("ct", 1088),
        ("junk", 2304),
        ("rehashed", 1632),
        ("short", 768),
    ):
        Path(name).write_bytes(b"\x05\xaa" * (size // 2))
    Path("high").write_bytes(b"\xff" * 800)
    before = listing()
    assert cause in pqlab(line, status=2).err
    assert listing() == before
