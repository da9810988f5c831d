"""Saber's parameter sets as its specification gives them."""

from dataclasses import dataclass

from support.library.calls import Calls


@dataclass(frozen=True)
class Saber(Calls):
    name: str
    rank: int
    mu: int
    t_bits: int
    pk_bytes: int
    sk_bytes: int
    ct_bytes: int


SETS = (
    Saber("lightsaber", 2, 10, 3, 672, 1568, 736),
    Saber("saber", 3, 8, 4, 992, 2304, 1088),
    Saber("firesaber", 4, 6, 6, 1312, 3040, 1472),
)

# PQClean's nistkat-sha256: SHA-256 of entry 0 of each round-3 known-answer file.
DIGESTS = {
    "lightsaber": "dc2233ae221cfabbb1db5ab1a76c93967d37de9f87a8092561f95ab28eff6061",
    "saber": "c9e2c16f41f162c607a1d5704107159e5e12713b9bb8c356b1d68b216e79096e",
    "firesaber": "937d9b2e139112e13d4093a6afe715deff476e4d578208b9e8e1809de43835cd",
}
