"""Groups from a field of the traces, or from a part of one."""

import re
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.errors import InputError
from pqlab_analysis.group_labels import Groups, as_text, table_groups
from pqlab_analysis.traces.naming import CLASS_NAMES, class_of, key_rank, listed, names_groups
from pqlab_analysis.traces.table import Block, Columns, Memory, Table, spread_rows
from pqlab_analysis.traces.text_runs import stem_of
from pqlab_analysis.traces.trace_set import TraceSet

_PILOTS = 4096
_WIDEST_FIELD = 1 << 14  # bytes
_LEAST_SHARE = 0.1
_SHOWN_DIGITS = 64
_CHOICE = re.compile(
    r"(?P<name>.*?)\s*(?P<part>\[\s*(?P<start>-?\d{0,9})\s*(?P<to>:\s*(?P<end>-?\d{0,9}))?\s*\])?"
    r"\s*(&\s*(?P<mask>0x[0-9a-f]{1,16}|0b[01]{1,64}|[1-9]\d{0,18}))?\s*",
    re.IGNORECASE | re.DOTALL,
)


def _records(block: Block) -> NDArray[np.void]:
    """Each row as one value."""
    return block.view(np.dtype((np.void, block.shape[1] * block.itemsize)))[:, 0]


def _fixed_value(table: Table) -> bytes | None:
    """The value of a tenth of the traces or more, if the others are one value or all far rarer."""
    if table.shape[1] * table.dtype.itemsize > _WIDEST_FIELD:
        return None
    pilots = _records(spread_rows(table, _PILOTS, range(table.shape[1])))
    values, counts = np.unique(pilots, return_counts=True)
    second, first = np.sort(np.append(counts, 0))[-2:]
    stands_out = len(values) == 2 or first >= 3 * second
    if len(values) > 1 and first >= max(_LEAST_SHARE * len(pilots), 2) and stands_out:
        return bytes(values[counts.argmax()])
    return None


def _equal_to(table: Table, name: str, value: bytes) -> Groups:
    wanted = np.frombuffer(value, np.dtype((np.void, len(value))))
    labels = np.concatenate([_records(block) == wanted for _, block in table.blocks()])
    items = np.frombuffer(value, table.dtype)
    text = value.hex()
    if len(items) == 1:
        text = items[0].decode(errors="replace") if items.dtype.kind == "S" else str(items[0])
    elif items.dtype.kind in "iuf" and np.isin(items, np.arange(256)).all():
        text = items.astype(np.uint8).tobytes().hex()
    shown = text[:_SHOWN_DIGITS] + ("..." if text[_SHOWN_DIGITS:] else "")
    source = f"group 1 is the traces whose field {name} is {shown}"
    return Groups(labels.view(np.uint8), (f"other {name}", f"fixed {name}"), source)


def _given_value(table: Table, name: str, text: str) -> bytes:
    """Text for a field of text, a number for a single number, and else hex."""
    dtype, width = table.dtype, table.shape[1]
    size = width * dtype.itemsize
    with suppress(ValueError, OverflowError):
        if dtype.kind in "SU" and width == 1:
            word = np.array([text.encode() if dtype.kind == "S" else text])
            if word.itemsize <= dtype.itemsize:
                return word.astype(dtype).tobytes()
        elif dtype.kind in "iu" and width == 1:
            base = 10 if text.isdecimal() else 16 if re.fullmatch("(?i)[0-9a-f]{2}", text) else 0
            number = int(text, base)
            if np.iinfo(dtype).min <= number <= np.iinfo(dtype).max:
                return np.array([number], dtype).tobytes()
        elif dtype.kind == "f" and width == 1 and len(text) < 2 * size:
            real = int(text, 16) if text.lower().startswith("0x") else float(text)
            return np.array([real], dtype).tobytes()
        else:
            value = bytes.fromhex(text.lower().removeprefix("0x"))
            if len(value) == width and dtype.kind in "iuf":
                return np.frombuffer(value, np.uint8).astype(dtype).tobytes()
            if len(value) == size:
                return value
    digits = 2 * (width if dtype.kind in "iuf" else size)
    remedy = f"give {digits} hex digits" if width > 1 else f"it holds one {dtype} for each trace"
    raise InputError(f"{text!r} is no value of the field {name!r}; {remedy}")


def _elements(table: Table) -> Table:
    """A field of hex as its bytes, and one of other text as its characters' codes."""
    if table.dtype.kind not in "SU" or table.shape[1] != 1:
        return table
    texts = [as_text(value) for value in table.load().ravel().tolist()]
    try:
        values = [bytes.fromhex(re.sub("(?i)0x|:", "", text)) for text in texts]
    except ValueError:
        values = [text.encode() for text in texts]
    return Memory(np.array(values, "S")[:, None].view(np.uint8))


def _part(table: Table, choice: re.Match[str]) -> Table:
    """Some elements, as Python would index them; and of those, some bits."""
    table, called = _elements(table), choice[0].strip()
    if choice["part"]:
        width = table.shape[1]
        start, end = (int(n) if n and n != "-" else None for n in choice.group("start", "end"))
        if not choice["to"] and start is not None:
            end = start + 1 or None
        if not (columns := range(width)[start:end]) or max(-(start or 0), end or 0) > width:
            raise InputError(f"{called} is not within the field, whose parts are [0:{width}]")
        table = Columns(table, columns)
    if choice["mask"]:
        mask, values = int(choice["mask"], 0), table.load()
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if values.dtype.kind not in "biuf" or (whole != values).any() or not 0 < mask < 1 << 63:
            raise InputError(f"{called} needs whole numbers, and a mask of 1 to 63 bits")
        table = Memory(whole & mask)
    return table


def _parsed(traces: TraceSet, text: str) -> tuple[str | None, re.Match[str], str]:
    """The field that `text` names, if the traces have it; which part of it; and which value."""
    tables = traces.fields.tables
    wanted, _, given = (text, "", "") if text in tables else text.partition("=")
    choice = _CHOICE.fullmatch(wanted)
    assert choice is not None  # The name takes whatever is left.
    names = [name for name in (wanted, choice["name"]) if name in tables]
    names += [name for name in tables if name.lower() == choice["name"].lower()]
    return next(iter(names), None), choice, given.strip()


def has_field(traces: TraceSet, text: str | None) -> bool:
    """Whether the traces have the field that --group-by names, or without that, one of labels."""
    if text is None:
        return any(map(names_groups, traces.fields))
    return _parsed(traces, text)[0] is not None


def by_field(traces: TraceSet, text: str) -> Groups:
    """By FIELD[PART]&MASK=VALUE, of which all but the field may be left out."""
    name, choice, given = _parsed(traces, text)
    if name is None:
        remedy = (
            f"choose from {listed(list(traces.fields))}" if traces.fields else "use --groups FILE"
        )
        raise InputError(f"{traces.path} has no field {choice['name']!r}; {remedy}")
    table = traces.fields.tables[name]
    if name != choice[0] and (choice["part"] or choice["mask"]):
        table, name = _part(table, choice), name + choice[0][choice.end("name") :].strip()
        if not given and choice["mask"] and int(choice["mask"], 0).bit_count() == 1:
            given = str(int(choice["mask"], 0)) if table.shape[1] == 1 else ""
    if given:
        return _equal_to(table, name, _given_value(table, name, given))
    if table.shape[1] == 1:
        with suppress(InputError):
            groups = table_groups(table, f"the field {name}")
            if names_groups(name) or groups.names[1] == "group 1" or _are_classes(groups.names):
                return groups
    if (value := _fixed_value(table)) is None:
        raise InputError(
            f"the field {name!r} is not fixed in one class: it is the same in all traces, or no "
            f"value stands out; name one with --group-by '{name}=VALUE', or use --groups FILE"
        )
    return _equal_to(table, name, value)


def _are_classes(words: tuple[str, str]) -> bool:
    return [class_of(word) for word in words] == [0, 1]


def _by_names(table: Table, name: str) -> Groups | None:
    """Of traces that are called like fixed_7 and random_8."""
    if (
        table.dtype.kind not in "SU"
        or class_of(as_text(table.read(range(1), range(1)).item())) is None
    ):
        return None
    classes = [class_of(as_text(value)) for value in table.load()[:, 0].tolist()]
    if set(classes) != {0, 1}:
        return None
    return Groups(np.array(classes, np.uint8), CLASS_NAMES, f"the classes in the field {name}")


def evident_groups(traces: TraceSet) -> Groups | None:
    """By a field of labels, or by the one split that the fields with a fixed value agree on."""
    tables = traces.fields.tables
    names = [name for name, table in tables.items() if names_groups(name) and table.shape[1] == 1]
    names = ["groups"] if "groups" in names else names  # as `pqlab export` writes them
    splits = {name: table_groups(tables[name], f"the field {name}") for name in names}
    for name, table in () if names else tables.items():
        if key_rank(name):
            split = _by_names(table, name)
        # A single number is more likely a flag or a setting than an input.
        elif (table.shape[1] > 1 or table.dtype.kind in "SU") and stem_of(name) not in tables:
            split = _equal_to(table, name, value) if (value := _fixed_value(table)) else None
        else:
            continue
        if split and min(split.sizes) >= _LEAST_SHARE * len(traces):
            splits[name] = split
    first = next(iter(splits.values()), None)
    if first and any(not np.array_equal(split.labels, first.labels) for split in splits.values()):
        raise InputError(
            f"the fields {listed(list(splits))} split the traces differently; choose with "
            "--group-by"
        )
    return first
