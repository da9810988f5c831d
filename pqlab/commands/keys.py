"""`pqlab keygen`, `encaps` and `decaps`: one operation on the target, with files."""

from typing import Annotated

import typer

from pqlab.commands import common
from pqlab.commands.key_files import Request, operate
from pqlab.commands.key_options import (
    READ,
    READ_KEY,
    WRITE,
    ForceOption,
    HexOption,
    MaskedOption,
    Options,
    SchemeArgument,
    TestSeedOption,
    file_option,
)
from pqlab_capture.errors import InputError


def keygen(
    scheme: SchemeArgument,
    pk: Annotated[str, file_option("pk", WRITE)],
    sk: Annotated[str, file_option("sk", WRITE)],
    from_seed: Annotated[
        str | None,
        typer.Option(
            "--from-seed",
            metavar="FILE",
            help="Derive the keys from this secret seed: raw, hex, or PKCS#8 that holds one.",
        ),
    ] = None,
    pem: Annotated[
        bool,
        typer.Option(
            "--pem", help="Write SubjectPublicKeyInfo and PKCS#8, in PEM. For ML-KEM and ML-DSA."
        ),
    ] = False,
    der: Annotated[bool, typer.Option("--der", help="Write the same in DER.")] = False,
    masked: MaskedOption = False,
    as_hex: HexOption = False,
    force: ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    seed: TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Make a key pair on the target, for a KEM or a signature scheme."""
    options = Options(as_hex, force, target, image, serial_number, cpu, profile, seed, as_json)
    if pem + der + as_hex > 1:
        raise InputError("--pem, --der and --hex each say how to write the keys; give one of them")
    request = Request(
        scheme,
        "keygen",
        {} if from_seed is None else {"seed": from_seed},
        {"pk": pk, "sk": sk},
        masked=masked,
        encoding="pem" if pem else "der" if der else "raw",
    )
    operate(request, options)


def encaps(
    scheme: SchemeArgument,
    pk: Annotated[str, file_option("pk", READ_KEY)],
    ct: Annotated[str, file_option("ct", WRITE)],
    ss: Annotated[str, file_option("ss", WRITE)],
    masked: MaskedOption = False,
    as_hex: HexOption = False,
    force: ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    seed: TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Make a shared secret and its ciphertext on the target.

    A public key that fails its scheme's check is refused, with exit status 2.
    """
    options = Options(as_hex, force, target, image, serial_number, cpu, profile, seed, as_json)
    operate(Request(scheme, "encaps", {"pk": pk}, {"ct": ct, "ss": ss}, masked=masked), options)


def decaps(
    scheme: SchemeArgument,
    sk: Annotated[str, file_option("sk", READ_KEY)],
    ct: Annotated[str, file_option("ct", READ)],
    ss: Annotated[str, file_option("ss", WRITE)],
    masked: MaskedOption = False,
    as_hex: HexOption = False,
    force: ForceOption = False,
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    serial_number: common.SerialNumberOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    seed: TestSeedOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """Check the secret key, and recover a shared secret, on the target.

    A damaged ciphertext, or one for another key, gives an unrelated secret and no error. The key is
    checked in a run of its own, which the printed cycles leave out.
    """
    options = Options(as_hex, force, target, image, serial_number, cpu, profile, seed, as_json)
    operate(Request(scheme, "decaps", {"sk": sk, "ct": ct}, {"ss": ss}, masked=masked), options)
