"""The sets of NTRU and NTRU Prime, with what their specifications draw and publish."""

from dataclasses import dataclass

from pqlab_capture.schemes.ntru.reference import NTRU_SETS
from pqlab_capture.schemes.ntruprime.reference import NTRU_PRIME_SETS
from support.library.calls import Calls, Tape

# PQClean's nistkat-sha256: SHA-256 of entry 0 of each round-3 known-answer file.
DIGESTS = {
    "ntruhps2048677": "33e2cad6c2a2f17991517050d7a1b745908c84b8283a4e0f07dbe6f62d166507",
    "ntruhps4096821": "1a8382ae0c801a43cf461c98d22743f5b2d8a1ffed1b1df0dd767de2c2874597",
    "ntruhrss701": "501e000c3eb374ffbfb81b0f16673a6282116465936608d7d164b05635e769e8",
    "sntrup761": "afc42c3a5b10f4ef69654250097ebda9b9564570f4086744b24a6daf2bd1f89a",
    "ntrulpr761": "06aa733e296035f1f171c4f48d1700571979cb0ccb27a4c0479c3ca32684797f",
}
_REFERENCES = {kem.name: kem for kem in (*NTRU_SETS, *NTRU_PRIME_SETS)}


@dataclass(frozen=True)
class Ntru(Calls):
    name: str
    pk_bytes: int
    sk_bytes: int
    ct_bytes: int
    keygen_draws: tuple
    encaps_draw: int

    @property
    def reference(self):
        return _REFERENCES[self.name]

    def keygen_tape(self, rng, failing_call=0):
        return Tape(rng.bytes(sum(self.keygen_draws)), failing_call)

    def reference_keys(self, rng):
        return self.reference.keygen(rng.bytes(sum(self.keygen_draws)))


SETS = HPS677, HPS821, HRSS701, SNTRUP, NTRULPR = (
    Ntru("ntruhps2048677", 930, 1234, 930, (3211, 32), 3211),
    Ntru("ntruhps4096821", 1230, 1590, 1230, (3895, 32), 3895),
    Ntru("ntruhrss701", 1138, 1450, 1138, (1400, 32), 1400),
    Ntru("sntrup761", 1158, 1763, 1039, (3044, 3044, 191), 3044),
    Ntru("ntrulpr761", 1039, 1294, 1167, (32, 3044, 32), 32),
)
