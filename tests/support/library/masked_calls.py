"""The calls of pqlab/masked_kem.h and pqlab/masked_sig.h on a target."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from support.library import mldsa_calls, mlkem_calls, saber_calls, shares
from support.library.calls import OK, dirty
from support.library.mldsa_calls import sized
from support.library.shares import MASKS

SETS = (*saber_calls.SETS, *mlkem_calls.ML_KEM, *mlkem_calls.KYBER)
KEMS = {kem.name: kem for kem in SETS}
SIGS = {dsa.name: dsa for dsa in mldsa_calls.SETS}
ONE_OF_EACH_FAMILY = ("saber", "ml-kem-768", "ml-dsa-44")
COINS = "support_coins"
ERROR_PRIVILEGE = 5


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

    def keygen_from_seed(self, seed, expect=OK):
        pk, key = dirty(self.kem.pk_bytes), self.dirty_key()
        pair = map(bytes, shares.boolean(self.rng, seed))
        self.call("keygen_from_seed", pk, len(pk), key, len(key), *pair, len(seed), expect=expect)
        return bytes(pk), key

    def check_key(self, key, expect=OK):
        self.call("check_key", key, len(key), expect=expect)

    def refresh_key(self, key, expect=OK):
        self.call("refresh_key", key, len(key), expect=expect)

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


def operations_of(name, target, rng):
    """Each masked function of a set, on the same secrets every time and on new shares of them. A
    call takes the status to expect, and returns what the function writes."""
    shares.start_masks(target)
    coins, is_kem = rng.bytes(96), name in KEMS
    masked = Masked(KEMS[name], target, rng) if is_kem else MaskedSig(SIGS[name], target, rng)
    seed = coins[: masked.keygen_coin_bytes if is_kem else 32]
    pk, key = masked.keygen(seed)
    sk = masked.export_key(key)
    keys = cycle([masked.import_key(sk) for _ in range(3)])

    def without_output(function):
        """Its status must be as expected, and that stands for its output."""

        def call(expect=OK):
            function(next(keys), expect)
            return [b"\1"] if expect == OK else []

        return call

    calls = {
        "keygen": lambda expect=OK: masked.keygen(seed, expect),
        "from seed": lambda expect=OK: masked.keygen_from_seed(seed, expect),
        "check": without_output(masked.check_key),
        "refresh": without_output(masked.refresh_key),
        "import": lambda expect=OK: [masked.import_key(sk, expect)],
        "export": lambda expect=OK: [masked.export_key(next(keys), expect)],
    }
    if not is_kem:
        rnd = coins[: masked.kem.coin_bytes]
        return calls | {"sign": lambda expect=OK: [masked.sign(key, b"m", b"", rnd, expect)]}
    ct, _ = masked.encaps(pk, coins[:32])
    return calls | {
        "encaps": lambda expect=OK: masked.encaps(pk, coins[:32], expect),
        "decaps": lambda expect=OK: [masked.decaps(key, ct, expect)],
    }
