"""The layout of a masked key: a standard key that holds share 0, and then share 1 of its parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pqlab_capture.checks.faults.caller import drawn
from pqlab_capture.draws import Bytes
from pqlab_capture.reference_mldsa import MlDsa
from pqlab_capture.schemes.families import parameter_set
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem
from pqlab_capture.sharing import BOOLEAN, Sharing


def _row(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)[None]


@dataclass(frozen=True)
class KeyLayout:
    """Each part has a start, a size and a sharing."""

    parts: Sequence[tuple[int, int, Sharing]]

    @property
    def extra_bytes(self) -> int:
        """How much longer a masked key is than a standard one."""
        return sum(size for _, size, _ in self.parts)

    def share(self, key: bytes, seed: int) -> bytes:
        """A masked key."""
        masked = bytearray(key)
        for start, size, sharing in self.parts:
            mask = sharing.mask(_row(drawn(seed, f"mask {start}", sharing.random_bytes(size))))
            first = sharing.first_share(_row(key[start : start + size]), mask)
            masked[start : start + size] = first.tobytes()
            masked += mask.tobytes()
        return bytes(masked)

    def join(self, masked: bytes) -> bytes:
        """The standard key."""
        return _join(self, masked)


@lru_cache(maxsize=16)  # as most faults leave the same shares
def _join(layout: KeyLayout, masked: bytes) -> bytes:
    at = len(masked) - layout.extra_bytes
    key = bytearray(masked[:at])
    for start, size, sharing in layout.parts:
        shares = _row(masked[start : start + size]), _row(masked[at : at + size])
        key[start : start + size] = sharing.join(*shares).tobytes()
        at += size
    return bytes(key)


def kem_layout(kem: Kem) -> KeyLayout:
    """s and z."""
    z = kem.s_bytes + kem.public_key_bytes + SEED_BYTES
    s_sharing = parameter_set(kem.name).sharings["sk:s"]
    return KeyLayout(((0, kem.s_bytes, s_sharing), (z, SEED_BYTES, BOOLEAN)))


def sig_layout(scheme: MlDsa) -> KeyLayout:
    """K, and s1 with s2."""
    start, stop = scheme.shorts.start, scheme.shorts.stop
    return KeyLayout(((SEED_BYTES, SEED_BYTES, BOOLEAN), (start, stop - start, BOOLEAN)))
