"""Whole operations of every set, in each profile and on both cores."""

import pytest
from dilithium_py import ml_dsa
from kyber_py import ml_kem

from pqlab_capture.checks.known_answers.run import run_known_answers
from pqlab_capture.checks.known_answers.vectors import read_vectors
from pqlab_capture.device import Message
from pqlab_capture.targets.neon.process import BASE_CORE, SHA3_CORE
from pqlab_capture.values import signature_inputs
from support.library import mldsa_calls, mlkem_calls, ntru_calls, saber_calls
from support.library.known_answers import CtrDrbg, entry_digest
from support.paths import VECTORS

KEM_DIGESTS = saber_calls.DIGESTS | mlkem_calls.DIGESTS | ntru_calls.DIGESTS
DRAWS = {kem.name: (kem.keygen_draws, kem.encaps_draw) for kem in ntru_calls.SETS}
SIG_DIGESTS = mldsa_calls.DIGESTS
ML_KEM = {f"ml-kem-{level}": getattr(ml_kem, f"ML_KEM_{level}") for level in (512, 768, 1024)}
ML_DSA = {f"ml-dsa-{level}": getattr(ml_dsa, f"ML_DSA_{level}") for level in (44, 65, 87)}
SETS = [*KEM_DIGESTS, *SIG_DIGESTS, *ML_KEM, *ML_DSA]


@pytest.fixture(
    params=[
        ("speed", BASE_CORE),
        ("speed", SHA3_CORE),
        ("stack", BASE_CORE),
        pytest.param(("size", BASE_CORE), marks=pytest.mark.slow(shipped=True)),
    ],
    ids="-".join,
)
def device(request, device_for):
    return device_for(*request.param)


def run(device, scheme, name, options=None, **inputs):
    return device.run(device.find(scheme, name), inputs, **options or {}).outputs


def sign(device, scheme, keys, message):
    options = {"message": Message(message), "deterministic": True}
    signature = run(device, scheme, "sign-mu", options, sk=keys["sk"])["sig"]
    for content, valid in ((message, b"\1"), (message + b"!", b"\0")):
        inputs = {"pk": keys["pk"], **signature_inputs(signature, len(signature))}
        options = {"message": Message(content)}
        assert run(device, scheme, "verify-mu", options, **inputs)["valid"] == valid
    return signature


@pytest.mark.parametrize("scheme", KEM_DIGESTS)
def test_published_digest_of_a_kem(device, scheme):
    seed = CtrDrbg(bytes(range(48))).draw(48)
    drbg = CtrDrbg(seed)
    keygen_draws, encaps_draw = DRAWS.get(scheme, ([32] * (3 if "saber" in scheme else 2), 32))
    keys = run(device, scheme, "keygen", coins=b"".join(map(drbg.draw, keygen_draws)))
    sent = run(device, scheme, "encaps", pk=keys["pk"], coins=drbg.draw(encaps_draw))
    assert run(device, scheme, "decaps", sk=keys["sk"], ct=sent["ct"])["ss"] == sent["ss"]
    fields = {"pk": keys["pk"], "sk": keys["sk"], "ct": sent["ct"], "ss": sent["ss"]}
    assert entry_digest(seed=seed, **fields) == KEM_DIGESTS[scheme]


@pytest.mark.parametrize("scheme", SIG_DIGESTS)
def test_published_digest_of_a_signature(device, scheme):
    outer = CtrDrbg(bytes(range(48)))
    seed, message = outer.draw(48), outer.draw(33)
    keys = run(device, scheme, "keygen", coins=CtrDrbg(seed).draw(32))
    signed = sign(device, scheme, keys, message) + message
    fields = {"pk": keys["pk"], "sk": keys["sk"], "smlen": len(signed), "sm": signed}
    assert entry_digest(seed=seed, mlen=33, msg=message, **fields) == SIG_DIGESTS[scheme]


@pytest.mark.parametrize("scheme", ML_KEM)
def test_ml_kem_against_kyber_py(device, scheme, rng):
    oracle, coins, message = ML_KEM[scheme], rng.bytes(64), rng.bytes(32)
    pk, sk = oracle.key_derive(coins)
    assert run(device, scheme, "keygen", coins=coins) == {"pk": pk, "sk": sk}
    ss, ct = oracle._encaps_internal(pk, message)
    assert run(device, scheme, "encaps", pk=pk, coins=message) == {"ct": ct, "ss": ss}
    for each in (ct, rng.bytes(len(ct))):
        assert run(device, scheme, "decaps", sk=sk, ct=each)["ss"] == oracle.decaps(sk, each)


@pytest.mark.parametrize("scheme", ML_DSA)
def test_ml_dsa_against_dilithium_py(device, scheme, rng):
    oracle, coins, message = ML_DSA[scheme], rng.bytes(32), rng.bytes(59)
    keys = dict(zip(("pk", "sk"), oracle.key_derive(coins), strict=True))
    assert run(device, scheme, "keygen", coins=coins) == keys
    assert sign(device, scheme, keys, message) == oracle.sign(
        keys["sk"], message, deterministic=True
    )


@pytest.mark.parametrize("scheme", ["saber", "ml-kem-512", "kyber1024", *DRAWS])
def test_instructions_do_not_depend_on_a_secret(device, scheme, rng):
    keys = run(device, scheme, "keygen", {"trng_coins": True})
    encaps, decaps = (device.find(scheme, name) for name in ("encaps", "decaps"))
    coins = [rng.bytes(encaps.buffers["coins"].size) for _ in range(2)]
    sent = [device.run(encaps, {"pk": keys["pk"], "coins": each}) for each in coins]
    assert sent[0].cycles == sent[1].cycles > 0
    ciphertexts = [result.outputs["ct"] for result in sent]
    ciphertexts.append(rng.bytes(len(ciphertexts[0])))
    assert len({device.run(decaps, {"sk": keys["sk"], "ct": ct}).cycles for ct in ciphertexts}) == 1


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.slow
def test_vector_files_with_the_sha3_instructions(device_for):
    """tests/commands/test_cpus.py runs them without."""
    files = [read_vectors(path) for name in SETS for path in VECTORS.glob(f"{name}.*.jsonl")]
    assert len({file.scheme for file in files}) == 20
    for result in run_known_answers(device_for("speed", SHA3_CORE), files):
        assert (result.failures, result.skipped) == ([], 0), result.file
        assert result.passed


@pytest.mark.parametrize("scheme", ["saber", "ml-kem-768", "ml-dsa-65", *list(DRAWS)[1:]])
def test_keys_are_checked_whole(device, scheme):
    size = device.find(scheme, "keygen").buffers["coins"].size
    keys = run(device, scheme, "keygen", coins=CtrDrbg(bytes(48)).draw(size))
    assert run(device, scheme, "derive-pk", sk=keys["sk"]) == {"pk": keys["pk"], "valid": b"\1"}
    damaged = bytes([keys["sk"][0] ^ 1]) + keys["sk"][1:]
    assert run(device, scheme, "check-sk", sk=damaged)["valid"] == b"\0"
