"""Saber's peak stack and modelled cycles against tables of "Multi-moduli NTTs for Saber"."""

from support.library.calls import Tape

# Table 4, Cortex-M4: thousands of cycles and bytes of keygen, encaps and decaps. Saber's bytes in
# the stack profile are rounded down.
PAPER = {
    ("speed", "lightsaber"): [(353, 5764), (487, 6444), (456, 6440)],
    ("speed", "saber"): [(644, 6788), (826, 7468), (777, 7484)],
    ("speed", "firesaber"): [(990, 7812), (1208, 8484), (1152, 8500)],
    ("stack", "lightsaber"): [(423, 3428), (597, 3204), (583, 3220)],
    ("stack", "saber"): [(819, 3900), (1063, 3300), (1039, 3300)],
    ("stack", "firesaber"): [(1315, 4452), (1617, 3468), (1594, 3484)],
}


def test_every_operation_is_smaller_and_faster_than_the_paper(m4, saber, rng):
    pk, sk = saber.keygen(m4, Tape(rng.bytes(96)))
    operations = [
        lambda: saber.keygen(m4, Tape(rng.bytes(96))),
        lambda: saber.encaps(m4, pk, Tape(rng.bytes(32))),
        lambda: saber.decaps(m4, sk, rng.bytes(saber.ct_bytes)),
    ]
    for operation, (cycles, stack) in zip(operations, PAPER[m4.profile, saber.name], strict=True):
        assert len(m4.stack_after(operation)) <= stack
        assert m4.cycles <= 1000 * cycles
