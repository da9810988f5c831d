"""Shares reach memory as described, and a layout that is wrong gives no pass."""

import functools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pqlab
from pqlab import Array, Description
from pqlab_capture.campaign.simulated.control import Control
from pqlab_capture.described.elements import Elements
from pqlab_capture.described.program import Program, seeded
from pqlab_capture.described.rivals import rival_layouts
from pqlab_capture.slots import Slot
from pqlab_sim import Image
from support.sim.routines import WIDE_CLEAR
from support.sim.snippets import assemble

Q = 3329
COEFFICIENTS = Array(
    at="state+4", count=4, bits=16, modulus=Q, signed=True, shares=3, interleave=2, stride=8
)
PRODUCT = Array(bits=16, modulus=Q, signed=True, shares=3)


def tvla(**options):
    try:
        return pqlab.tvla(**{"traces": 400, "jobs": 1, "scouts": 64} | options)
    except pqlab.InconclusiveError as error:
        return error.result


def fields(data, bits, signed):
    whole = int.from_bytes(data, "little")
    numbers = [whole >> at & (1 << bits) - 1 for at in range(0, 8 * len(data), bits)]
    return [n - (n >> bits - 1 << bits) * signed for n in numbers]


@given(st.data(), st.integers(1, 64), st.integers(2, 5), st.booleans(), st.booleans())
def test_shares_of_any_width_join_to_their_value(data, bits, shares, boolean, signed):
    powers = st.integers(1, bits).map(lambda k: 1 << k)
    modulus = data.draw(powers if boolean else powers | st.integers(2, 1 << min(bits, 48)))
    numbers = data.draw(st.lists(st.integers(0, modulus - 1), min_size=8, max_size=8))
    elements = Elements(bits, modulus, boolean, signed)
    slot = Slot("x", bits, tuple(range(shares)), elements)
    value = np.frombuffer(elements.encode(numbers), np.uint8)[None]
    uniform = np.random.default_rng(0).integers(
        0, 256, (shares - 1, 1, elements.random_bytes(bits)), np.uint8
    )
    row = slot.split(value, list(map(elements.mask, uniform)))
    parts = [fields(share.tobytes(), bits, signed) for share in np.hsplit(row, shares)]
    join = operator.xor if boolean else operator.add
    assert [functools.reduce(join, each) % modulus for each in zip(*parts, strict=True)] == numbers
    least = -(modulus // 2) * signed
    assert all(least <= number < least + modulus for part in parts for number in part)
    assert np.array_equal(slot.join(row), value)


def test_masks_mod_q_are_uniform():
    elements = Elements(12, Q, False)
    uniform = np.random.default_rng(0).integers(0, 256, (1, 8 * 100 * Q), np.uint8)
    counts = np.bincount(elements.numbers(elements.mask(uniform).tobytes()))
    assert len(counts) == Q
    assert 0.9 < ((counts - 100) ** 2 / 100).mean() < 1.1


def test_shares_lie_at_their_offset_and_leave_the_bytes_between(elf):
    program = Program(Description(elf, "multiply", shared={"a": COEFFICIENTS}), Image(elf))
    value = np.array([1, -2, 1664, -1664], "<i2")
    machine = program.loaded(program.draw(seeded(0), {"a": value.tobytes()}))
    memory = np.frombuffer(machine.read("state", 36), "<i2")
    table = memory[2:].reshape(4, 4)
    assert not memory[:2].any() and not table[:, 3].any()
    assert table[:, :3].all()
    assert np.array_equal(table.sum(axis=1) % Q, value % Q)


def multiplication(elf, **keys):
    keys = {
        "shared": {"a": COEFFICIENTS},
        "public": {"factor": Array(bits=16, modulus=Q)},
        "output": {"product": PRODUCT},
        "expect": lambda given: {"product": [a * given["factor"][0] for a in given["a"]]},
    } | keys
    return Description(elf, "multiply", **keys)


def test_three_arithmetic_shares_in_a_struct_pass_and_are_stated(elf, tmp_path):
    options = {"description": multiplication(elf), "model": "standard"}
    result = tvla(**options, out=tmp_path)
    assert result.passed
    assert result.setup["Seen in the traces"] == "all 3 shares of 'a'"
    assert result.setup["Outputs checked"].startswith("'product' as expected")
    layout = "4 signed 16-bit elements in 3 arithmetic shares mod 3329, interleaved by 2 bytes"
    assert f"{layout} with a stride of 8" in (tmp_path / "report.html").read_text()
    assert tvla(**options, masks=False).leak


def test_stored_traces_keep_every_share(elf, tmp_path):
    tvla(description=multiplication(elf), model="power", store=True, out=tmp_path)
    kept = pqlab.open_traces(tmp_path).fields
    a, *shares = (np.ascontiguousarray(kept[n]).view("<i2") for n in ("a", "a.0", "a.1", "a.2"))
    assert a.any()
    assert np.array_equal(sum(shares) % Q, a % Q)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"expect": lambda given: {"product": given["a"]}}, "is not what expect gives"),
        ({"output": {"product": {**vars(PRODUCT), "signed": False}}}, "changes with the masks"),
        ({"output": {"product": {**vars(PRODUCT), "interleave": 2}}}, "changes with the masks"),
        ({"shared": {"a": {**vars(COEFFICIENTS), "modulus": 4096}}}, "changes with the masks"),
        ({"shared": {"a": {**vars(COEFFICIENTS), "stride": 6}}}, "changes with the masks"),
        ({"expect": lambda given: {"sums": b""}}, "'sums', which is no output"),
        ({"expect": lambda given: {"product": [0]}}, "must be 8 bytes or 4 integers"),
        ({"expect": lambda given: given["b"]}, r"fails with KeyError: 'b' \(.*test_layouts.py"),
        ({"expect": lambda given: None}, "must return a dict"),
    ],
    ids=range(9),
)
def test_outputs_catch_a_wrong_description(elf, keys, cause):
    with pytest.raises(pqlab.InputError, match=cause):
        tvla(description=multiplication(elf, **keys))


INTERLEAVED = {
    "joined": ({"call": "unmask", "shared": "flat"}, "leaks if"),
    "refreshed": ({"call": "refresh", "shared": "flat", "random": "masks"}, "writes shows that"),
    "copied": ({"call": "copy", "arguments": ["flat"], "shared": "flat"}, "leaks if"),
    "typed": ({"call": "copy", "arguments": ["pairs"], "shared": "pairs"}, "leaks if"),
}


@pytest.mark.parametrize("case", INTERLEAVED)
def test_interleaved_shares_give_no_pass_until_they_are_declared(elf, case, monkeypatch):
    options, cause = INTERLEAVED[case]
    result = tvla(elf=elf, **options)
    assert result.inconclusive
    assert f"{cause} the shares of {options['shared']!r} are interleaved by 4" in result.defects[0]
    assert tvla(elf=elf, **options, interleave=4).leak
    monkeypatch.setattr(Control, "_layout_in_doubt", lambda self: None)
    assert tvla(elf=elf, **options).passed


def test_the_elements_of_the_c_type_may_be_shares(elf):
    program = Program(Description(elf, "copy_halves", shared="halves"), Image(elf))
    assert [words for _, words, _ in rival_layouts(program)] == [
        "the shares of 'halves' are interleaved by 2 bytes"
    ]


def test_a_declared_output_makes_that_an_error(elf):
    wrong = Description(elf, "unmask", shared="flat", output="sums:16")
    with pytest.raises(pqlab.InputError, match=r"output\.sums: .* masks alone.*back to back"):
        tvla(description=wrong)


def test_shares_that_lie_back_to_back_pass_if_anything_says_so(elf):
    def copy(name, *more, **options):
        arguments = [name, "sums", *more]
        return tvla(elf=elf, call="copy_rows", arguments=arguments, shared=name, **options)

    assert copy("flat").inconclusive
    assert copy("flat", interleave=0).passed
    assert copy("flat", "flat+16").passed
    assert copy("rows").passed


@pytest.mark.parametrize(
    "use", ["mov r0, r4", "mvn r4, r4; str.w r4, [r1]", "ror r4, #7; str.w r4, [r0, #4]"]
)
def test_a_share_that_is_written_alone_is_no_sign_of_another_layout(use):
    body = f"ldr.w r4, [r0]; mov.w r4, #0; {WIDE_CLEAR}; ldr.w r4, [r0, #4]; {use}"
    assert tvla(elf=assemble(body), call="f", arguments=["in", "out"], shared="in:8").passed


def test_three_shares_that_are_taken_for_two_give_no_pass(elf):
    result = tvla(elf=elf, call="join_thirds", shared="thirds")
    assert result.inconclusive
    assert "leaks if 'thirds' has 3 shares" in result.defects[0]
    assert tvla(description=Description(elf, "join_thirds", shared={"thirds": {"shares": 3}})).leak
    assert tvla(elf=elf, call="join_thirds", shared="thirds", interleave=0).passed


def test_stating_the_assumed_layout_continues_the_campaign(elf, tmp_path):
    options = {"call": "copy_rows", "arguments": ["flat", "sums"], "shared": "flat"}
    assert tvla(elf=elf, **options, out=tmp_path).inconclusive
    assert tvla(elf=elf, **options, out=tmp_path, interleave=0).passed
    with pytest.raises(pqlab.InputError, match="holds a campaign with inputs"):
        tvla(elf=elf, **options, out=tmp_path, interleave=4)


def test_numbers_may_come_from_numpy(elf):
    def value(given):
        array = Array(bits=np.int64(32), value=given)
        return Program(Description(elf, "copy", public={"masks": array}), Image(elf)).fixed["masks"]

    words = np.arange(4, dtype="<u4")
    assert value(words) == value(list(words)) == value(bytearray(words)) == words.tobytes()
    address = np.int64(Image(elf).symbol("flat").address)
    assert tvla(elf=elf, call="copy", arguments=[address], secret="flat").leak
