"""The parameter sets of ML-KEM and Kyber as their specifications give them, and their calls."""

from dataclasses import dataclass

import pytest

from support.library.calls import Calls


@dataclass(frozen=True)
class MlKem(Calls):
    name: str
    rank: int
    pk_bytes: int
    sk_bytes: int
    ct_bytes: int

    @property
    def round3(self):
        return self.name.startswith("kyber")

    @property
    def vector_bytes(self):
        return 384 * self.rank

    def check(self, target, kind, key):
        """The input checks of FIPS 203."""
        name = {"public": "public_key", "secret": "secret_key_format"}[kind]
        return target.call(f"pqlab_kem_check_{name}", self.symbol, key, len(key))


SIZES = {512: (2, 800, 1632, 768), 768: (3, 1184, 2400, 1088), 1024: (4, 1568, 3168, 1568)}
ML_KEM = [MlKem(f"ml-kem-{level}", *sizes) for level, sizes in SIZES.items()]
KYBER = [MlKem(f"kyber{level}", *sizes) for level, sizes in SIZES.items()]


def each(sets=(*ML_KEM, *KYBER)):
    """Runs a test once for each of `sets`, as its argument `kem`."""
    return pytest.mark.parametrize("kem", sets, ids=lambda kem: kem.name)


# PQClean's nistkat-sha256: SHA-256 of entry 0 of each round-3 known-answer file.
DIGESTS = {
    "kyber512": "bb0481d3325d828817900b709d23917cefbc10026fc857f098979451f67bb0ca",
    "kyber768": "89e82a5bf2d4ddb2c6444e10409e6d9ca65dafbca67d1a0db2c9b54920a29172",
    "kyber1024": "5afcf2a568ad32d49b55105b032af1850f03f3888ff9e2a72f4059c58e968f60",
}
