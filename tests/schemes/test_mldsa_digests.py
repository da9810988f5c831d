"""HashML-DSA, against dilithium-py's Sign_internal on the M' of FIPS 204, algorithm 4."""

import hashlib

import pytest
from dilithium_py.ml_dsa import ML_DSA_44

from pqlab_capture.device import Message
from pqlab_capture.errors import InputError
from pqlab_capture.targets import connect
from support.library.mldsa_calls import (
    DILITHIUM,
    ERROR_ARGUMENT,
    ERROR_SIGNATURE,
    ML_DSA,
    OK,
    dirty,
    sized,
)

ALLOW_WEAKER = 0x80
MESSAGE, CONTEXT = b"firmware 1.2", b"boot"
# By ACVP's name: the last arc of the identifier in NIST's register, and the digest.
DIGESTS = {
    "SHA2-224": (4, hashlib.sha224(MESSAGE).digest()),
    "SHA2-256": (1, hashlib.sha256(MESSAGE).digest()),
    "SHA2-384": (2, hashlib.sha384(MESSAGE).digest()),
    "SHA2-512": (3, hashlib.sha512(MESSAGE).digest()),
    "SHA2-512/224": (5, hashlib.new("sha512_224", MESSAGE).digest()),
    "SHA2-512/256": (6, hashlib.new("sha512_256", MESSAGE).digest()),
    "SHA3-224": (7, hashlib.sha3_224(MESSAGE).digest()),
    "SHA3-256": (8, hashlib.sha3_256(MESSAGE).digest()),
    "SHA3-384": (9, hashlib.sha3_384(MESSAGE).digest()),
    "SHA3-512": (10, hashlib.sha3_512(MESSAGE).digest()),
    "SHAKE-128": (11, hashlib.shake_128(MESSAGE).digest(32)),
    "SHAKE-256": (12, hashlib.shake_256(MESSAGE).digest(64)),
}
SMALLEST = ML_DSA[0]


def formatted(name, context=CONTEXT):
    arc, digest = DIGESTS[name]
    identifier = bytes.fromhex("06096086480165030402") + bytes([arc])
    return bytes([1, len(context)]) + context + identifier + digest


def mu_of(pk, name, context=CONTEXT):
    return hashlib.shake_256(hashlib.shake_256(pk).digest(64) + formatted(name, context)).digest(64)


@pytest.fixture(scope="module")
def keys():
    return ML_DSA_44.key_derive(bytes(32))


@pytest.fixture(scope="module")
def device():
    return connect().device


def test_signatures_are_those_of_another_implementation(kernel_target, keys):
    (pk, sk), (arc, digest), sig = keys, DIGESTS["SHA2-512"], dirty(SMALLEST.sig_bytes)

    def run(function, prehash, *rest):
        buffers = (*sized(sig), prehash, *sized(digest), *sized(CONTEXT), *rest)
        return kernel_target.call(f"pqlab_sig_{function}_digest", SMALLEST.symbol, *buffers)

    assert run("sign", arc, *sized(sk), "pqlab_deterministic") == OK
    assert sig == ML_DSA_44._sign_internal(sk, formatted("SHA2-512"), bytes(32))
    assert run("verify", arc, *sized(pk)) == OK
    assert run("verify", DIGESTS["SHA3-512"][0], *sized(pk)) == ERROR_SIGNATURE
    assert not SMALLEST.verify(kernel_target, pk, sig, digest, CONTEXT)
    assert run("verify", arc, *sized(sk)) == ERROR_ARGUMENT
    assert run("sign", arc, *sized(pk), "pqlab_deterministic") == ERROR_ARGUMENT


def digest_mu(target, dsa, prehash, digest, context=CONTEXT):
    """None if it is refused."""
    mu, pk = dirty(64), bytes(dsa.pk_bytes)
    buffers = (mu, prehash, *sized(digest), *sized(context), *sized(pk))
    status = target.call("pqlab_sig_digest_mu", dsa.symbol, *buffers)
    assert status == OK or (status, mu) == (ERROR_ARGUMENT, dirty(64))
    return bytes(mu) if status == OK else None


@pytest.mark.parametrize(("dsa", "strength"), list(zip(ML_DSA, (128, 192, 256), strict=True)))
def test_every_function_and_only_at_its_length_and_strength(kernel_host, dsa, strength):
    for name, (arc, digest) in DIGESTS.items():
        mu = mu_of(bytes(dsa.pk_bytes), name)
        assert digest_mu(kernel_host, dsa, arc | ALLOW_WEAKER, digest) == mu
        is_strong = 8 * len(digest) >= 2 * strength
        assert digest_mu(kernel_host, dsa, arc, digest) == (mu if is_strong else None)
        for wrong in (b"", digest[:-1], digest + b"\0"):
            assert digest_mu(kernel_host, dsa, arc | ALLOW_WEAKER, wrong) is None


def test_other_refusals(kernel_host):
    for prehash in (0, 13, ALLOW_WEAKER, 0x103):
        assert digest_mu(kernel_host, SMALLEST, prehash, bytes(64)) is None
    assert digest_mu(kernel_host, DILITHIUM[0], 3 | ALLOW_WEAKER, bytes(64), b"") is None
    assert digest_mu(kernel_host, SMALLEST, 3, bytes(64), bytes(256)) is None
    assert digest_mu(kernel_host, SMALLEST, 3, bytes(64), bytes(255)) is not None


def test_the_device_makes_the_same_mu(device, keys):
    operation = device.find("ml-dsa-44", "verify-mu")
    device.load(operation, {"pk": keys[0]})
    for name, context in zip(DIGESTS, [b"", CONTEXT, bytes(255)] * 4, strict=True):
        device.load_message(operation, Message(MESSAGE, context, prehash=name, weaker=True))
        assert device.read(operation, "mu") == mu_of(keys[0], name, context)


@pytest.mark.parametrize(
    ("scheme", "options", "reason"),
    [
        ("ml-dsa-65", {"prehash": "SHA2-256"}, "weaker than ml-dsa-65"),
        ("dilithium2", {"prehash": "SHA2-512"}, "signs no digests"),
        ("ml-dsa-44", {"prehash": "MD5"}, "choose from SHA2-256"),
        ("ml-dsa-44", {"prehash": "SHA2-512", "internal": True}, "takes no prehash"),
    ],
)
def test_the_device_says_why_it_refuses(device, scheme, options, reason):
    operation = device.find(scheme, "verify-mu")
    device.prepare(operation)
    with pytest.raises(InputError, match=reason):
        device.load_message(operation, Message(MESSAGE, **options))
