"""Masked keys from a seed in two shares, their check and their refresh."""

import hashlib
from functools import partial

import numpy as np
import pytest

from pqlab_capture.reference_mldsa import MLDSA_SETS
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from pqlab_capture.schemes.packing import from_bits, to_bits
from pqlab_capture.schemes.reference_kem import digest
from support.library import shares
from support.library.calls import ERROR_ARGUMENT, ERROR_KEY, ERROR_RANDOM, OK, dirty
from support.library.masked_calls import KEMS, ONE_OF_EACH_FAMILY, SIGS, Masked, MaskedSig
from support.library.shares import MASKS

REFERENCES = {each.name: each for each in (*SABER_SETS, *MLKEM_SETS, *MLDSA_SETS)}
every_set = pytest.mark.parametrize("name", REFERENCES)
each_family = pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY)
Q = 3329
PREHASH_SHA2_512 = 3


@pytest.fixture
def masked(name, rng):
    def on(target):
        shares.start_masks(target)
        if name in KEMS:
            return Masked(KEMS[name], target, rng)
        return MaskedSig(SIGS[name], target, rng)

    return on


@pytest.fixture
def seed(name, rng):
    return rng.bytes(REFERENCES[name].keygen_coin_bytes if name in KEMS else 32)


def parts_of(name):
    """The size of each part of a masked key, in order."""
    each = REFERENCES[name]
    if name in KEMS:
        t, s = each.public_key_bytes - 32, each.s_bytes
        return {"s.0": s, "t": t, "rho": 32, "hash": 32, "z.0": 32, "s.1": s, "z.1": 32}
    s1, s2 = (32 * each.short_bits * count for count in (each.columns, each.rows))
    first = {"rho": 32, "K.0": 32, "tr": each.tr_bytes, "s1.0": s1, "s2.0": s2}
    return first | {"t0": 416 * each.rows, "K.1": 32, "s1.1": s1, "s2.1": s2}


def places_of(name):
    sizes = parts_of(name)
    ends = np.cumsum(list(sizes.values()))
    return {part: slice(end - sizes[part], end) for part, end in zip(sizes, ends, strict=True)}


def flipped(key, bit):
    damaged = key.copy()
    damaged[bit // 8] ^= 1 << bit % 8
    return damaged


def unshared(scheme, sk):
    """A masked key with zeros for share 1."""
    return np.frombuffer(sk.ljust(len(scheme.dirty_key()), b"\0"), np.uint8).copy()


def both_checks(scheme, sk, expect):
    """Import gives the verdict of the unmasked check."""
    unmasked = scheme.prefix.replace("_masked", "") + "_check_secret_key"
    assert scheme.target.call(unmasked, scheme.kem.symbol, sk, len(sk)) == expect
    assert scheme.import_key(sk, expect).any() == (expect == OK)


@every_set
def test_a_seed_gives_the_references_key_which_is_sound(masked, target, name, seed):
    scheme = masked(target)
    for value in seed, bytes(len(seed)):
        pk, key = scheme.keygen_from_seed(value)
        assert (pk, scheme.export_key(key)) == REFERENCES[name].keygen(value)[:2]
    before = key.copy()
    scheme.check_key(key)
    assert (key == before).all()


@each_family
@pytest.mark.parametrize("fill", [b"\x00", b"\xff"], ids=["zeroed", "erased"])
def test_blank_shares_are_no_seed(masked, kernel_m4, name, seed, fill):
    scheme, size = masked(kernel_m4), len(seed)
    pk, key = dirty(scheme.kem.pk_bytes), scheme.dirty_key()
    blank = fill * size
    outputs = (pk, len(pk), key, len(key))
    scheme.call("keygen_from_seed", *outputs, blank, blank, size, expect=ERROR_KEY)
    assert not any(pk) and not key.any()
    pair = bytearray(blank), bytearray(blank)
    assert kernel_m4.call("pqlab_masked_seed_refresh", *pair, size, MASKS) == ERROR_KEY
    assert pair == (blank, blank)
    pair[1][-1] ^= 0x80
    assert kernel_m4.call("pqlab_masked_seed_refresh", *pair, size, MASKS) == OK


@each_family
def test_shares_of_a_seed_may_lie_anywhere_and_are_not_written(masked, kernel_m4, name, seed):
    scheme, machine, size = masked(kernel_m4), kernel_m4.machine, len(seed)
    pk, key = dirty(scheme.kem.pk_bytes), scheme.dirty_key()
    stored, place, keys = seed + bytes(size), 0x10008001, []
    machine.write(place, stored)
    for first, second in (place, place + size), (place + size, place):
        scheme.call("keygen_from_seed", pk, len(pk), key, len(key), first, second, size)
        assert (pk, scheme.export_key(key)) == REFERENCES[name].keygen(seed)[:2]
        keys.append(key.copy())
    assert machine.read(place, 2 * size) == stored
    for distance in 0, size - 1, 1 - size:
        arguments = (pk, len(pk), key, len(key), place, place + distance, size, MASKS)
        function = f"{scheme.prefix}_keygen_from_seed"
        assert kernel_m4.call(function, scheme.kem.symbol, *arguments) == ERROR_ARGUMENT
    assert (keys[0] != keys[1]).any()


@every_set
def test_a_flipped_bit_is_found_in_every_part_but_the_free_seed(masked, host, name, seed, rng):
    scheme = masked(host)
    _, key = scheme.keygen_from_seed(seed)
    for part, place in places_of(name).items():
        first, last = 8 * place.start, 8 * place.stop - 1
        for bit in first, last, rng.integers(first, last):
            scheme.check_key(flipped(key, bit), OK if part[0] in "zK" else ERROR_KEY)


@each_family
def test_each_bit_of_a_coefficient_counts_even_after_a_refresh(masked, kernel_host, name, seed):
    scheme = masked(kernel_host)
    _, key = scheme.keygen_from_seed(seed)
    for part in ("s.1",) if name in KEMS else ("s2.1", "t0"):
        for bit in range(13):
            damaged = flipped(key, 8 * places_of(name)[part].start + bit)
            scheme.refresh_key(damaged)
            scheme.check_key(damaged, ERROR_KEY)


@pytest.mark.parametrize("name", ["saber", "ml-kem-768", "kyber512"])
def test_another_keys_public_part_is_refused_though_its_hash_fits(masked, target, name, seed):
    scheme, reference = masked(target), REFERENCES[name]
    sk, other = (reference.keygen(value)[1] for value in (seed, seed[::-1]))
    mixed = sk[: reference.s_bytes] + other[reference.s_bytes :]
    scheme.check_key(unshared(scheme, mixed), ERROR_KEY)
    both_checks(scheme, mixed, ERROR_KEY)


@pytest.mark.parametrize("name", ["ml-kem-768", "kyber768"])
def test_a_coefficient_plus_q_is_refused(masked, kernel_target, name, seed):
    scheme, places = masked(kernel_target), places_of(name)
    _, key = scheme.keygen_from_seed(seed)
    for part in "s.0", "s.1", "t":
        numbers, changed = from_bits(key[places[part]].tobytes(), 12).ravel(), key.copy()
        numbers[np.flatnonzero(numbers + Q < 4096)[-1]] += Q
        changed[places[part]] = np.frombuffer(to_bits(numbers, 12), np.uint8)
        public = changed[places["t"].start : places["rho"].stop].tobytes()
        changed[places["hash"]] = np.frombuffer(digest(public), np.uint8)
        scheme.check_key(changed, ERROR_KEY)
    sk = scheme.export_key(key)
    numbers = from_bits(sk[places["s.0"]], 12).ravel()
    numbers[np.flatnonzero(numbers + Q < 4096)[0]] += Q
    both_checks(scheme, to_bits(numbers, 12) + sk[places["t"].start :], ERROR_KEY)


@every_set
def test_a_secret_just_out_of_range_is_refused_though_all_else_fits(masked, host, name, rng):
    scheme, reference = masked(host), REFERENCES[name]
    eta, rho = reference.eta, rng.bytes(32)
    rank = reference.rank if name in KEMS else reference.rows + reference.columns
    for at, value in (
        (0, eta),
        (-1, -eta),
        (-1, -eta - 1),
        (0, eta + 1 if name in KEMS else -eta - 1),
    ):
        s = rng.integers(-eta, eta + 1, (1, 256 * rank), np.int16)
        s[0, at] = value
        if name in KEMS:
            encoded = reference.encode_secrets(s).tobytes()
            pk = reference.public_key_of(encoded, rho)
            sk = encoded + pk + digest(pk) + bytes(32)
        else:
            encoded = to_bits(eta - s.astype(np.int64), reference.short_bits)
            _, pk, t0 = reference.public_parts(rho, encoded)
            sk = rho + bytes(32) + hashlib.shake_256(pk).digest(reference.tr_bytes) + encoded + t0
        both_checks(scheme, sk, OK if abs(value) <= eta else ERROR_KEY)


@pytest.mark.parametrize("name", ["ml-kem-512", "ml-kem-768"])
def test_noise_just_out_of_range_is_refused(masked, kernel_host, name, rng):
    """With s = 0, t is the noise."""
    scheme, reference = masked(kernel_host), REFERENCES[name]
    for value in range(-reference.eta - 1, reference.eta + 2):
        e = np.zeros((1, 256 * reference.rank), np.int16)
        e[0, -1] = value
        pk = reference.encode_secrets(e).tobytes() + rng.bytes(32)
        sk = bytes(reference.s_bytes) + pk + digest(pk) + bytes(32)
        both_checks(scheme, sk, OK if abs(value) <= reference.eta else ERROR_KEY)


@each_family
def test_a_refresh_changes_every_shared_word_and_no_other(masked, kernel_target, name, seed):
    scheme = masked(kernel_target)
    _, key = scheme.keygen_from_seed(seed)
    before, sk = key.copy(), scheme.export_key(key)
    scheme.refresh_key(key)
    for part, place in places_of(name).items():
        same = key[place].view(np.uint32) == before[place].view(np.uint32)
        assert not same.any() if "." in part else same.all(), part
    assert scheme.export_key(key) == sk


@each_family
def test_a_failure_at_any_draw_gives_no_verdict_and_keeps_the_key(masked, host, seed):
    scheme = masked(host)
    _, key = scheme.keygen_from_seed(seed)
    sk = scheme.export_key(key)
    for operation in scheme.check_key, scheme.refresh_key:
        shares.start_masks(host)
        operation(key)
        for failing in range(1, host.call("support_masks_calls") + 1):
            shares.start_masks(host, failing, failing_call=failing)
            operation(key, ERROR_RANDOM)
            assert host.call("support_masks_calls") == failing
    for failing in range(1, 20):  # later draws are those of any key generation
        shares.start_masks(host, failing_call=failing)
        assert not any(any(bytes(out)) for out in scheme.keygen_from_seed(seed, ERROR_RANDOM))
    shares.start_masks(host)
    assert scheme.export_key(key) == sk


@each_family
def test_time_and_residue_tell_neither_the_shares_nor_the_damage(masked, optimised_m4, name, seed):
    m4, scheme = optimised_m4, masked(optimised_m4)
    _, key = scheme.keygen_from_seed(seed)
    secret = [place for part, place in places_of(name).items() if part[0] == "s"]
    damaged = [flipped(key, 8 * secret[0].start), flipped(key, 8 * secret[-1].stop - 1)]

    def observe(operation, masks):
        shares.start_masks(m4, masks)
        return m4.stack_after(operation), m4.cycles, m4.fpu_registers()

    for operation in (
        lambda: scheme.keygen_from_seed(seed),
        lambda: scheme.refresh_key(key),
        lambda: scheme.check_key(key),
        lambda: scheme.check_key(damaged.pop(), ERROR_KEY),
    ):
        assert observe(operation, 1) == observe(operation, 2)


@each_family
def test_bad_arguments_change_nothing(masked, kernel_host, seed):
    scheme = masked(kernel_host)
    pk, key = dirty(scheme.kem.pk_bytes), scheme.dirty_key()
    calls = {
        "keygen_from_seed": (pk, len(pk), key, len(key), seed, seed, len(seed)),
        "check_key": (key, len(key)),
        "refresh_key": (key, len(key)),
    }
    for function, middle in calls.items():
        sound = [scheme.kem.symbol, *middle, MASKS]
        for place, argument in enumerate(sound):
            wrongs = [0, bytearray(key)] if argument is key else [0]  # a bytearray is misaligned
            for wrong in wrongs + ([argument + 32] if isinstance(argument, int) else []):
                arguments = (*sound[:place], wrong, *sound[place + 1 :])
                status = kernel_host.call(f"{scheme.prefix}_{function}", *arguments)
                assert status == ERROR_ARGUMENT, (function, place)
    assert set(bytes(pk) + bytes(key)) == {0xEE}


@pytest.mark.parametrize("name", ["ml-dsa-44"])
def test_a_digest_is_signed_as_the_unmasked_code_signs_it(masked, kernel_target, seed):
    scheme, hashed = masked(kernel_target), hashlib.sha512(b"message").digest()
    _, key = scheme.keygen_from_seed(seed)
    sk = scheme.export_key(key)
    ours, plain = dirty(scheme.kem.sig_bytes), dirty(scheme.kem.sig_bytes)
    signed = (len(ours), PREHASH_SHA2_512, hashed, len(hashed), b"context", 7)
    sign = partial(kernel_target.call, "support_masked_sign_digest", scheme.kem.symbol, ours)
    assert sign(*signed, key, 0, MASKS) == ERROR_ARGUMENT
    assert sign(*signed[:3], 32, *signed[4:], key, len(key), MASKS) == ERROR_ARGUMENT
    assert set(ours) == {0xEE}
    assert sign(*signed, key, len(key), MASKS) == OK
    arguments = (scheme.kem.symbol, plain, *signed, sk, len(sk), "pqlab_deterministic")
    assert kernel_target.call("pqlab_sig_sign_digest", *arguments) == OK
    assert ours == plain


@pytest.mark.parametrize("size", [32, 64, 96])
def test_refreshing_a_seed(kernel_target, rng, size):
    value = rng.bytes(size)
    pair = bytearray(value), bytearray(size)
    shares.start_masks(kernel_target, failing_call=1)
    assert kernel_target.call("pqlab_masked_seed_refresh", *pair, size, MASKS) == ERROR_RANDOM
    assert pair == (value, bytes(size))
    shares.start_masks(kernel_target)
    assert kernel_target.call("pqlab_masked_seed_refresh", *pair, size, MASKS) == OK
    assert bytes(a ^ b for a, b in zip(*pair, strict=True)) == value
    assert np.frombuffer(pair[1], np.uint32).all()


def test_a_seed_of_another_size_or_with_shares_that_overlap_is_not_refreshed(kernel_m4):
    at = 0x10008000
    for first, second, size in (
        *((at, at + 128, size) for size in (0, 31, 48, 128)),
        *((at, at + distance, 64) for distance in (0, 63, -63)),
        *((0, at, 32), (at, 0, 32)),
    ):
        assert (
            kernel_m4.call("pqlab_masked_seed_refresh", first, second, size, MASKS)
            == ERROR_ARGUMENT
        )
