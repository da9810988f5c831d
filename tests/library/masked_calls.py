"""The calls of pqlab/masked_kem.h and pqlab/masked_sig.h on a target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from library import mlkem_calls, saber_calls, shares
from library.mldsa_calls import sized
from library.saber_calls import OK, dirty
from library.shares import MASKS

SETS = (*saber_calls.SETS, *mlkem_calls.ML_KEM, *mlkem_calls.KYBER)
COINS = "support_coins"


def dirty_words(size):
    return np.full(size, 0xEE, np.uint8)


@dataclass
class Masked:
    kem: Any
    target: Any
    rng: Any
    prefix = "pqlab_masked_kem"

    def call(self, function, *arguments, expect=OK):
        status = self.target.call(f"{self.prefix}_{function}", self.kem.symbol, *arguments, MASKS)
        assert status == expect

    @property
    def keygen_coin_bytes(self):
        return 96 if "saber" in self.kem.name else 64

    def dirty_key(self):
        return dirty_words(self.target.call(f"{self.prefix}_key_bytes", self.kem.symbol))

    def give(self, coins):
        """Each seed of 32 bytes goes as two shares."""
        seeds = (coins[start : start + 32] for start in range(0, len(coins), 32))
        tape = b"".join(shares.boolean(self.rng, seed).tobytes() for seed in seeds)
        self.target.call("support_coins_start", tape, len(tape))

    def keygen(self, coins, expect=OK):
        pk, key = dirty(self.kem.pk_bytes), self.dirty_key()
        self.give(coins)
        self.call("keygen", pk, len(pk), key, len(key), COINS, expect=expect)
        return bytes(pk), key

    def encaps(self, pk, coins, expect=OK):
        ct, secret = dirty(self.kem.ct_bytes), dirty_words((2, 32))
        self.give(coins)
        self.call("encaps", ct, len(ct), secret, pk, len(pk), COINS, expect=expect)
        return bytes(ct), secret

    def decaps(self, key, ct, expect=OK):
        secret = dirty_words((2, 32))
        self.call("decaps", secret, ct, len(ct), key, len(key), expect=expect)
        return secret

    def import_key(self, sk, expect=OK):
        key = self.dirty_key()
        self.call("import_key", key, len(key), sk, len(sk), expect=expect)
        return key

    def export_key(self, key, expect=OK):
        sk = dirty(self.kem.sk_bytes)
        self.call("export_key", sk, len(sk), key, len(key), expect=expect)
        return bytes(sk)


class MaskedSig(Masked):
    """Here `kem` is a signature set."""

    prefix = "pqlab_masked_sig"

    def sign(self, key, message, context=b"", coins=b"", expect=OK):
        """Without coins it signs deterministically."""
        signature = dirty(self.kem.sig_bytes)
        self.give(coins)
        buffers = (*sized(signature), *sized(message), *sized(context), key, len(key))
        self.call("sign", *buffers, COINS if coins else "pqlab_deterministic", expect=expect)
        return bytes(signature)
