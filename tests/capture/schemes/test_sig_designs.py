"""The host's side of the signature experiments: the reference, and what each design claims."""

import json

import numpy as np
import pytest
from scipy.stats import chisquare

from pqlab_capture import draws
from pqlab_capture.campaign.classes import Classes
from pqlab_capture.campaign.firmware_feed import find_feed, load_row, read_row
from pqlab_capture.errors import InputError
from pqlab_capture.reference_mldsa import MLDSA_SETS, Q, shake
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.schemes.gadgets.wide_experiments import wide_gadget_experiments
from pqlab_capture.schemes.packing import from_bits
from pqlab_capture.schemes.replay import Tag
from pqlab_capture.sharing import WordSharing
from pqlab_capture.targets import connect
from support.paths import VECTORS

each_set = pytest.mark.parametrize("scheme", MLDSA_SETS, ids=lambda scheme: scheme.name)
each_fixed = pytest.mark.parametrize("fixed", [None, "extreme"])


def cases(scheme, operation):
    path = VECTORS / f"{scheme.name}.{operation}.jsonl"
    if not path.exists():
        pytest.skip(f"{path} is missing")
    for line in path.read_text().splitlines():
        case = json.loads(line)
        case["coins"] = "".join(case["coins"])
        names = ("coins", "pk", "sk", "ctx", "msg", "mu", "sig")
        yield case | {name: bytes.fromhex(case[name]) for name in names if name in case}


def mu_of(scheme, case):
    if "mu" in case:
        return case["mu"]
    context = case.get("ctx", b"")
    prefix = bytes([0, len(context)]) + context if case["interface"] == "pure" else b""
    return shake(case["sk"][64 : scheme.shorts.start] + prefix + case["msg"], 64)


def traces(name, fixed, klass, count=1):
    values = Classes(3, fixed, False).inputs(EXPERIMENTS[name]).draw(3, klass, range(count))
    return [{key: rows[i].tobytes() for key, rows in values.items()} for i in range(count)]


@each_set
def test_the_reference_gives_the_known_answers(scheme):
    for case in cases(scheme, "keygen"):
        assert scheme.keygen(case["coins"])[:2] == (case["pk"], case["sk"])
    for case in cases(scheme, "sign"):
        assert scheme.sign(case["sk"], mu_of(scheme, case), case["coins"]) == case["sig"]


@each_set
@each_fixed
def test_the_script_has_an_attempt_that_z_rejects_and_an_accepted_one(scheme, fixed):
    (values,) = traces(f"{scheme.name}.sign", fixed, 0)
    first, second = scheme.attempts(values["sk"], values["mu"], values["coins"])
    assert first.failed_check >= scheme.rows
    assert {release.tag for release in first.releases} == {Tag.W1, Tag.BOUND}
    assert len(second.releases) == 3 * scheme.rows + 2 * scheme.columns


@each_set
@each_fixed
@pytest.mark.slow
def test_every_key_rejects_at_the_last_check(scheme, fixed):
    name = f"{scheme.name}.sign.rejected"
    drawn = traces(name, fixed, 0) + traces(name, fixed, 1, 8)
    assert len({values["sk"] for values in drawn}) == 9
    attempts = [scheme.attempt(each["sk"], each["mu"], each["seed"]) for each in drawn]
    assert {attempt.failed_check for attempt in attempts} == {scheme.rows + scheme.columns - 1}
    assert all(attempt.releases == attempts[0].releases for attempt in attempts)


@pytest.mark.parametrize("scheme", MLDSA_SETS[:2], ids=["eta 2", "eta 4"])
def test_random_keys_are_in_range_and_nearly_uniform(scheme):
    keys = b"".join(each["sk"][scheme.shorts] for each in traces(f"{scheme.name}.sign", None, 1, 8))
    counts = np.bincount(from_bits(keys, scheme.short_bits).ravel())
    assert len(counts) == 2 * scheme.eta + 1
    assert chisquare(counts).pvalue > 1e-4


def test_a_key_out_of_range_is_refused():
    with pytest.raises(InputError, match="3-bit fields of at most 4"):
        Inputs(EXPERIMENTS["ml-dsa-44.sign.rejected"], 0, b"\xff" * 768, False)


def test_each_share_modulo_q_is_uniform_and_both_give_the_value():
    sharing = WordSharing(32, Q)
    mask = sharing.mask(draws.random_rows(1, "mask", range(200), sharing.random_bytes(1024)))
    value = np.broadcast_to(mask[0], mask.shape)
    first = sharing.first_share(value, mask)
    assert np.array_equal(sharing.join(first, mask), value)
    for share in (first[1:], mask):
        counts = np.bincount(share.view("<u4").ravel() // -(-Q // 64))
        assert len(counts) == 64
        assert chisquare(counts).pvalue > 1e-4


@pytest.mark.parametrize(
    "name",
    [
        *("ml-dsa-65.keygen", "dilithium2.keygen", "ml-dsa-87.sign", "dilithium2.sign"),
        "dilithium3.sign.rejected",
        *(experiment.name for experiment in wide_gadget_experiments()),
    ],
)
@pytest.mark.slow
def test_a_random_secret_gives_what_the_design_expects(name):
    target, experiment = connect(), EXPERIMENTS[name]
    inputs = Inputs(experiment, 0, None, False)
    operation, feed = find_feed(target, experiment, inputs, masked=True, masks=True)
    values, rows = feed.draw(0, 1, range(1))
    load_row(target.device, operation, feed, rows.tobytes())
    target.device.prepare(operation, replay=bool(feed.script))
    target.device.start()
    target.device.finish()
    feed.check(values, read_row(target.device, operation, feed), 0)
