"""Skips in unmasked decapsulation, each judged against all forgeries of one coefficient at once.

A skip that spoils the re-encryption is dangerous for just one ciphertext: the spoilt one. So each
skip first runs on a valid ciphertext, with a recorder in the place of the comparisons. That shows
the ciphertext which suits it, and whether anything else objects. If nothing does, the skip runs
again on that ciphertext, in the unchanged code. The comparisons' own instructions are left to
`pqlab fault`: a skip in one of them leaves the other.
"""

import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn, stale
from pqlab_capture.checks.faults.case import UNCHANGED, WRONG, Case
from pqlab_capture.checks.faults.selection import Restriction, where
from pqlab_capture.checks.faults.subject import Model, Subject
from pqlab_capture.firmware.calls import build_calls
from pqlab_capture.firmware.cpus import DEFAULT_CPU, firmware_cpu
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.packing import N, Numbers, from_bits, to_bits
from pqlab_capture.schemes.reference_kem import SEED_BYTES, Kem
from pqlab_sim import Image, Machine
from pqlab_sim.glitches import Ending, Endings, Times

_RECORDER, _RECORDS = "caller_record", "caller_records"
_DECAPS = "pqlab_kem_decaps"
_MODEL = Model("skip", 0, 8_000_000, 10**8)
_AT_ONCE = 63 * 64
_Q = 3329


@dataclass(frozen=True, order=True)
class Forgery:
    """What a skip does to the ciphertext, and the function that it strikes."""

    part: str
    """Either u or v."""
    is_one_bit: bool
    function: str


@dataclass
class Census:
    """Of the skips that change exactly one coefficient of the re-encryption."""

    skips: int = 0
    """All that were tried."""
    matching: Counter[Forgery] = field(default_factory=Counter)
    """The comparisons alone would let these pass."""
    dangerous: Counter[Forgery] = field(default_factory=Counter)
    """With these, the forgery gets its real secret."""
    ciphertexts: set[bytes] = field(default_factory=set)
    """The forgeries that do."""


def census_image(
    kem: Kem, profile: str = "speed", cpu: str = DEFAULT_CPU, compiler: str = "gcc"
) -> Image:
    """Decapsulation as a product links it, and the recorder."""
    symbols = [_DECAPS, caller.set_symbol(kem.name), _RECORDER]
    return Image(build_calls(symbols, profile, cpu, compiler), firmware_cpu(cpu).core.name)


class _Decapsulation:
    """One key, and the valid ciphertext of one message."""

    def __init__(self, kem: Kem, image: Image, seed: int) -> None:
        self._kem, self._image, self._is_saber = kem, image, kem in SABER_SETS
        public_key, self._key = kem.keygen(drawn(seed, "key", kem.keygen_coin_bytes))
        self._message = kem.message(drawn(seed, "message", SEED_BYTES))
        self.valid, self._pre_key = kem.seal(public_key, self._message)
        self._starts = range(0, kem.u_bytes + 1, 32 * kem.u_bits)
        self._kind = np.dtype("<i4" if self._is_saber else "<i2")
        (self.comparison,) = (each for each in image.functions if "_mismatch_" in each.name)

    def secret(self, ciphertext: bytes) -> bytes:
        """The real one."""
        return self._kem.shared_secret(self._pre_key, ciphertext)

    def keeps_message(self, ciphertext: bytes) -> bool:
        """If not, its re-encryption is another one altogether."""
        return self._kem.decrypt(self._key[: self._kem.s_bytes], ciphertext) == self._message

    def case(self, ciphertext: bytes) -> Case:
        """The call in the unchanged code."""
        right = self._kem.decaps(self._key, ciphertext)
        call: list[str | Buffer] = [
            _DECAPS,
            caller.set_symbol(self._kem.name),
            Buffer(stale(SEED_BYTES), "secret", is_sized=False),
            Buffer(ciphertext),
            Buffer(self._key),
        ]
        return caller.library_case(
            "", "", call, Randomness(0, ""), lambda _, out: UNCHANGED if out[0] == right else WRONG
        )

    def recorded(self) -> Case:
        """The call on the valid ciphertext, with each part before rounding as a further output."""
        case, size = self.case(self.valid), N * self._kind.itemsize
        ciphertext, _, key, key_bytes = map(int, case.arguments[2:])
        records = key + key_bytes + 64
        settings = struct.pack("<II", (records - 4 * ciphertext) % 2**32, size // 4)
        return replace(
            case,
            memory=[*case.memory, (_RECORDS, settings)],
            outputs={**case.outputs, **{str(at): (records + 4 * at, size) for at in self._starts}},
            chip=self._recording_chip,
        )

    def _recording_chip(self, image: Image) -> Machine:
        machine, entry = Machine(image, boot=False), self.comparison.address & ~1
        machine.write_flash(entry, bytes.fromhex("dff804f0"))  # ldr.w pc, [pc, #4]
        target = image.symbol(_RECORDER).address | 1
        machine.write_flash(entry + 8 & ~3, struct.pack("<I", target))
        return machine

    def _rounded(self, records: Numbers, is_v: bool) -> Numbers:
        width = self._kem.v_bits if is_v else self._kem.u_bits
        if not self._is_saber:
            return np.asarray(((records << width) + _Q // 2) // _Q % 2**width)
        if is_v:
            return (records + 4 - 512 * from_bits(self._message, 1)) % 2**10 >> 10 - width
        return (records + 4) % 2**13 >> 3

    def suited(self, endings: Endings) -> Iterator[tuple[int, str, bytes]]:
        """Each run that changed one coefficient, with its part and the ciphertext that results."""
        changes = np.zeros(len(endings.rows), int)
        found = []
        for number, start in enumerate(self._starts):
            is_v = start == self._kem.u_bytes
            records = np.frombuffer(b"".join(endings.values[1 + number]), self._kind)
            fields = self._rounded(records.reshape(-1, N).astype(np.int64), is_v)
            which = endings.rows[:, 3 + number]
            changed = (fields != fields[0]).sum(axis=1)[which]
            changes += changed
            found += [(run, start, fields[which[run]]) for run in np.flatnonzero(changed == 1)]
        for run, start, row in found:
            if changes[run] == 1 and endings.rows[run, 0] == Ending.RETURNED:
                is_v = start == self._kem.u_bytes
                packed = to_bits(row, self._kem.v_bits if is_v else self._kem.u_bits)
                yield (
                    run,
                    "uv"[is_v],
                    self.valid[:start] + packed + self.valid[start + len(packed) :],
                )


def _secrets(endings: Endings) -> list[bytes]:
    return [endings.values[0][number] for number in endings.rows[:, 2]]


def take_census(
    kem: Kem,
    image: Image,
    seed: int = 0,
    limit: Restriction | None = None,
    confirm_at_most: int | None = None,
) -> Census:
    """Skip every instruction outside the comparisons, or those in `limit`'s functions or files.

    With `confirm_at_most`, only so many ciphertexts are tried in the unchanged code.
    """
    call = _Decapsulation(kem, image, seed)
    recorded = Subject(image, call.recorded(), _MODEL)
    addresses = recorded.call.addresses

    def outside(subject: Subject) -> Times:
        left_out = (call.comparison.name, _RECORDER)
        kept = where(subject.call.addresses, lambda at: image.function_at(at) not in left_out)
        return np.flatnonzero(kept).astype(np.uint32)

    times = outside(recorded)
    steps = np.flatnonzero(where(addresses[times], lambda at: not limit or limit.admits(image, at)))
    census = Census(len(steps))
    suspects: defaultdict[bytes, dict[int, Forgery]] = defaultdict(dict)
    for first in range(0, len(steps), _AT_ONCE):
        batch = steps[first : first + _AT_ONCE]
        endings = recorded.endings(times[batch])
        secrets = _secrets(endings)
        for run, part, forged in call.suited(endings):
            bits = int.from_bytes(caller.xor(forged, call.valid)).bit_count()
            forgery = Forgery(part, bits == 1, image.function_at(int(addresses[times[batch[run]]])))
            census.matching[forgery] += 1
            if secrets[run] == call.secret(call.valid):
                suspects[forged][batch[run]] = forgery
    for forged in islice(filter(call.keeps_message, suspects), confirm_at_most):
        forgeries = suspects[forged]
        unchanged = Subject(image, call.case(forged), _MODEL)
        secrets = _secrets(unchanged.endings(outside(unchanged)[list(forgeries)]))
        for secret, forgery in zip(secrets, forgeries.values(), strict=True):
            if secret == call.secret(forged):
                census.dangerous[forgery] += 1
                census.ciphertexts.add(forged)
    return census
