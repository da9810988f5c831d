"""The key commands and functions with `--masked`."""

import json
from pathlib import Path

import pytest

import pqlab as api
from pqlab_capture.errors import InputError


@pytest.mark.parametrize(
    ("scheme", "lines"),
    [
        (
            "ml-kem-512",
            ["encaps --pk pk --ct ct --ss ss --seed 2", "decaps --sk sk --ct ct --ss ss2"],
        ),
        (
            "lightsaber",
            ["encaps --pk pk --ct ct --ss ss --seed 2", "decaps --sk sk --ct ct --ss ss2"],
        ),
        ("ml-dsa-44", ["sign --sk sk --msg pk --context a --sig sig --seed 2"]),
        ("dilithium2", ["sign --sk sk --msg pk --sig sig --deterministic"]),
    ],
)
@pytest.mark.slow
def test_the_files_are_those_of_the_unmasked_operations(pqlab, scheme, lines):
    def run(flags):
        commands = ["keygen --pk pk --sk sk --seed 1", *lines]
        reports = [json.loads(pqlab(f"{line} {scheme} --json {flags}").out) for line in commands]
        return reports, {path: path.read_bytes() for path in Path().iterdir()}

    (plain, expected), (masked, files) = run(""), run("--masked --force")
    assert files == expected
    for without, within in zip(plain, masked, strict=True):
        assert (without["masked"], within["masked"]) == (False, True)
        assert within["cycles"] > without["cycles"]


@pytest.mark.parametrize("scheme", ["ml-kem-512", "lightsaber"])
def test_a_malformed_key_is_refused(pqlab, scheme):
    pqlab(f"keygen {scheme} --pk pk --sk sk")
    pqlab(f"encaps {scheme} --pk pk --ct ct --ss ss --masked")
    Path("sk").write_bytes(b"\x95" * Path("sk").stat().st_size)
    error = pqlab(f"decaps {scheme} --sk sk --ct ct --ss ss2 --masked", status=2).err
    assert "has the right size but is no" in error
    assert not Path("ss2").exists()


def test_the_python_functions():
    with api.connect() as target:
        pk, sk = api.keygen("ml-dsa-44", masked=True, target=target)
        signature = api.sign("ml-dsa-44", sk, b"hello", masked=True, target=target)
        assert api.verify("ml-dsa-44", pk, signature, b"hello", target=target)
        with pytest.raises(InputError, match="is no ml-dsa-44 secret key"):
            api.sign("ml-dsa-44", b"\xff" * len(sk), b"hello", masked=True, target=target)
