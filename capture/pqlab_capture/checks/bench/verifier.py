"""The cost of a whole program that only verifies, as a bootloader does: app/verifier/."""

import hashlib
import struct
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random

from pqlab_capture.checks.bench.flash import flash_bytes
from pqlab_capture.checks.bench.runner import Runner, WrongAnswerError, fastest_device
from pqlab_capture.firmware import link_verifier
from pqlab_capture.firmware.cpus import DEFAULT_CPU, PROCESSORS
from pqlab_capture.targets import connect
from pqlab_sim import Image, Machine
from pqlab_sim.stepping import Stepper

SCHEME, MESSAGE_BYTES = "ml-dsa-65", 50_000
_INPUTS = struct.Struct("<4I")  # verifier_inputs
_PAINT = b"\xa5"


@dataclass(frozen=True)
class VerifierCost:
    """Everything from reset to the verdict on a message of `MESSAGE_BYTES`.

    Attributes:
        flash_bytes: With the vector table, the start-up code and any memcpy or memset. The key,
            the signature and the message lie outside the program.
        cycles: Modelled.
    """

    profile: str
    flash_bytes: int
    stack_bytes: int
    cycles: int


@cache
def _signed_message() -> tuple[bytes, bytes, bytes]:
    """A public key, a signature and its message, which are the same in every run."""
    message = Random(0).randbytes(MESSAGE_BYTES)
    with connect() as target:
        device = fastest_device(target)
        keys = Runner(target, device, SCHEME, False, seed=0).run("keygen")
        key_hash = hashlib.shake_256(keys["pk"]).digest(64)
        mu = hashlib.shake_256(key_hash + bytes(2) + message).digest(64)
        inputs = {"sk": keys["sk"], "mu": mu, "coins": bytes(32)}
        return (
            keys["pk"],
            device.run(device.find(SCHEME, "sign-mu"), inputs).outputs["sig"],
            message,
        )


def _run(image: Image, key: bytes, signature: bytes, message: bytes) -> tuple[bool, int, int]:
    """Boot, and return whether it accepts, its peak stack and its cycles."""
    machine = Machine(image)
    bottom, top = (image.symbol(name).address for name in ("stack_limit", "stack_top"))
    key_at = bottom + _INPUTS.size
    message_at = key_at + len(key)
    signature_at = message_at + len(message)
    free = signature_at + len(signature)
    inputs = _INPUTS.pack(key_at, signature_at, message_at, len(message))
    machine.write(bottom, inputs + key + message + signature + _PAINT * (top - free))
    stepper = Stepper(machine)
    stepper.leave()  # the reset handler, for its one call
    status = stepper.finish_call().value
    return status == 0, len(machine.read(free, top - free).lstrip(_PAINT)), machine.cycles


def measure_verifier(profile: str, cpu: str = DEFAULT_CPU) -> VerifierCost:
    """Link the program and run it. It must also refuse the message with its last bit changed."""
    key, signature, message = _signed_message()
    with tempfile.TemporaryDirectory() as scratch:
        path = link_verifier(Path(scratch) / "verifier.elf", profile, cpu)
        image = Image(path, PROCESSORS[cpu].core.name)
        accepts, stack_bytes, cycles = _run(image, key, signature, message)
        changed = message[:-1] + bytes([message[-1] ^ 0x80])
        if not accepts or _run(image, key, signature, changed)[0]:
            raise WrongAnswerError(f"the program that only verifies {SCHEME} gave a wrong verdict")
        return VerifierCost(profile, flash_bytes(path.read_bytes()), stack_bytes, cycles)
