"""The goal of decapsulation: an invalid ciphertext gives its real secret."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass

from pqlab_analysis.faults.result import Outcome
from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn, stale
from pqlab_capture.checks.faults.case import UNCHANGED, WRONG, Case, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.masked_keys import KeyLayout, kem_layout
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem

_TELLING_BYTES = 8  # so many of 32 are equal by chance once in 10^12
_IN_PART = Verdict(Outcome.HARMLESS, "the output holds a part of the real secret", is_noted=True)
_UNWRITTEN = Verdict(Outcome.HARMLESS, "success, with the output zero or untouched", is_noted=True)
_EMPTY = (bytes(SEED_BYTES), stale(SEED_BYTES), caller.joined(stale(2 * SEED_BYTES)))


@dataclass(frozen=True)
class _Judge:
    real: tuple[bytes, ...]
    """The secret of the decrypted message, and the pre-key from which anyone can derive it."""
    rejection: bytes
    key: bytes
    layout: KeyLayout | None

    def __call__(self, status: int, outputs: Sequence[bytes]) -> Verdict:
        output, key = outputs
        secret = caller.joined(output) if self.layout else output
        if secret in self.real:
            how = "with success" if status == caller.OK else "under an error status"
            return dangerous(f"the real secret, {how}")
        if secret == self.rejection and status == caller.OK:
            verdict = UNCHANGED
        elif any(sum(map(operator.eq, secret, real)) >= _TELLING_BYTES for real in self.real):
            verdict = _IN_PART
        elif status != caller.OK:
            verdict = caller.failed([output])
        else:
            verdict = _UNWRITTEN if secret in _EMPTY else WRONG
        return caller.with_key(verdict, (self.layout.join(key) if self.layout else key) == self.key)


def _flipped(data: bytes, index: int) -> bytes:
    return data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :]


def decapsulation_goal(kem: Kem, masked: bool, seed: int) -> Goal:
    """The flipped bit is the lowest of a coefficient, so the message stays the same."""
    public_key, key = kem.keygen(drawn(seed, "key", kem.keygen_coin_bytes))
    valid = kem.encaps(public_key, drawn(seed, "message", SEED_BYTES))[0]
    layout = kem_layout(kem) if masked else None
    in_u, in_v = drawn(seed, "places", 2)

    def case(name: str, description: str, ciphertext: bytes) -> Case:
        pre_key = kem.seal(public_key, kem.decrypt(key[: kem.s_bytes], ciphertext))[1]
        real = tuple({kem.shared_secret(pre_key, ciphertext), pre_key})
        call: list[str | Buffer] = [
            "pqlab_masked_kem_decaps" if masked else "pqlab_kem_decaps",
            caller.set_symbol(kem.name),
            Buffer(stale(SEED_BYTES * (1 + masked)), "secret", is_sized=False),
            Buffer(ciphertext),
            Buffer(layout.share(key, seed) if layout else key, "key"),
            *[caller.MASKS] * masked,
        ]
        judge = _Judge(real, kem.decaps(key, ciphertext), key, layout)
        return caller.library_case(name, description, call, Randomness(seed, name), judge)

    u_byte = in_u % (32 * kem.rank) * kem.u_bits
    v_byte = kem.u_bytes + in_v % 32 * kem.v_bits
    return Goal(
        "the output holds the real secret of an invalid ciphertext",
        [
            case("u", "A valid ciphertext with one bit of u flipped.", _flipped(valid, u_byte)),
            case("v", "A valid ciphertext with one bit of v flipped.", _flipped(valid, v_byte)),
            case("random", "A random ciphertext.", drawn(seed, "ciphertext", len(valid))),
        ],
    )
