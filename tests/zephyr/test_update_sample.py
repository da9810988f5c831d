"""samples/secure_update, with an update that the README's commands have signed."""

import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA44PrivateKey, MLDSA65PrivateKey
from filelock import FileLock

from pqlab_capture.firmware import cache_directory
from pqlab_sim import Event, Image, Machine
from support.paths import ROOT
from support.zephyr.builds import west_build
from support.zephyr.images import build

SAMPLE = ROOT / "samples/secure_update"
SLOT, SLOT_BYTES = 0x0802_0000, 512 << 10
HEADER, IMAGE, SIGNATURE = 12, 400 << 10, 3309
LONGEST = SLOT_BYTES - HEADER - SIGNATURE
CONTEXT = b"firmware update"
NOT_VALID = "refused: the signature is not valid"
TOO_LONG = "refused: the length does not fit the slot"
EMPTY = "refused: the slot holds no update"
PEM, DER = serialization.Encoding.PEM, serialization.Encoding.DER


def public_file(key, encoding=PEM):
    return key.public_key().public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo)


def sign(key, image, context=CONTEXT):
    signed = struct.pack("<4sII", b"PQUP", 7, len(image)) + image
    return signed + key.sign(signed, context)


def has_openssl():
    listing = ["openssl", "list", "-signature-algorithms"]
    return shutil.which("openssl") and b"ML-DSA-65" in subprocess.check_output(listing)


def follow_readme(folder):
    """Return the private key. The public key and the update are left in `folder`."""
    keys, signing, _ = re.findall(r"```sh\n(.*?)```", (SAMPLE / "README.md").read_text(), re.S)
    (folder / "pqlab").symlink_to(ROOT)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", keys + signing], cwd=folder, env={"PATH": path}, check=True)
    as_seed = ["-provparam", "ml-dsa.output_formats=seed-only"]  # the form `cryptography` reads
    private = subprocess.check_output(["openssl", "pkey", "-in", folder / "private.pem", *as_seed])
    return serialization.load_pem_private_key(private, None)


@pytest.fixture(scope="module")
def signer(tmp_path_factory):
    """A new key, its update, and the sample built for it. Without OpenSSL, `cryptography` signs."""
    folder = tmp_path_factory.mktemp("update")
    if has_openssl():
        key = follow_readme(folder)
    else:
        key = MLDSA65PrivateKey.generate()
        (folder / "public.pem").write_bytes(public_file(key))
        (folder / "update.bin").write_bytes(sign(key, os.urandom(IMAGE)))
    public = cache_directory() / "update_public.pem"  # one place, so that the build is kept
    public.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(public.with_suffix(".lock")):
        shutil.copy(folder / "public.pem", public)
        option = f'-DCONFIG_UPDATE_PUBLIC_KEY="{public}"'
        made = west_build("cw308_stm32f4", "--", option, source="samples/secure_update")
        elf = shutil.copy(made.elf, folder)
    update = (folder / "update.bin").read_bytes()
    return SimpleNamespace(key=key, elf=elf, update=update, folder=folder)


def verdict(elf, update):
    machine = Machine(Image(elf))
    machine.write_flash(SLOT, update)
    said = b""
    while said.count(b"\n") < 2:
        assert machine.run(200_000_000, Event.TRANSMITTED)
        said += machine.uart_read()
    return said.decode().splitlines()[1]


def test_a_signed_update_is_accepted(signer):
    command = [sys.executable, "-m", "pqlab", "sim", signer.elf, "--load", f"{SLOT:#x}=update.bin"]
    done = subprocess.run(command, cwd=signer.folder, input="", capture_output=True, text=True)
    assert done.stdout.splitlines()[-1] == "accepted: version 7, 409600 bytes"


@pytest.mark.parametrize("length", [0, 257, LONGEST])
def test_any_length_that_fits_is_accepted(signer, length):
    update = sign(signer.key, os.urandom(length))
    assert verdict(signer.elf, update) == f"accepted: version 7, {length} bytes"


FLIPS = {
    "magic": (0, EMPTY),
    "version": (4, NOT_VALID),
    "length": (8, NOT_VALID),
    "image, first byte": (HEADER, NOT_VALID),
    "image, last byte": (HEADER + IMAGE - 1, NOT_VALID),
    "signature, challenge": (HEADER + IMAGE, NOT_VALID),
    "signature, response": (HEADER + IMAGE + 1000, NOT_VALID),
    "signature, hints": (HEADER + IMAGE + SIGNATURE - 1, NOT_VALID),
}


@pytest.mark.parametrize(("offset", "expected"), FLIPS.values(), ids=FLIPS)
def test_a_flipped_bit_is_refused(signer, offset, expected):
    update = bytearray(signer.update)
    update[offset] ^= 1
    assert verdict(signer.elf, update) == expected


@pytest.mark.parametrize("length", [LONGEST + 1, 2**31, 2**32 - HEADER, 2**32 - 1])
def test_a_length_past_the_slot_is_refused(signer, length):
    update = signer.update[:8] + length.to_bytes(4, "little") + signer.update[HEADER:]
    assert verdict(signer.elf, update) == TOO_LONG


def test_an_erased_slot_and_half_a_download_are_refused(signer):
    assert verdict(signer.elf, b"") == EMPTY
    assert verdict(signer.elf, signer.update[: IMAGE // 2]) == NOT_VALID


def test_another_key_or_context_is_refused(signer):
    assert verdict(signer.elf, sign(MLDSA65PrivateKey.generate(), b"image")) == NOT_VALID
    assert verdict(signer.elf, sign(signer.key, b"image", context=b"")) == NOT_VALID


def test_only_this_checkouts_verification_is_linked():
    made = build("update-sample")
    assert f'"{ROOT}/zephyr"' in (made.directory / "zephyr_modules.txt").read_text()
    names = [symbol.name for symbol in Image(made.elf).symbols if "pqlab" in symbol.name]
    assert "pqlab_sig_verify_mu" in names
    assert not [n for n in names if re.search("_sign(_|$)|keygen|kem|dsa_(44|87)|dilithium", n)]


def embed(folder, content):
    (folder / "key").write_bytes(content)
    command = [sys.executable, SAMPLE / "embed_key.py", "key", "array"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return done.stderr or bytes(map(int, (folder / "array").read_text().split(",")))


def test_the_build_takes_a_public_key_in_pem_or_der_and_nothing_else(tmp_path):
    key = MLDSA65PrivateKey.generate()
    pem = public_file(key)
    for content in (pem, pem.replace(b"\n", b"\r\n"), b"\xef\xbb\xbf" + pem, public_file(key, DER)):
        assert embed(tmp_path, content) == key.public_key().public_bytes_raw()
    private = key.private_bytes(
        PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    for content in (private, public_file(MLDSA44PrivateKey.generate()), pem[:-100], b""):
        assert embed(tmp_path, content).startswith("key is no ML-DSA-65 public key")
