"""The library's statuses, a source of coins for it, and a KEM's calls on a target."""

import numpy as np

OK, ERROR_ARGUMENT, ERROR_RANDOM, ERROR_KEY = range(4)


class Tape:
    """The `tape` of support.c."""

    def __init__(self, coins, failing_call=0):
        coins += bytes(-len(coins) % 4)
        self.words = np.concatenate(
            [np.array([failing_call, *[0] * 6], np.uint32), np.frombuffer(coins, np.uint32)]
        )

    @property
    def requests(self):
        return self.words[3 : 3 + self.words[1]].tolist()


def dirty(size):
    return bytearray(b"\xee" * size)


class Calls:
    """For a set with a `name`, `pk_bytes`, `sk_bytes` and `ct_bytes`."""

    def __str__(self):
        return self.name

    @property
    def symbol(self):
        return f"pqlab_{self.name.replace('-', '_')}"

    def keygen(self, target, tape, expect=OK):
        pk, sk = dirty(self.pk_bytes), dirty(self.sk_bytes)
        status = target.call("support_keygen", self.symbol, pk, len(pk), sk, len(sk), tape.words)
        assert status == expect
        return bytes(pk), bytes(sk)

    def encaps(self, target, pk, tape, expect=OK):
        ct, ss = dirty(self.ct_bytes), dirty(32)
        status = target.call(
            "support_encaps", self.symbol, ct, len(ct), ss, pk, len(pk), tape.words
        )
        assert status == expect
        return bytes(ct), bytes(ss)

    def decaps(self, target, sk, ct, expect=OK):
        ss = dirty(32)
        assert target.call("pqlab_kem_decaps", self.symbol, ss, ct, len(ct), sk, len(sk)) == expect
        return bytes(ss)
