"""What the masked hashes refuse, and what they leave behind."""

import hashlib

import numpy as np
import pytest

from support.library import shares
from support.library.calls import ERROR_ARGUMENT, ERROR_RANDOM, OK
from support.library.hash_calls import (
    FILLER,
    PUBLIC,
    SHARES,
    STATE_IN_SRAM,
    UNSHARED,
    Hasher,
    holding,
)
from support.library.masked_calls import ERROR_PRIVILEGE
from support.library.shares import MASKS, boolean_value
from support.library.targets import fresh

KEY = (SHARES, bytes(range(32)))
# Each of the three takes this list.
INPUTS = ((SHARES, bytes(100)), (UNSHARED, bytes(100)), (PUBLIC, b"label"))
each_function = pytest.mark.parametrize("function", ["shake256", "kmac256", "one_step_kdf"])


@pytest.fixture
def hasher(kernel_target, rng):
    return Hasher(kernel_target, rng)


def untouched(output):
    return set(bytes(output)) == {FILLER}


def assert_stopped(hasher):
    assert not hasher.contents().any()
    hasher.absorb(*KEY, expect=ERROR_ARGUMENT)
    hasher.absorb(PUBLIC, b"", expect=ERROR_ARGUMENT)
    assert untouched(hasher.squeeze(8, ERROR_ARGUMENT))
    assert untouched(hasher.export(8, ERROR_ARGUMENT))


def test_a_wiped_state_is_refused_until_it_starts_again(hasher):
    hasher.start_shake()
    assert hasher.contents().any()
    hasher.target.call("pqlab_masked_hash_wipe", hasher.state)
    hasher.target.call("pqlab_masked_hash_wipe", 0)
    assert_stopped(hasher)
    hasher.start_kmac(8, KEY)
    hasher.start_shake()
    assert hasher.export(9) == hashlib.shake_256().digest(9)


@pytest.mark.parametrize("output", ["squeeze", "export"])
@pytest.mark.parametrize("size", [0, 1])
def test_input_after_output_is_refused(hasher, output, size):
    hasher.start_shake()
    getattr(hasher, output)(size)
    hasher.absorb(PUBLIC, b"late", expect=ERROR_ARGUMENT)
    assert_stopped(hasher)


@pytest.mark.parametrize("output", ["squeeze", "export"])
def test_kmac_gives_no_more_than_it_was_started_for(hasher, output):
    hasher.start_kmac(32, KEY)
    hasher.squeeze(20)
    assert untouched(getattr(hasher, output)(13, ERROR_ARGUMENT))
    assert_stopped(hasher)
    hasher.start_kmac(32, KEY)
    getattr(hasher, output)(32)
    assert_stopped(hasher)
    hasher.start_shake()
    hasher.start_kmac(0, KEY, expect=ERROR_ARGUMENT)
    assert_stopped(hasher)


def test_a_copy_and_a_state_that_never_started_are_refused(hasher, rng):
    hasher.start_kmac(32, KEY)
    for state in hasher.contents(), rng.integers(2**63, size=128), 0:
        other = bytearray(8)
        status = hasher.target.call("pqlab_masked_hash_export", state, other, 8, MASKS)
        assert (status, other) == (ERROR_ARGUMENT, bytes(8))
    assert hasher.target.call("pqlab_masked_shake256_start", 0, MASKS) == ERROR_ARGUMENT
    hasher.export(32)


@pytest.mark.parametrize(
    "entry",
    [
        *([kind, 0, 0, 8] for kind in (PUBLIC, UNSHARED, SHARES)),
        *([SHARES, *offsets, 8] for offsets in ((1, 0), (0, 1), (1, 1), (1, 8), (8, 1))),
        *([kind, 1, 9, 8] for kind in (0, PUBLIC, UNSHARED, 4)),
    ],
    ids=str,
)
def test_an_unfit_input_is_refused(hasher, rng, entry):
    for function in "shake256", "kmac256", "one_step_kdf":
        for position in 0, 1:
            memory = holding(rng, INPUTS)
            memory.entries[position] = entry
            assert untouched(hasher.derive_in(memory, function, memory.room(8), 8, ERROR_ARGUMENT))
    hasher.start_shake()
    arguments = (hasher.state, bytes(32), np.array(entry, np.uint32), MASKS)
    assert hasher.target.call("support_hash_absorb", *arguments) == ERROR_ARGUMENT
    assert_stopped(hasher)


@each_function
def test_an_unfit_output_or_source_is_refused(hasher, rng, function):
    memory = holding(rng, INPUTS)
    first, second = sorted(memory.room(16))
    before = bytes(memory.data)
    for offsets in (0, second), (first, 0), (first, first), (first, first + 15):
        hasher.derive_in(memory, function, offsets, 16, ERROR_ARGUMENT)
    hasher.derive_in(memory, function, (first, second), 0, ERROR_ARGUMENT)
    for masks in 0, np.zeros(2, np.uint64):
        hasher.derive_in(memory, function, (first, second), 16, ERROR_ARGUMENT, masks)
    assert memory.data == before
    assert hasher.target.call("support_masks_calls") == 0


def test_empty_inputs_may_be_null_but_a_kdf_needs_one(hasher, rng):
    memory = holding(rng, [])
    memory.entries = [[kind, 0, 0, 0] for kind in (PUBLIC, UNSHARED, SHARES)]
    output = hasher.derive_in(memory, "shake256", memory.room(8), 8)
    assert boolean_value(output) == hashlib.shake_256().digest(8)
    hasher.derive("one_step_kdf", 8, (PUBLIC, b"salt"), expect=ERROR_ARGUMENT)


def test_short_shares_on_a_bus_that_cannot_be_cleared_are_refused(kernel_m4, rng):
    """The buffers are in core-coupled RAM. Flash clears that bus for loads, but not for stores."""
    hasher = Hasher(kernel_m4, rng, STATE_IN_SRAM)
    hasher.start_shake()
    hasher.absorb(SHARES, b"a")
    assert boolean_value(hasher.squeeze(8)) == hashlib.shake_256(b"a").digest(8)
    assert untouched(hasher.squeeze(7, ERROR_ARGUMENT))
    assert untouched(hasher.derive("shake256", 7, KEY, expect=ERROR_ARGUMENT))
    hasher.start_shake()
    apart = (hasher.state, bytearray(1), STATE_IN_SRAM + 1024, 1)
    assert kernel_m4.call("pqlab_masked_hash_squeeze", *apart) == OK


@each_function
def test_a_source_that_fails_at_any_draw_gives_zeros(hasher, function):
    hasher.derive(function, 40, *INPUTS)
    draws = hasher.target.call("support_masks_calls")
    assert draws == 5
    for failing in range(1, draws + 1):
        shares.start_masks(hasher.target, failing_call=failing)
        assert not hasher.derive(function, 40, *INPUTS, expect=ERROR_RANDOM).any()
        assert hasher.target.call("support_masks_calls") == failing


@each_function
@pytest.mark.parametrize("fault", [(1, False), (8, False), (64, False), (4096, True)])
def test_masks_that_are_stuck_or_repeat_are_refused(hasher, function, fault):
    hasher.target.call("support_masks_break", 0, *fault)
    assert not hasher.derive(function, 40, *INPUTS, expect=ERROR_RANDOM).any()


def test_the_watch_on_the_masks_spans_calls(hasher):
    """Each of these draws is one block, which shows nothing by itself."""
    hasher.target.call("support_masks_break", 1, 4096, True)
    hasher.start_shake()
    hasher.absorb(SHARES, b"a")
    hasher.absorb(SHARES, b"b", expect=ERROR_RANDOM)
    assert_stopped(hasher)


@pytest.mark.parametrize("failing", [1, 2])
def test_an_export_whose_source_fails_gives_zeros(hasher, failing):
    hasher.start_shake()
    shares.start_masks(hasher.target, seed=2, failing_call=failing)
    assert hasher.export(100, ERROR_RANDOM) == bytes(100)
    assert_stopped(hasher)


def test_an_unprivileged_thread_gets_an_error_and_nothing_is_written(kernel_m4, rng):
    m4 = fresh(kernel_m4)
    hashers = [Hasher(m4, rng, STATE_IN_SRAM + 512 * i) for i in range(3)]
    for each in hashers:
        each.start_shake()
    shares.start_masks(m4)
    m4.call("support_drop_privilege")
    first, second, third = hashers
    first.absorb(PUBLIC, b"x", expect=ERROR_PRIVILEGE)
    assert untouched(second.squeeze(8, ERROR_PRIVILEGE))
    assert untouched(third.export(8, ERROR_PRIVILEGE))
    first.start_shake(ERROR_PRIVILEGE)
    first.start_kmac(8, KEY, expect=ERROR_PRIVILEGE)
    for function in "shake256", "kmac256", "one_step_kdf":
        assert untouched(first.derive(function, 8, *INPUTS, expect=ERROR_PRIVILEGE))
    assert m4.call("support_masks_calls") == 0
