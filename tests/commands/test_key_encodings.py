"""Keys in PEM and DER, as seeds and in certificates: the right key, or an error with the cause."""

import json
from pathlib import Path

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from hypothesis import given
from hypothesis import strategies as st
from kyber_py.ml_kem import ML_KEM_512

import pqlab as api
from pqlab.key_encodings import EncodingError, Sizes, decode_key
from pqlab.key_jobs import KeyJobs
from pqlab_capture import oneshot
from pqlab_capture.bytefile import ByteFile
from support.oracles.key_files import (
    ML_DSA_44_OID,
    ML_DSA_65_OID,
    ML_KEM_512_OID,
    armour,
    certificate,
    pkcs8,
    private_forms,
    spki,
    tlv,
)

SEED, OTHER_SEED, KEM_SEED = bytes(range(32)), bytes(range(1, 33)), bytes(range(64))
PK, SK = ML_DSA_44.key_derive(SEED)
OTHER_PK, OTHER_SK = ML_DSA_44.key_derive(OTHER_SEED)
EK, DK = ML_KEM_512.key_derive(KEM_SEED)
FORMS = private_forms(SEED, SK, PK)
SIZES = Sizes(len(PK), len(SK), len(SEED))


def private(content, pk=None, oid=ML_DSA_44_OID):
    return armour("PRIVATE KEY", pkcs8(oid, content, pk))


def issued(pk, subject, issuer):
    return armour("CERTIFICATE", certificate(spki(ML_DSA_44_OID, pk), subject, issuer))


def flipped(value, at):
    return value[:at] + bytes([value[at] ^ 1]) + value[at + 1 :]


PUBLIC_DER = spki(ML_DSA_44_OID, PK)
PUBLIC, PRIVATE = armour("PUBLIC KEY", PUBLIC_DER), private(FORMS["seed-only"])
LEAF, ROOT = issued(PK, "device", "root"), issued(OTHER_PK, "root", "root")
ENCRYPTED = tlv(0x30, tlv(0x30, tlv(6, bytes.fromhex("2a864886f70d01050d"))), tlv(4, bytes(64)))
PKCS12 = tlv(
    0x30, tlv(2, b"\3"), tlv(0x30, tlv(6, bytes.fromhex("2a864886f70d010701")), tlv(0xA0, tlv(4)))
)


@pytest.fixture(scope="module")
def target():
    return api.connect()


@pytest.fixture
def read(target):
    def call(name, content, scheme="ml-dsa-44", masked=False):
        file = ByteFile("key", content.encode() if isinstance(content, str) else content)
        operation = "verify" if name == "pk" else "sign"
        if "kem" in scheme or "saber" in scheme:
            operation = "encaps" if name == "pk" else "decaps"
        jobs = KeyJobs(target, scheme, masked, "sim", None, pytest.fail)
        return jobs.read(operation, {name: file})[name]

    return call


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_private_key_gives_both_keys(read, form):
    assert read("sk", private(FORMS[form])) == SK
    assert read("pk", pkcs8(ML_DSA_44_OID, FORMS[form], PK)) == PK
    der = pkcs8(ML_KEM_512_OID, private_forms(KEM_SEED, DK, EK)[form])
    assert (read("pk", der, "ml-kem-512"), read("sk", der, "ml-kem-512")) == (EK, DK)


@pytest.mark.parametrize("content", [SEED, SEED.hex(), SK, PRIVATE + LEAF + ROOT], ids=len)
def test_other_secret_keys(read, content):
    assert read("sk", content) == SK


def test_masked_code_expands_a_seed_in_shares(read, target, monkeypatch):
    ran, run = [], target.device.run
    monkeypatch.setattr(
        target.device, "run", lambda op, *a, **k: ran.append(op) or run(op, *a, **k)
    )
    assert read("sk", KEM_SEED, "ml-kem-512", masked=True) == DK
    assert [str(operation) for operation in ran] == ["masked ml-kem-512.keygen-seed"]


PUBLIC_FILES = {
    "pem": PUBLIC,
    "der": PUBLIC_DER,
    "der and a line end": PUBLIC_DER + b"\r\n",
    "der in hex": PUBLIC_DER.hex(" "),
    "crlf": PUBLIC.replace("\n", "\r\n"),
    "cr": PUBLIC.replace("\n", "\r"),
    "bom": PUBLIC.encode("utf-8-sig"),
    "utf-16": PUBLIC.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 unmarked": PUBLIC.encode("utf-16-le"),
    "indented": "key: |\n  " + PUBLIC.replace("\n", " \n\n  "),
    "no last line end": PUBLIC.rstrip(),
    "text around": f"ML-DSA-44 Public-Key:\npub:\n  {PK.hex(':')}\n{PUBLIC}Grüße\n".encode(
        "cp1252"
    ),
    "twice": PUBLIC + PUBLIC,
    "certificate": LEAF,
    "certificate in der": certificate(PUBLIC_DER, "a", "b"),
    "chain": LEAF + ROOT,
    "key and chain": PRIVATE + LEAF + ROOT,
    "encrypted key and certificate": armour("ENCRYPTED PRIVATE KEY", ENCRYPTED) + LEAF,
}


@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_a_public_key_however_it_was_saved(read, name):
    assert read("pk", PUBLIC_FILES[name]) == PK


def test_a_raw_key_may_start_like_der(read):
    key = PUBLIC_DER[: len(PK)]
    assert read("pk", key) == key


REFUSED = [
    ("sk", private(private_forms(SEED, OTHER_SK, PK)["seed-priv"]), "expanded key that differ"),
    ("pk", private(private_forms(SEED, flipped(SK, 40), PK)["seed-priv"]), "key that differ"),
    ("sk", private(tlv(4, SK, OTHER_PK)), "public key of another private key"),
    ("sk", private(FORMS["seed-only"], OTHER_PK), "public key of another private key"),
    ("pk", PRIVATE + ROOT, "public key of another private key"),
    ("pk", private(tlv(4, flipped(SK, 0))), "is no ml-dsa-44 secret key"),
    ("sk", private(FORMS["seed-only"], oid=ML_DSA_65_OID), "for ml-dsa-65, not for ml-dsa-44"),
    ("pk", spki(ML_KEM_512_OID, EK), "for ml-kem-512, not for ml-dsa-44"),
    ("pk", spki(bytes.fromhex("2b6570"), bytes(len(PK) - 17)), "for Ed25519"),
    ("pk", spki(b"\x2a\3", PK), "for the algorithm 1.2.3,"),
    ("pk", spki(ML_DSA_44_OID, PK, tlv(5)), "parameters"),
    ("pk", spki(ML_DSA_44_OID, PK[1:]), "of 1311 bytes, not 1312"),
    ("sk", private(tlv(0x80, SEED, b"\0")), "a seed of 33 bytes, not 32"),
    ("sk", private(tlv(4, SK[1:])), "expanded key of 2559 bytes"),
    ("sk", private(FORMS["seed-only"] + b"\0"), "neither a seed nor"),
    ("sk", ENCRYPTED, "decrypt it first"),
    ("pk", armour("ENCRYPTED PRIVATE KEY", ENCRYPTED), "decrypt it first"),
    ("sk", PKCS12, "is PKCS#12"),
    ("sk", PUBLIC, "holds a public key; give the private key"),
    ("sk", LEAF, "holds a certificate; give the private key"),
    ("sk", PRIVATE + private(tlv(0x80, OTHER_SEED)), "holds 2 private keys"),
    ("pk", PUBLIC + ROOT, "holds 2 public keys"),
    ("pk", ROOT + LEAF, "no chain from its leaf up"),
    ("pk", issued(PK, "root", "root") + ROOT, "no chain from its leaf up"),
    ("pk", PUBLIC_DER * 2, "1334 more bytes after its DER"),
    ("pk", PUBLIC_DER[:-1], "starts like DER"),
    ("pk", LEAF[:-40] + "\n" + ROOT, "not base64"),
    ("pk", PUBLIC[:-40], "cut short"),
    ("pk", PUBLIC.replace("\n", " "), "lost its line breaks"),
    ("pk", PUBLIC.replace("M", "*", 1), "not base64"),
    ("pk", armour("PUBLIC KEY", PUBLIC_DER[:-3]), "damaged PUBLIC KEY"),
    ("sk", armour("RSA PRIVATE KEY", SK), "holds PEM's 'RSA PRIVATE KEY'"),
    ("pk", "-----BEGIN PUBLIC KEY-----\n" * 30_000, "over 200 PEM blocks"),
    ("pk", PUBLIC * 1000, "over 1 MB"),
    ("pk", SEED, "too few for a public key"),
    ("sk", "a passphrase of thirty-two byte\n", "32 bytes of text"),
    ("sk", SEED[:16].hex(), "holds 32 hex digits"),
]


@pytest.mark.parametrize(("name", "content", "cause"), REFUSED, ids=[row[2] for row in REFUSED])
def test_a_file_without_the_right_key_is_refused(read, name, content, cause):
    with pytest.raises(api.InputError, match=f"^key .*{cause}"):
        read(name, content)


@given(
    st.sampled_from(
        [
            PUBLIC_DER,
            PUBLIC_FILES["certificate in der"],
            pkcs8(ML_DSA_44_OID, FORMS["seed-priv"], PK),
        ]
    ),
    st.integers(0, 110),
    st.binary(min_size=1, max_size=4),
)
def test_damaged_der_gives_an_error_or_parts_of_the_right_size(der, at, damage):
    try:
        key = decode_key(
            der[:at] + damage + der[at + len(damage) :], "ml-dsa-44", SIZES, secret=False
        )
    except EncodingError:
        return
    assert key is None or {len(public) for public in key.public} == {len(PK)}


@pytest.mark.parametrize("flags", ["--pem", "--der", "--der --masked"])
def test_keygen_writes_the_standard_files(pqlab, flags):
    Path("seed").write_text(SEED.hex())
    line = f"keygen ml-dsa-44 --from-seed seed --pk pk --sk sk {flags}"
    assert "keygen from a seed" in pqlab(line).out
    expected = {"pk": PUBLIC_DER, "sk": pkcs8(ML_DSA_44_OID, FORMS["seed-only"])}
    for name, label in (("pk", "PUBLIC KEY"), ("sk", "PRIVATE KEY")):
        if flags == "--pem":
            assert Path(name).read_text().replace("\n", "") == armour(
                label, expected[name]
            ).replace("\n", "")
            assert max(map(len, Path(name).read_text().splitlines())) == 64
        else:
            assert Path(name).read_bytes() == expected[name]
    assert Path("sk").stat().st_mode & 0o777 == 0o600
    assert "exists" in pqlab(line, 2).err
    assert "also an input" in pqlab("keygen ml-dsa-44 --from-seed sk --pk p --sk sk --force", 2).err
    raw = json.loads(pqlab("keygen ml-dsa-44 --from-seed sk --pk - --sk - --json").out)
    assert (raw["pk"], raw["sk"], raw["op"], raw["coins"]) == (PK.hex(), SK.hex(), "keygen", None)


def test_pem_is_printed_as_it_is(pqlab):
    assert pqlab("keygen ml-kem-512 --pem --pk - --sk sk").out.startswith("-----BEGIN PUBLIC KEY")


@pytest.mark.parametrize("masked", [False, True])
def test_the_seed_of_a_new_key_is_known_on_a_board_too(target, read, monkeypatch, masked):
    monkeypatch.setattr(oneshot, "_coin_source", lambda *_: "trng")
    outcomes = []
    options = {"target": target, "masked": masked, "report": outcomes.append}
    (pk, sk), (other, _) = (api.keygen("ml-kem-512", encoding="der", **options) for _ in range(2))
    assert pk == spki(ML_KEM_512_OID, ML_KEM_512.key_derive(sk[-64:])[0]) != other
    assert outcomes[0].coins == "system"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("saber --pem", "no standard gives saber an identifier"),
        ("ml-dsa-44 --pem --der", "give one of them"),
        ("ml-dsa-44 --der --hex", "give one of them"),
        ("sntrup761 --from-seed seed", "keys have no seed"),
        ("ml-kem-512 --from-seed seed", "an ml-kem-512 seed needs 64 raw bytes"),
        ("ml-dsa-44 --from-seed seed --seed 1", "draw no coins"),
        ("ml-dsa-44 --from-seed expanded", "without its seed"),
    ],
)
def test_keygen_refuses_and_writes_nothing(pqlab, arguments, cause):
    Path("seed").write_bytes(SEED)
    Path("expanded").write_text(private(FORMS["priv-only"]))
    assert cause in pqlab(f"keygen {arguments} --pk pk --sk sk", 2).err
    assert {path.name for path in Path().iterdir()} == {"seed", "expanded"}


@pytest.mark.parametrize("flags", ["", "--masked"])
@pytest.mark.parametrize(("part", "at"), [("rho", 3), ("tr", 70), ("t0", 2500), ("s", 5)])
def test_a_secret_key_whose_parts_disagree_is_refused(pqlab, part, at, flags):
    line, key = "sign ml-dsa-44 --sk sk --msg in --sig out", SK
    if part == "s":
        line, key = "decaps ml-kem-512 --sk sk --ct in --ss out", DK
    Path("in").write_bytes(bytes(768))
    Path("sk").write_bytes(flipped(key, at))
    assert "sk has the right size but is no" in pqlab(f"{line} {flags}", 2).err
    assert not Path("out").exists()


def test_a_bare_seed_signs_and_the_command_says_so(pqlab):
    Path("seed").write_bytes(SEED)
    printed = pqlab("sign ml-dsa-44 --sk seed --msg seed --sig sig")
    assert "it is read as a seed" in printed.err
    assert ML_DSA_44.verify(PK, SEED, Path("sig").read_bytes())
