"""Keys, ciphertexts and signatures, both ways, with `cryptography` and with OpenSSL 3.5."""

import datetime
import hashlib
import shutil
import subprocess
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import mldsa, mlkem

import pqlab as api

KEMS = {"ml-kem-768": mlkem.MLKEM768PrivateKey, "ml-kem-1024": mlkem.MLKEM1024PrivateKey}
SIGNATURES = {
    "ml-dsa-44": mldsa.MLDSA44PrivateKey,
    "ml-dsa-65": mldsa.MLDSA65PrivateKey,
    "ml-dsa-87": mldsa.MLDSA87PrivateKey,
}
OPENSSL_FORMS = ("seed-priv", "seed-only", "priv-only", "oqskeypair", "bare-seed", "bare-priv")
SHA512_OID = bytes.fromhex("0609608648016503040203")


@pytest.fixture(scope="module")
def target():
    return api.connect()


def files_of(key, encoding):
    encoding = getattr(serialization.Encoding, encoding.upper())
    return (
        key.public_key().public_bytes(encoding, serialization.PublicFormat.SubjectPublicKeyInfo),
        key.private_bytes(
            encoding, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ),
    )


def pairs(kind, scheme, target):
    """A key of theirs and one of ours, each as their object and as our files."""
    theirs = kind.generate()
    yield theirs, *files_of(theirs, "der")
    pk, sk = api.keygen(scheme, encoding="pem", target=target)
    ours = serialization.load_pem_private_key(sk, None)
    assert files_of(ours, "pem") == (pk, sk)
    yield ours, pk.decode(), sk.decode()


@pytest.mark.parametrize("scheme", KEMS)
def test_secrets_with_cryptography(target, scheme):
    for masked, (key, pk, sk) in enumerate(pairs(KEMS[scheme], scheme, target)):
        ct, ss = api.encaps(scheme, pk, target=target, masked=bool(masked))
        assert key.decapsulate(ct) == ss
        ss, ct = key.public_key().encapsulate()
        assert api.decaps(scheme, sk, ct, target=target, masked=bool(masked)) == ss


@pytest.mark.parametrize("scheme", SIGNATURES)
def test_signatures_with_cryptography(target, scheme):
    for key, pk, sk in pairs(SIGNATURES[scheme], scheme, target):
        ours = api.sign(scheme, sk, b"update", context=b"boot", target=target)
        key.public_key().verify(ours, b"update", b"boot")
        with pytest.raises(InvalidSignature):
            key.public_key().verify(ours, b"update")
        theirs = key.sign(b"update", b"boot")
        assert api.verify(scheme, pk, theirs, b"update", context=b"boot", target=target)
        assert not api.verify(scheme, pk, theirs, b"update", target=target)


def test_a_certificate_and_an_encrypted_key_of_cryptography(target):
    key = mldsa.MLDSA44PrivateKey.generate()
    name, day = x509.Name.from_rfc4514_string("CN=vendor"), datetime.datetime(2026, 1, 1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, day, day)
    builder = builder.add_extension(x509.BasicConstraints(False, None), True)
    certificate = builder.sign(key, None).public_bytes(serialization.Encoding.PEM)
    assert api.verify("ml-dsa-44", certificate, key.sign(b"m"), b"m", target=target)
    locked = key.private_bytes(
        serialization.Encoding.DER,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"password"),
    )
    with pytest.raises(api.InputError, match="decrypt it first"):
        api.sign("ml-dsa-44", locked, b"m", target=target)


@pytest.mark.parametrize("flags", ["", "--masked"])
def test_hash_ml_dsa_with_cryptography(pqlab, flags):
    key = mldsa.MLDSA44PrivateKey.generate()
    Path("sk").write_bytes(files_of(key, "pem")[1])
    Path("msg").write_bytes(message := bytes(range(256)) * 4000)
    tr = hashlib.shake_256(key.public_key().public_bytes_raw()).digest(64)
    signed = b"\1\4boot" + SHA512_OID + hashlib.sha512(message).digest()  # FIPS 204, algorithm 4
    mu = hashlib.shake_256(tr + signed).digest(64)
    pqlab(f"sign ml-dsa-44 --sk sk --msg msg --context boot --prehash sha512 --sig ours {flags}")
    key.public_key().verify_mu(Path("ours").read_bytes(), mu)
    Path("theirs").write_bytes(key.sign_mu(mu))
    verify = "verify ml-dsa-44 --pk sk --msg msg --context boot --sig theirs --prehash"
    pqlab(f"{verify} SHA2-512")
    pqlab(f"{verify} SHA3-512", 1)


def test_a_weak_prehash_must_be_allowed(target):
    pk, sk = api.keygen("ml-dsa-65", target=target)
    options = {"target": target, "prehash": "SHA-256"}
    with pytest.raises(api.InputError, match="weaker than ml-dsa-65"):
        api.sign("ml-dsa-65", sk, b"m", **options)
    signature = api.sign("ml-dsa-65", sk, b"m", allow_weaker=True, **options)
    assert api.verify("ml-dsa-65", pk, signature, b"m", allow_weaker=True, **options)
    assert not api.verify("ml-dsa-65", pk, signature, b"m", target=target)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--msg m --prehash md5", "there is no prehash 'md5'"),
        ("--msg m --prehash sha512 --internal", "takes no --prehash"),
        ("--mu m --prehash sha512", "leave out"),
        ("--msg m --allow-weaker", "no prehash to allow"),
    ],
)
def test_a_prehash_that_cannot_be(pqlab, flags, cause):
    assert cause in pqlab(f"sign ml-dsa-44 --sk sk --sig sig {flags}", 2).err


@pytest.fixture
def openssl():
    def call(line):
        return subprocess.run(["openssl", *line.split()], check=True, capture_output=True).stdout

    if not shutil.which("openssl") or b"ML-KEM-512" not in call("list -kem-algorithms"):
        pytest.skip("no OpenSSL 3.5 on the PATH")
    return call


def openssl_keys(openssl, pqlab, scheme):
    """Leaves one pair after another in the files sk and pk: each form of theirs, then ours."""
    for number, form in enumerate(OPENSSL_FORMS):
        encoding = ("PEM", "DER")[number % 2]
        choice = f"-provparam {scheme[:6]}.output_formats={form}"
        openssl(f"genpkey -algorithm {scheme} {choice} -outform {encoding} -out sk")
        openssl(f"pkey -in sk -pubout -out pk {'-outform DER' if number % 2 else '-text'}")
        yield
    for flags in ("--pem", "--der --masked"):
        pqlab(f"keygen {scheme} --pk pk --sk sk --force {flags}")
        yield


@pytest.mark.parametrize(
    "scheme", ["ml-kem-512", *(pytest.param(name, marks=pytest.mark.slow) for name in KEMS)]
)
def test_secrets_with_openssl(openssl, pqlab, scheme):
    for _ in openssl_keys(openssl, pqlab, scheme):
        pqlab(f"encaps {scheme} --pk pk --ct ct --ss ss --force")
        assert openssl("pkeyutl -decap -inkey sk -in ct") == Path("ss").read_bytes()
        openssl("pkeyutl -encap -pubin -inkey pk -out ct -secret theirs")
        pqlab(f"decaps {scheme} --sk sk --ct ct --ss ss --force")
        assert Path("ss").read_bytes() == Path("theirs").read_bytes()


@pytest.mark.parametrize(
    "scheme",
    [
        "ml-dsa-44",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("ml-dsa-65", "ml-dsa-87")),
    ],
)
def test_signatures_with_openssl(openssl, pqlab, scheme):
    Path("msg").write_bytes(b"update")
    theirs, ours = "-in msg -pkeyopt context-string:boot", "--msg msg --context boot --sig sig"
    for _ in openssl_keys(openssl, pqlab, scheme):
        pqlab(f"sign {scheme} --sk sk {ours} --force")
        assert b"Success" in openssl(f"pkeyutl -verify -pubin -inkey pk -sigfile sig {theirs}")
        openssl(f"pkeyutl -sign -inkey sk -out sig {theirs}")
        pqlab(f"verify {scheme} --pk pk {ours}")
    for form in ("-text", "-outform DER", "-trustout -addtrust codeSigning"):
        openssl(f"x509 -new -key sk -subj /CN=vendor -out certificate {form}")
        pqlab(f"verify {scheme} --pk certificate {ours}")
    openssl("pkey -in sk -out sk.pem")
    openssl("pkcs12 -export -nocerts -inkey sk.pem -passout pass:word -out bundle")
    assert "is PKCS#12" in pqlab(f"sign {scheme} --sk bundle {ours} --force", 2).err
