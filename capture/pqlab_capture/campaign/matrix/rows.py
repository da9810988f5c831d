"""The campaigns of the matrix, most important first."""

import fnmatch
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pqlab_capture.errors import InputError
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.families import SETS
from pqlab_capture.schemes.gadgets.wide_experiments import wide_gadget_experiments
from pqlab_capture.schemes.keccak.derivation import IN_A_WORD
from pqlab_sim.lockstep import DEFAULT_MODEL

CONTROL_TRACES = 1000
"""With masks off, an experiment must leak within this many."""
FEWEST_TRACES = 200
"""A control tries this many first."""

_MASKED = {name: each.matrix for name, each in SETS.items() if each.matrix}
_KEMS = [name for name, place in _MASKED.items() if place.half == "kem"]
_SIGS = [name for name, place in _MASKED.items() if place.half == "sig"]
_MAIN_KEMS = [name for name in _KEMS if SETS[name].headline]
_MAIN_SIGS = [name for name in _SIGS if SETS[name].headline]
_MAIN_DESIGNS = ("decaps", "decaps.accept")
_KEY_DESIGNS = ("keygen-seed", "check-sk", "refresh-key")
_DESIGNS = (*_MAIN_DESIGNS, "keygen", "encaps", "decaps.near-miss", "decaps.oracle", *_KEY_DESIGNS)
_SIG_DESIGNS = ("sign", "keygen", "sign.rejected", *_KEY_DESIGNS)
# Saber needs lift32 too.
_SIG_GADGETS = [e.name for e in wide_gadget_experiments() if e.operation != "lift32"]
_GADGETS = [
    name
    for name, e in EXPERIMENTS.items()
    if e.scheme in ("gadget", "keccak") and name not in _SIG_GADGETS
]
_HALVES = ("kem", "sig")
# (buffers, stack). Other rows have the placement of pqlab's own firmware.
_PLACEMENTS = (("sram", "sram"), ("ccm", "ccm"), ("sram", "ccm"))
# Far faster than a product's, so that one is pending at the end of most holds.
_GADGET_TICK = 250
_OPERATION_TICK = 1000


@dataclass(frozen=True)
class Row:
    """One campaign, over every cycle of its operation."""

    experiment: str
    traces: int
    model: str = DEFAULT_MODEL
    profile: str = "speed"
    extreme: bool = False
    masks: bool = True
    buffers: str = "ccm"
    stack: str = "sram"
    interrupts: int | None = None

    @property
    def name(self) -> str:
        """The experiment, and how the row differs from its plainest campaign."""
        marks = {
            "pairing": self.model == "pairing",
            self.profile: self.profile != "speed",
            "extreme": self.extreme,
            "sram-buffers": self.buffers == "sram",
            "ccm-stack": self.stack == "ccm",
            "interrupts": self.interrupts is not None,
            "masks-off": not self.masks,
        }
        return "+".join([self.experiment, *(mark for mark, used in marks.items() if used)])

    @property
    def expected(self) -> str:
        """The verdict that it must have."""
        return "no leak" if self.masks else "leak"

    def work(self, traces: int | None = None) -> int:
        """Its rough cost after so many traces, by default all, for estimates of time."""
        scheme, _, design = self.experiment.partition(".")
        # The experiment on signing makes two attempts.
        cost = _MASKED[scheme].cost * (2 if design == "sign" else 1) if scheme in _MASKED else 0
        if design == "refresh-key":  # as short as a gadget
            cost = 0
        if traces is None:
            traces = self.traces if self.masks else FEWEST_TRACES
        # Setting up and judging cost as much as some number of traces.
        return 450_000 * cost * (traces + 1500) if cost else 30_000 * (traces + 8000)


def _scheme_rows(sets: Iterable[str], designs: Sequence[str], traces: int) -> list[Row]:
    return [Row(f"{name}.{design}", traces) for design in designs for name in sets]


def _short_rows(sets: Sequence[str], designs: Sequence[str], traces: int) -> list[Row]:
    pairs = ((name, design) for design in designs for name in sets)
    return [Row(f"{name}.{each}", traces) for name, each in pairs if each in _MASKED[name].short]


def _extreme(rows: Iterable[Row]) -> list[Row]:
    return [replace(row, extreme=True) for row in rows]


def _under(model: str, rows: Iterable[Row]) -> list[Row]:
    return [replace(row, model=model) for row in rows]


def _controls(rows: Iterable[Row]) -> list[Row]:
    return [replace(row, traces=CONTROL_TRACES, masks=False) for row in rows]


def _gadget_rows(names: Iterable[str]) -> list[Row]:
    """No `pairing` with the extreme value: that model can barely tell a weight of 0 from one of
    about 16, which lie equally far from its centre, so its control would not leak."""
    rows = [Row(name, 100_000) for name in names]
    extreme = [replace(row, traces=10_000) for row in _extreme(rows)]
    paired = _under("pairing", (row for row in rows if row.experiment != IN_A_WORD))
    return [*rows, *extreme, *paired]


def _placed(rows: Sequence[Row], traces: int) -> list[Row]:
    return [
        replace(row, traces=traces, buffers=buffers, stack=stack)
        for buffers, stack in _PLACEMENTS
        for row in rows
    ]


def _in_a_product(operations: Sequence[Row], gadgets: Sequence[Row]) -> list[Row]:
    """The rows with the seeded value again: under a tick, and in the other placements."""
    seeded = [row for row in gadgets if not row.extreme]
    ticked = [replace(row, traces=10_000, interrupts=_OPERATION_TICK) for row in operations]
    ticked += [
        replace(row, traces=10_000, interrupts=_GADGET_TICK)
        for row in seeded
        if row.model != "pairing"
    ]
    return [*ticked, *_placed([*seeded, *operations], 10_000)]


def _with_controls(*rows: Row) -> list[Row]:
    return [*rows, *_controls(rows)]


def _full() -> Iterator[Row]:
    main = _scheme_rows(_MAIN_KEMS, _MAIN_DESIGNS, 100_000)
    second = _scheme_rows(_MAIN_KEMS, _DESIGNS[len(_MAIN_DESIGNS) :], 10_000)
    second += _extreme(_scheme_rows(_MAIN_KEMS, _DESIGNS, 10_000))
    gadgets = _gadget_rows(_GADGETS)
    others = _scheme_rows([name for name in _KEMS if name not in _MAIN_KEMS], _DESIGNS, 2000)
    stack = [replace(row, profile="stack") for row in _scheme_rows(_KEMS, _DESIGNS, 2000)]
    size = [Row(f"ml-kem-768.{op}", 2000, profile="size") for op in ("decaps", "keygen", "encaps")]
    operations = [*main, *_scheme_rows(_MAIN_KEMS, ("keygen", "encaps", *_KEY_DESIGNS), 10_000)]
    yield from _with_controls(*main, *gadgets, *second)
    yield from _with_controls(*_in_a_product(operations, gadgets))
    yield from _with_controls(*others, *stack, *size)


def _full_signatures() -> Iterator[Row]:
    main = _scheme_rows(_MAIN_SIGS, _SIG_DESIGNS[:1], 100_000)
    main += _scheme_rows(_MAIN_SIGS, _SIG_DESIGNS[1:], 10_000)
    gadgets = _gadget_rows(_SIG_GADGETS)
    second = _extreme(_scheme_rows(_MAIN_SIGS, _SIG_DESIGNS, 2000))
    others = _scheme_rows([name for name in _SIGS if name not in _MAIN_SIGS], _SIG_DESIGNS, 2000)
    stack = [replace(row, profile="stack") for row in _scheme_rows(_SIGS, _SIG_DESIGNS, 2000)]
    size = [Row(f"ml-dsa-65.{op}", 2000, profile="size") for op in ("sign", "keygen")]
    operations = _scheme_rows(_MAIN_SIGS, ("sign", "keygen", *_KEY_DESIGNS), 10_000)
    yield from _with_controls(*main, *gadgets, *second)
    yield from _with_controls(*_in_a_product(operations, gadgets))
    yield from _with_controls(*others, *stack, *size)


def _short_signatures() -> Iterator[Row]:
    """The attempt runs every other gadget."""
    names = ("widen-4", "high-bits-16", "short-4", "narrow")
    gadgets = [Row(f"gadget.{name}", 500, extreme=True) for name in names]
    yield from _extreme(_short_rows(_SIGS, _SIG_DESIGNS, FEWEST_TRACES))
    yield from _with_controls(*gadgets, Row("gadget.fold", 2000, "pairing"))


def _short() -> Iterator[Row]:
    kems = _short_rows(_KEMS, _DESIGNS, 256)
    kem_controls = [
        Row(f"{name}.{design}", 256) for name in _KEMS for design in _MASKED[name].short_controls
    ]
    gadgets = [Row(name, 2000, extreme=True) for name in _GADGETS]
    names = ("and", "add", "add-shares", "lift", "select")  # the gates, and two users of phases
    paired = [Row(f"gadget.{name}", 2000, "pairing") for name in names]
    controlled = [row for row in gadgets if row.experiment.removeprefix("gadget.") in names]
    yield from (*kems, *gadgets, *paired, *_controls([*kem_controls, *controlled, paired[0]]))
    select = Row("gadget.select", 2000)  # a gate, phases and draws
    yield from _placed([select, Row("keccak.sha3-512", 2000)], 500)
    yield Row("keccak.shares-short", 500, buffers="sram", stack="ccm")
    yield from _with_controls(replace(select, interrupts=_GADGET_TICK))


def matrix_rows(short: bool) -> list[Row]:
    """The whole matrix, or the short one that the tests run."""
    return [*_short(), *_short_signatures()] if short else [*_full(), *_full_signatures()]


def _half(name: str) -> str:
    """Whose claim a row serves first: "kem" or "sig"."""
    experiment = name.partition("+")[0]
    return _HALVES[experiment in _SIG_GADGETS or experiment.partition(".")[0] in _SIGS]


def _matching(names: Sequence[str], patterns: Sequence[str]) -> set[str]:
    matching = set()
    for pattern in patterns:
        found = [name for name in names if _half(name) == pattern.lower()]
        if not (found := found or fnmatch.filter(names, pattern.lower())):
            raise InputError(f"no row matches {pattern!r}; --list shows their names")
        matching.update(found)
    return matching


def choose_names(names: Sequence[str], only: Sequence[str], skip: Sequence[str]) -> list[str]:
    """The names that match one of the shell patterns or halves `only`, and none of `skip`.

    An empty `only` stands for all.
    """
    chosen = (_matching(names, only) if only else set(names)) - _matching(names, skip)
    if not chosen:
        raise InputError("--skip leaves no row to run; --list shows their names")
    return [name for name in names if name in chosen]


def choose_rows(rows: Sequence[Row], only: Sequence[str], skip: Sequence[str] = ()) -> list[Row]:
    """The same for rows."""
    by_name = {row.name: row for row in rows}
    return [by_name[name] for name in choose_names(list(by_name), only, skip)]
