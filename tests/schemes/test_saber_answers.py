"""Known answers: the published digests, and the vector files if they lie beside the checkout."""

import pytest

from support.library.calls import Tape
from support.library.known_answers import CtrDrbg, check_vector_file, entry_digest
from support.library.saber_calls import DIGESTS
from support.paths import VECTORS


def test_published_digest(target, saber):
    seed = CtrDrbg(bytes(range(48))).draw(48)
    drbg = CtrDrbg(seed)
    keygen_tape = Tape(drbg.draw(32) + drbg.draw(32) + drbg.draw(32))
    encaps_tape = Tape(drbg.draw(32))
    pk, sk = saber.keygen(target, keygen_tape)
    ct, ss = saber.encaps(target, pk, encaps_tape)
    assert (keygen_tape.requests, encaps_tape.requests) == ([32, 32, 32], [32])
    assert saber.decaps(target, sk, ct) == ss
    assert entry_digest(seed=seed, pk=pk, sk=sk, ct=ct, ss=ss) == DIGESTS[saber.name]


@pytest.mark.skipif(not VECTORS.is_dir(), reason="no vector files beside the checkout")
@pytest.mark.parametrize("operation", ["keygen", "encaps", "decaps"])
def test_vector_files(target, saber, operation):
    check_vector_file(target, saber, operation)
