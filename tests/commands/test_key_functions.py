"""The key functions of the Python API, against kyber-py and dilithium-py."""

import io

import pytest
from dilithium_py.ml_dsa import ML_DSA_44
from kyber_py.ml_kem import ML_KEM_512

import pqlab


@pytest.fixture(scope="module")
def target():
    return pqlab.connect()


def test_a_key_exchange(target):
    outcomes = []
    pk, sk = pqlab.keygen("ml-kem-512")
    ct, ss = pqlab.encaps("ML-KEM-512", pk, target=target, report=outcomes.append)
    assert pqlab.decaps("ml-kem-512", sk, ct, target=target) == ss == ML_KEM_512.decaps(sk, ct)
    assert [(each.coins, each.timing) for each in outcomes] == [("system", "modelled")]
    with pytest.raises(pqlab.InputError, match=r"sk .* is no ml-kem-512 secret key: its secret"):
        pqlab.decaps("ml-kem-512", sk[:-64] + bytes(32) + sk[-32:], ct, target=target)
    assert sk[:16] not in target.machine.read(0x2000_0000, 128 * 1024)


def test_a_signature(target):
    pk, sk = ML_DSA_44.key_derive(bytes(32))
    with pytest.warns(UserWarning, match="NOT SECRET"):
        sig = pqlab.sign("ml-dsa-44", sk, io.BytesIO(b"a\nb"), context=b"c", target=target, seed=1)
    assert ML_DSA_44.verify(pk, b"a\nb", sig, b"c")
    assert pqlab.verify("ml-dsa-44", pk, sig, b"a\nb", context=b"c", target=target) is True
    assert pqlab.verify("ml-dsa-44", pk, sig + b"\0", b"a\nb", context=b"c", target=target) is False


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "either a message or mu"),
        ({"message": b"", "mu": bytes(64)}, "either a message or mu"),
        ({"mu": bytes(64), "context": b"c"}, "has the context in it"),
        ({"mu": bytes(63)}, "'mu' has 63 bytes"),
        ({"message": "text"}, "encode the text"),
    ],
)
def test_a_wrong_argument_is_named(target, arguments, cause):
    with pytest.raises(pqlab.InputError, match=cause):
        pqlab.sign("ml-dsa-44", bytes(32), target=target, **arguments)


def test_a_misspelt_keyword_is_not_ignored(target):
    with pytest.raises(TypeError, match="taget"):
        pqlab.keygen("saber", taget=target)
