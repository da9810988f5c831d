"""From what a user names to the traces, inputs, key and parts of an attack."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pqlab_analysis.attacks.census import Census, digests
from pqlab_analysis.attacks.inputs import Values, field_named, find_values, in_order
from pqlab_analysis.attacks.intermediates import (
    AesSbox,
    Custom,
    Integers,
    Intermediate,
    MlkemProduct,
)
from pqlab_analysis.attacks.mlkem_values import as_coefficients, as_operands
from pqlab_analysis.attacks.result import counted
from pqlab_analysis.attacks.subject import Subject
from pqlab_analysis.attacks.tiles import Tally
from pqlab_analysis.errors import InputError
from pqlab_analysis.evaluation.options import Options, Window, within
from pqlab_analysis.traces.naming import listed
from pqlab_analysis.traces.orientation import fitted
from pqlab_analysis.traces.table import Block, Columns, Memory, Raw, Table, turned
from pqlab_analysis.traces.trace_set import TraceSet

_PILOTS = 4096
_LEAST_REPEATS = 1.5


@dataclass
class Plan:
    """What is to be attacked, and what a report says of it."""

    traces: TraceSet
    subject: Subject
    setup: dict[str, str]
    warnings: list[str] = field(default_factory=list)

    def parts(self, wanted: Sequence[int | Window] | None) -> list[int]:
        """By default, one for each element of the input."""
        model, width = self.subject.intermediate, self.subject.inputs.shape[1]
        keys = self.subject.keys
        if wanted is None:
            return list(range(min(width, model.most_parts, keys.shape[1] if keys else width)))
        most = Intermediate.most_parts if isinstance(model, Custom) else width
        most, chosen = min(most, keys.shape[1] if keys else most), set[int]()
        for item in wanted:
            start, end = item if isinstance(item, tuple) else (item, item + 1)
            if not 0 <= start < (end := min(most, width) if end is None else end) <= most:
                raise InputError(
                    f"--parts asks for {start}:{end}, but the inputs{' and the key' * bool(keys)} "
                    f"have the {model.noun}s 0:{most}"
                )
            chosen.update(range(start, end))
        if not chosen:
            raise InputError("--parts is empty; name some, such as 0:4")
        return sorted(chosen)

    def _class(self, group: int) -> Subject:
        if self.traces.groups is None or group not in (0, 1):
            raise InputError(
                "--group takes 0 or 1, and needs traces in two classes, as a campaign's"
            )
        rows = self.subject.rows
        return replace(self.subject, kept=self.traces.groups[rows.start : rows.stop] == group)

    def choose_class(self, group: int | None, one_key: bool) -> None:
        """Keep one class: the user's, or else the only one that an attack can use."""
        if group is None and self.traces.groups is not None:
            usable = [each for each in (0, 1) if _is_usable(self._class(each), one_key)]
            group = usable[0] if len(usable) == 1 else None
        if group is not None:
            self.subject = self._class(group)
            self.setup["Class"] = f"only group {group}: {self.traces.origin.class_names[group]}"
        if len(self.subject) < 3:
            raise InputError(f"there are {counted(len(self.subject), 'trace')}; give at least 3")
        census = Census(replace(self.subject, keys=None))
        if (fixed := census.fixed()) is not None:
            self._drop(fixed)
            census = Census(replace(self.subject, keys=None))
        keyed = (
            self.subject.keys is not None and type(self.subject.intermediate) is not Intermediate
        )
        if keyed and not one_key and census.repeats() >= _LEAST_REPEATS:
            census = Census(self.subject)  # under another key, the same input gives other values
        if (repeats := census.repeats()) >= _LEAST_REPEATS:
            self.subject = replace(self.subject, repeats=repeats)
            self.warnings.append(
                f"Each input occurs about {repeats:,.0f} times, so what other parts leak can "
                "exceed the limit of chance. Average the traces that share an input."
            )

    def _drop(self, fixed: np.uint64) -> None:
        """Whatever sets a fixed class apart from the rest would correlate with some guess."""
        subject = self.subject
        every = replace(subject, kept=None, keys=None).known()
        others = np.concatenate([digests(known.inputs) != fixed for known in every])
        self.subject = replace(
            subject, kept=others if subject.kept is None else others & subject.kept
        )
        left_out = len(subject) - len(self.subject)
        self.warnings.append(f"{left_out:,} traces that share one input were left out.")

    def fixed_key(self, parts: Sequence[int]) -> dict[int, int]:
        """The place of each right guess. From here on, the key is not read again."""
        model, first = self.subject.intermediate, None
        for _, keys in self.subject.known() if self.subject.keys else ():
            assert keys is not None
            first = keys[0] if first is None else first
            if (keys[:, parts] != first[parts]).any():
                raise InputError(
                    f"the key ({self.setup['Key']}) differs between traces, and an attack needs "
                    "one key; choose traces that share it, with --traces or --group"
                )
            if self.subject.keys and self.subject.keys.shape[0] == 1:
                break
        self.subject = replace(self.subject, keys=None)
        places = {}
        for part in () if first is None else parts:
            assert first is not None
            if (place := model.place_of(int(first[part]))) is None:
                raise InputError(
                    f"{model.noun} {part} of the key is {first[part]}, which is not among the "
                    "guesses; check --key and --guesses"
                )
            places[part] = place
        return places

    def findings(self, tally: Tally) -> tuple[list[str], list[str]]:
        """The defects and the warnings that concern any attack."""
        origin, warnings = self.traces.origin, [*self.traces.origin.warnings, *self.warnings]
        if lacking := int(tally.lacking.sum()):
            warnings.append(f"{counted(lacking, 'sample')} that some traces lack went untested.")
        flat = [] if tally.varying.any() else ["No sample varies between the traces."]
        return [*origin.defects, *flat], warnings


def _varies(blocks: Sequence[Integers | None]) -> bool:
    rows = [block for block in blocks if block is not None]
    return any((block != rows[0][0]).any() for block in rows)


def _is_usable(subject: Subject, one_key: bool) -> bool:
    if not len(subject):
        return False
    inputs_vary, key_varies = map(_varies, zip(*subject.traces(0, _PILOTS).known(), strict=True))
    return inputs_vary and not key_varies if one_key else inputs_vary or key_varies


def _begins_with_index(table: Table) -> bool:
    """Whether the first column has consecutive numbers, in any order."""
    if table.shape[1] < 2 or table.shape[0] <= 8:
        return False
    first = Columns(table, range(1))
    pilots = first.read(range(min(table.shape[0], _PILOTS)), range(1))
    if len(np.unique(pilots)) < len(pilots):
        return False
    return bool((np.diff(np.sort(first.load().ravel().astype(np.float64))) == 1).all())


def _is_raw(given: Values) -> bool:
    return isinstance(given, str | os.PathLike) and os.fspath(given).lower().endswith(".bin")


def _inputs(traces: TraceSet, given: Values, model: Intermediate) -> tuple[TraceSet, Table, str]:
    if given is None and (given := field_named(traces, model.input_fields)) is None:
        fields = f", or one of its fields: {listed(list(traces.fields))}" if traces.fields else ""
        if "ct" in traces.fields and "sk" in traces.fields:
            fields += "; for ML-KEM, add --intermediate mlkem-product"
        elif traces.format == "pqlab campaign" and not traces.fields:
            fields = ", or run the campaign again, as an earlier pqlab stored no inputs"
        raise InputError(
            f"{traces.path} does not say what each trace's input was; give --inputs a file{fields}"
        )
    found = find_values(traces, given, "--inputs", model.input_fields)
    table = found.table
    if len(traces) in table.shape[1:] and len(traces) != table.shape[0]:
        table = turned(table)
    traces = fitted(traces, table.shape[0])
    if found.source.startswith("the file") and _begins_with_index(table):
        raise InputError(
            f"the first column of {found.source} counts the rows; give --inputs '{given!s}[1:]' to "
            "leave it out, or [0:] if it is an input"
        )
    table, source = in_order(traces, found._replace(table=table))
    if table.shape[0] != len(traces):
        raise InputError(
            f"{source} has {table.shape[0]:,} inputs, but there are {len(traces):,} traces; give "
            "one each"
        )
    if _is_raw(given):
        source += f", {counted(table.shape[1], 'byte')} for each of {len(traces):,} traces"
        if isinstance(model, AesSbox) and table.shape[1] != model.most_parts:
            raise InputError(
                f"an AES block has 16 bytes, but the inputs are {source}; check the number of "
                f"traces and --traces-in, or name the columns, as in '{given!s}[0:16]'"
            )
    return traces, table, source


def _keys(
    traces: TraceSet, given: Values, model: Intermediate, width: int
) -> tuple[Table | None, str]:
    """`width` is that of the inputs."""
    if given is None and (given := field_named(traces, model.key_fields)) is None:
        return None, "not known"
    table, source = in_order(traces, find_values(traces, given, "--key", model.key_fields))
    if _is_raw(given) and table.shape[1] == len(traces) * width:
        table = Raw(table.files[0], 0, width, (len(traces), width), table.dtype)
    if table.shape[0] not in (1, len(traces)):
        if table.shape[1] not in (1, len(traces)):
            raise InputError(
                f"{source} has {table.shape[0]:,} keys, but there are {len(traces):,} traces; "
                "give one key, or one each"
            )
        table = turned(table)
    if table.shape[0] == 1:
        table = Memory(table.load())
    return as_coefficients(table, source) if isinstance(model, MlkemProduct) else table, source


def plan(
    traces: TraceSet,
    model: Intermediate,
    inputs: Values,
    key: Values,
    windows: tuple[Window | None, Window | None],
    operands: Callable[[Block], Block],
) -> Plan:
    """`windows` are of traces and of samples. `operands` turns ML-KEM ciphertexts into the
    values that the target multiplies by its key."""
    traces, table, source = _inputs(traces, inputs, model)
    keys, key_source = _keys(traces, key, model, table.shape[1])
    if isinstance(model, MlkemProduct):
        table, source = as_operands(table, source, operands)
    rows = Options(traces=windows[0] or Options.traces).chosen(len(traces))
    columns = within(windows[1] or Options.samples, traces.shape[1], "--samples")
    subject = Subject(model, traces.table, table, keys, rows, columns, absent=traces.origin.absent)
    described = "{}: {}, {:,} traces of {:,} samples, {}"
    setup = {
        **traces.origin.setup,
        "Traces": described.format(traces.path, traces.format, *traces.shape, traces.dtype),
        "Inputs": source,
        "Key": key_source,
    }
    return Plan(traces, subject, setup)
