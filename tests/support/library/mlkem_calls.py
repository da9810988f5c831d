"""The parameter sets of ML-KEM and Kyber as their specifications give them, and their calls."""

from dataclasses import dataclass

import pytest

from support.library.saber_calls import OK, dirty


@dataclass(frozen=True)
class MlKem:
    name: str
    rank: int
    pk_bytes: int
    sk_bytes: int
    ct_bytes: int

    @property
    def symbol(self):
        return f"pqlab_{self.name.replace('-', '_')}"

    @property
    def round3(self):
        return self.name.startswith("kyber")

    @property
    def vector_bytes(self):
        return 384 * self.rank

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

    def decaps(self, target, sk, ct):
        ss = dirty(32)
        assert target.call("pqlab_kem_decaps", self.symbol, ss, ct, len(ct), sk, len(sk)) == OK
        return bytes(ss)

    def check(self, target, kind, key):
        return target.call(f"pqlab_kem_check_{kind}_key", self.symbol, key, len(key))


SIZES = {512: (2, 800, 1632, 768), 768: (3, 1184, 2400, 1088), 1024: (4, 1568, 3168, 1568)}
ML_KEM = [MlKem(f"ml-kem-{level}", *sizes) for level, sizes in SIZES.items()]
KYBER = [MlKem(f"kyber{level}", *sizes) for level, sizes in SIZES.items()]


def each(sets=(*ML_KEM, *KYBER)):
    """Runs a test once for each of `sets`, as its argument `kem`."""
    return pytest.mark.parametrize("kem", sets, ids=lambda kem: kem.name)
