"""The masked hashes on the simulated M4: what they release, leave behind and show to a handler."""

import re
import subprocess
from functools import partial

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import pqlab
from pqlab_capture.firmware import build_firmware
from pqlab_capture.schemes.keccak.kmac import kmac256, one_step_kdf
from pqlab_capture.schemes.replay import Release, Tag
from pqlab_sim import Image
from support.library import shares
from support.library.calls import ERROR_RANDOM
from support.library.hash_calls import PUBLIC, SHARES, UNSHARED, Hasher, holding
from support.library.masked_calls import KEMS, Masked
from support.library.masked_log import ABSORBED, logged, releases, uses
from support.library.shares import boolean_value
from support.library.targets import fresh

TRANSFERS = {"read_share", "write_share", "touch"}


def test_decapsulation_and_derivation_recombine_nothing(kernel_m4, rng):
    hasher, kem = Hasher(kernel_m4, rng), Masked(KEMS["ml-kem-768"], kernel_m4, rng)
    pk, key = kem.keygen(rng.bytes(64))
    ct, sent = kem.encaps(pk, rng.bytes(32))
    secret, classical = boolean_value(sent), rng.bytes(32)

    def receive():
        received = kem.decaps(key, ct)
        memory = holding(rng, [(PUBLIC, b""), (SHARES, bytes(32)), (UNSHARED, classical)])
        memory.entries[1][1:3] = memory.place_two(*map(bytes, received))
        return received, hasher.derive_in(memory, "one_step_kdf", memory.room(64), 64)

    (received, keys), records = logged(kernel_m4, receive)
    assert boolean_value(keys) == one_step_kdf(secret + classical, 64)
    assert releases(records) == []
    # Both secrets reach the sponge, in other shares than they came in.
    values, used = uses(records, ABSORBED)
    assert values[secret] == values[classical] == 1
    assert not {secret, classical, *map(bytes, received)} & set(used)


def test_an_export_releases_its_own_bytes_and_no_more(kernel_m4, rng):
    hasher = Hasher(kernel_m4, rng)
    hasher.start_kmac(32, (SHARES, b"key"))
    tag, records = logged(kernel_m4, lambda: hasher.export(13))
    assert tag == kmac256(b"key", b"", 32)[:13]
    assert releases(records) == [Release(Tag.EXPORT, tag + bytes(3))]


def calls(m4, seed):
    """Each function, on this seed's secrets and masks. All seeds place their buffers alike."""
    hasher = Hasher(m4, np.random.default_rng(0))
    secret = np.random.default_rng(seed).bytes
    inputs = (SHARES, secret(77)), (UNSHARED, secret(150)), (PUBLIC, b"label")
    shares.start_masks(m4, seed)
    for function in "shake256", "kmac256", "one_step_kdf":
        yield partial(hasher.derive, function, 141, *inputs)
    yield partial(hasher.start_kmac, 300, inputs[0])
    yield partial(hasher.absorb, SHARES, secret(3))
    yield partial(hasher.absorb, *inputs[1])
    yield partial(hasher.squeeze, 141)
    yield partial(hasher.export, 141)
    shares.start_masks(m4, seed, failing_call=3)
    yield partial(hasher.derive, "kmac256", 141, *inputs, expect=ERROR_RANDOM)


def test_time_and_residue_depend_on_neither_secrets_nor_masks(optimised_m4):
    m4 = fresh(optimised_m4)

    def observe(seed):
        return [(m4.stack_after(call), m4.cycles, m4.fpu_registers()) for call in calls(m4, seed)]

    # The first run starts with whatever the call before it left in the registers.
    _, second, third = map(observe, (1, 2, 3))
    assert second == third


def test_no_handler_finds_a_secret_a_share_or_a_mask(optimised_m4):
    m4 = fresh(optimised_m4)

    def seen_by_handlers(call):
        m4.caller = "support_call_ticking"
        call()
        m4.caller = "support_call"
        return m4.call("support_ticks"), m4.call("support_tick_seen")

    _, second, third = ([seen_by_handlers(call) for call in calls(m4, seed)] for seed in (1, 2, 3))
    assert second == third
    assert all(ticks > 0 for ticks, _ in second)


def test_no_length_holds_interrupts_for_long(kernel_m4, rng):
    hasher = Hasher(fresh(kernel_m4), rng)
    hasher.target.caller = "support_call_triggered"
    long = [(kind, rng.bytes(5001)) for kind in (SHARES, UNSHARED, PUBLIC)]
    for call in (
        partial(hasher.derive, "kmac256", 5001, *long),
        partial(hasher.derive, "shake256", 5001, *long),
        partial(hasher.start_kmac, 5001, long[0]),
        partial(hasher.export, 5001),
    ):
        call()
        assert 0 < hasher.target.machine.window_hold.cycles <= 10_000


def bounds(firmware, function):
    """objdump's options for the `function` of transfer.c. Other files may use its name too."""
    image = Image(firmware)
    with firmware.open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").get_symbol_by_name(function)
    sizes = {symbol["st_value"] & ~1: symbol["st_size"] for symbol in symbols}
    (start,) = (at for at in sizes if image.locate(at).file == "masked/gadgets/transfer.c")
    return f"--start-address={start}", f"--stop-address={start + sizes[start]}"


def without(tmp_path, function, choose):
    """The firmware with NOPs for the instructions of `function` that `choose` picks, by their
    numbers, from its listing."""
    firmware = build_firmware()
    command = ["arm-none-eabi-objdump", "--disassemble", *bounds(firmware, function), firmware]
    listing = subprocess.check_output(command, text=True)
    lines = re.findall(r"^ *(\w+):\t([\w ]+?) *\t(.*)$", listing, re.M)
    content, chosen = bytearray(firmware.read_bytes()), choose([text for _, _, text in lines])
    assert chosen
    with firmware.open("rb") as file:
        for address, code, _ in (lines[number] for number in chosen):
            (at,) = ELFFile(file).address_offsets(int(address, 16))
            nops = b"\x00\xbf" * len(code.split())
            content[at : at + len(nops)] = nops
    (tmp_path / "patched.elf").write_bytes(content)
    return tmp_path / "patched.elf"


def quiet_accesses(count, lines):
    """The same `count` stand before and after each access to a caller's buffer."""
    middles = range(count, len(lines))
    found = (at for at in middles if lines[at - count : at] == lines[at + 1 : at + 1 + count])
    return [at + step for at in found for step in range(-count, count + 1) if step]


def last_write(lines):
    return [number for number, line in enumerate(lines) if "<write_share" in line][-1:]


@pytest.mark.parametrize(
    ("experiment", "function", "choose"),
    [
        ("shares-short", "read_share", partial(quiet_accesses, 3)),
        ("shares-short", "write_share", partial(quiet_accesses, 2)),
        ("shares-unaligned", "pqlab_masked_write", last_write),
    ],
    ids=["quiet loads", "quiet stores", "order"],
)
def test_awkward_shares_leak_without_each_measure(tmp_path, experiment, function, choose):
    options = {"traces": 500, "jobs": 1}
    assert pqlab.tvla(f"keccak.{experiment}", **options).passed
    result = pqlab.tvla(
        f"keccak.{experiment}", image=without(tmp_path, function, choose), **options
    )
    assert result.leak
    assert {leak.place.function for leak in result.leaks} <= TRANSFERS


@pytest.mark.slow
def test_pairing_sees_a_word_in_which_the_caller_keeps_both_shares():
    """The limit that pqlab/masked_hash.h states. Shares 4 bytes apart are beyond it."""
    options = {"traces": 20_000, "model": "pairing", "jobs": 1}
    assert pqlab.tvla("keccak.shares-short", **options).passed
    result = pqlab.tvla("keccak.shares-in-a-word", **options)
    assert "square-bus" in {leak.term for leak in result.leaks}
    assert {leak.place.function for leak in result.leaks} <= TRANSFERS
