"""The calls on keys that the KEMs and the signature schemes share."""

import hashlib

from support.library import mldsa_calls, mlkem_calls, ntru_calls, saber_calls
from support.library.calls import OK, Tape, dirty
from support.library.mldsa_calls import sized

MLKEM_SETS = (*mlkem_calls.ML_KEM, *mlkem_calls.KYBER)
SEEDED_SETS = (*MLKEM_SETS, *saber_calls.SETS, *mldsa_calls.SETS)
ALL_SETS = (*SEEDED_SETS, *ntru_calls.SETS)


def is_signature(scheme):
    return scheme in mldsa_calls.SETS


def call(target, scheme, function, *arguments):
    kind = "sig" if is_signature(scheme) else "kem"
    return target.call(f"pqlab_{kind}_{function}", scheme.symbol, *arguments)


def coin_bytes(scheme):
    if scheme in ntru_calls.SETS:
        return sum(scheme.keygen_draws)
    return 32 if is_signature(scheme) else 64 if scheme in MLKEM_SETS else 96


def keygen(target, scheme, coins):
    return scheme.keygen(target, coins if is_signature(scheme) else Tape(coins))


def from_seed(target, scheme, seed, status=OK):
    pk, sk = dirty(scheme.pk_bytes), dirty(scheme.sk_bytes)
    assert call(target, scheme, "keygen_from_seed", *sized(pk), *sized(sk), *sized(seed)) == status
    return bytes(pk), bytes(sk)


def check(target, scheme, sk):
    return call(target, scheme, "check_secret_key", *sized(sk))


def derive(target, scheme, sk, status=OK):
    pk = dirty(scheme.pk_bytes)
    assert call(target, scheme, "derive_public_key", *sized(pk), *sized(sk)) == status
    return bytes(pk)


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


def rehashed(scheme, sk):
    """A key of ML-KEM, Kyber or Saber with the hash of whatever public key it holds."""
    return sk[:-64] + hashlib.sha3_256(sk[-64 - scheme.pk_bytes : -64]).digest() + sk[-32:]
