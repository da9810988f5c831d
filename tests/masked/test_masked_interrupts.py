"""Masked functions hold interrupts off for as long as they must, and no longer."""

from functools import partial

import pytest

from support.library import shares
from support.library.calls import ERROR_RANDOM, OK
from support.library.masked_calls import (
    ERROR_PRIVILEGE,
    KEMS,
    ONE_OF_EACH_FAMILY,
    SIGS,
    Masked,
    MaskedSig,
    dirty_words,
    operations_of,
)
from support.library.shares import MASKS
from support.library.targets import fresh

each_family = pytest.mark.parametrize("name", ONE_OF_EACH_FAMILY)


def seen_by_handlers(m4, operation):
    """How many ticks `operation`'s last call served, and a digest of all their registers."""
    m4.caller = "support_call_ticking"
    operation()
    m4.caller = "support_call"
    return m4.call("support_ticks"), m4.call("support_tick_seen")


@each_family
def test_no_handler_finds_a_share_or_a_mask(optimised_m4, name, rng):
    m4 = fresh(optimised_m4)
    for label, operation in operations_of(name, m4, rng).items():
        views = []
        for seed in 1, 2, 3:
            shares.start_masks(m4, seed)
            views.append(seen_by_handlers(m4, operation))
            assert views[-1][0] > m4.call("support_masks_calls") > 0, label
        # The first run starts with whatever the call before it left in the registers.
        assert views[1] == views[2], label


@each_family
def test_no_handler_finds_a_key_on_its_way_in_or_out(kernel_m4, name, rng):
    """The keys differ in z or in K, which no other part depends on."""
    m4 = fresh(kernel_m4)
    masked = Masked(KEMS[name], m4, rng) if name in KEMS else MaskedSig(SIGS[name], m4, rng)
    secret = slice(-32, None) if name in KEMS else slice(32, 64)
    keys = [operations_of(name, m4, rng)["export"]()[0] for _ in range(3)]
    views = []
    for sk in keys:
        other = bytearray(keys[0])
        other[secret] = sk[secret]
        key = masked.import_key(bytes(other))
        calls = partial(masked.import_key, bytes(other)), partial(masked.export_key, key)
        views.append([seen_by_handlers(m4, call) for call in calls])
    assert views[1] == views[2]


def test_no_handler_finds_a_shared_secret_that_is_exported(kernel_m4, rng):
    m4 = fresh(kernel_m4)
    shares.start_masks(m4)

    def export():
        secret = shares.boolean(rng, rng.bytes(32))
        assert m4.call("pqlab_masked_secret_export", bytearray(32), secret, MASKS) == OK

    views = [seen_by_handlers(m4, export) for _ in range(3)]
    assert views[1] == views[2]
    assert views[1][0] > 0


@pytest.mark.parametrize("primask", [0, 1])
def test_a_source_that_turns_interrupts_on_has_failed(kernel_m4, primask, rng):
    m4, out, unlocking = fresh(kernel_m4), dirty_words(64), "support_unlocking_source"
    shares.start_masks(m4)
    for coins, masks in (unlocking, MASKS), (MASKS, unlocking):
        m4.call("support_set_primask", primask)
        assert m4.call("pqlab_masked_secret_draw", out, coins, masks) == ERROR_RANDOM
        assert m4.call("support_set_primask", 0) == primask
    assert m4.call("pqlab_masked_secret_draw", out, MASKS, MASKS) == OK


def test_a_handler_finds_a_share_that_is_handled_outside_a_phase(kernel_m4, rng):
    m4 = fresh(kernel_m4)

    def add():
        m4.call("pqlab_share_add_m4", *shares.arithmetic(rng, 0, 3329), 3329)

    views = [seen_by_handlers(m4, add) for _ in range(3)]
    assert views[1][0] == views[2][0]
    assert views[1][1] != views[2][1]


@each_family
@pytest.mark.parametrize("primask", [0, 1])
def test_primask_is_left_as_it_was_found(kernel_m4, name, primask, rng):
    m4 = fresh(kernel_m4)
    for label, operation in operations_of(name, m4, rng).items():
        m4.call("support_set_primask", primask)
        ticks, _ = seen_by_handlers(m4, operation)
        assert (ticks == 0) == (primask == 1), label
        assert m4.call("support_set_primask", 0) == primask, label


@each_family
def test_an_unprivileged_thread_gets_an_error_and_nothing_is_written(kernel_m4, name, rng):
    m4 = fresh(kernel_m4)
    operations = operations_of(name, m4, rng)
    shares.start_masks(m4)
    m4.call("support_drop_privilege")
    for label, operation in operations.items():
        outputs = operation(ERROR_PRIVILEGE)
        assert {byte for output in outputs for byte in bytes(output)} <= {0xEE}, label
    secret = shares.boolean(rng, bytes(32))
    assert m4.call("pqlab_masked_secret_export", bytes(32), secret, MASKS) == ERROR_PRIVILEGE
    assert m4.call("pqlab_masked_sponge_init", dirty_words(408), 136, MASKS) == ERROR_PRIVILEGE
    assert m4.call("support_masks_calls") == 0
