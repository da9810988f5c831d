"""The attack's model of NTT(u) has the very representatives that the firmware multiplies."""

import numpy as np
import pytest

from pqlab_capture.errors import InputError
from pqlab_capture.firmware import build_firmware
from pqlab_capture.schemes.mlkem.operands import operands
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from pqlab_sim import Image, Machine

POLYNOMIAL, PACKED = 0x2001_0000, 0x2001_0400


@pytest.mark.parametrize("kem", MLKEM_SETS[:3], ids=lambda kem: kem.name)
def test_the_kernels_give_the_same_numbers(kem):
    machine = Machine(Image(build_firmware()), boot=False)
    rows = np.random.default_rng(1).integers(0, 256, (40, kem.ciphertext_bytes), np.uint8)
    rows[0], rows[1] = 0, 255
    found = []
    for packed in rows[:, : kem.u_bytes].reshape(-1, 32 * kem.u_bits):
        machine.write(PACKED, packed.tobytes())
        machine.call("pqlab_q3329_decompress_m4", POLYNOMIAL, PACKED, kem.u_bits)
        machine.call("pqlab_q3329_forward_m4", POLYNOMIAL)
        found.append(np.frombuffer(machine.read(POLYNOMIAL, 512), "<i2"))
    np.testing.assert_array_equal(operands(rows), np.reshape(found, (len(rows), -1)))


def test_inputs_of_another_size_are_refused():
    with pytest.raises(InputError, match="768, 1088, 1568, and these inputs have 16 bytes"):
        operands(np.zeros((3, 16), np.uint8))
