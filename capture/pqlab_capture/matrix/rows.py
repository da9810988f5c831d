"""The campaigns of the matrix, most important first."""

import fnmatch
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pqlab_capture.catalogue import EXPERIMENTS
from pqlab_capture.errors import InputError
from pqlab_capture.reference_mldsa import MLDSA_SETS
from pqlab_capture.reference_mlkem import MLKEM_SETS
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.wide_gadget_experiments import wide_gadget_experiments

CONTROL_TRACES = 1000
"""With masks off, an experiment must leak within this many."""
FEWEST_TRACES = 200
"""A control tries this many first."""

_MAIN_SETS = ("saber", "ml-kem-768")
_MAIN_DESIGNS = ("decaps", "decaps.accept")
_DESIGNS = (*_MAIN_DESIGNS, "keygen", "encaps", "decaps.near-miss", "decaps.oracle")
_RANKS = {kem.name: kem.rank for kem in (*SABER_SETS, *MLKEM_SETS)}
_SIG_DESIGNS = ("sign", "keygen", "sign.rejected")
_SIG_ROWS = {scheme.name: scheme.rows for scheme in MLDSA_SETS}
# Saber needs lift32 too.
_SIG_GADGETS = [e.name for e in wide_gadget_experiments() if e.operation != "lift32"]
_GADGETS = [
    name
    for name, e in EXPERIMENTS.items()
    if e.scheme in ("gadget", "keccak") and name not in _SIG_GADGETS
]
_HALVES = ("kem", "sig")


@dataclass(frozen=True)
class Row:
    """One campaign, over every cycle of its operation."""

    experiment: str
    traces: int
    model: str = "standard"
    profile: str = "speed"
    extreme: bool = False
    masks: bool = True

    @property
    def name(self) -> str:
        """The experiment, and how the row differs from its plainest campaign."""
        marks = {
            self.model: self.model != "standard",
            self.profile: self.profile != "speed",
            "extreme": self.extreme,
            "masks-off": not self.masks,
        }
        return "+".join([self.experiment, *(mark for mark, used in marks.items() if used)])

    @property
    def expected(self) -> str | None:
        """The verdict that it must have; None if it is only reported."""
        return None if self.model == "strict" else "no leak" if self.masks else "leak"

    @property
    def half(self) -> str:
        """Whose claim it serves first: "kem" or "sig"."""
        signs = self.experiment in _SIG_GADGETS or self.experiment.partition(".")[0] in _SIG_ROWS
        return _HALVES[signs]

    def work(self, traces: int | None = None) -> int:
        """Its rough cost after so many traces, by default all, for estimates of time."""
        scheme, _, design = self.experiment.partition(".")
        rank = _RANKS.get(scheme) or _SIG_ROWS.get(scheme, 0) * (4 if design == "sign" else 2)
        if traces is None:
            traces = self.traces if self.masks else FEWEST_TRACES
        # Setting up and judging cost as much as some number of traces.
        return 450_000 * rank * (traces + 1500) if rank else 30_000 * (traces + 8000)


def _scheme_rows(sets: Iterable[str], designs: Sequence[str], traces: int) -> list[Row]:
    return [Row(f"{name}.{design}", traces) for design in designs for name in sets]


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
    return [*rows, *extreme, *_under("pairing", rows)]


def _full() -> Iterator[Row]:
    main = _scheme_rows(_MAIN_SETS, _MAIN_DESIGNS, 100_000)
    second = _scheme_rows(_MAIN_SETS, _DESIGNS[len(_MAIN_DESIGNS) :], 10_000)
    second += _extreme(_scheme_rows(_MAIN_SETS, _DESIGNS, 10_000))
    gadgets = _gadget_rows(_GADGETS)
    others = _scheme_rows([name for name in _RANKS if name not in _MAIN_SETS], _DESIGNS, 2000)
    stack = [replace(row, profile="stack") for row in _scheme_rows(_RANKS, _DESIGNS, 2000)]
    strict = [
        *(Row(name, 10_000) for name in _GADGETS),
        *_scheme_rows(_MAIN_SETS, ["decaps"], 1000),
    ]
    yield from (*main, *gadgets, *second, *_controls([*main, *gadgets, *second]))
    yield from (*_under("strict", strict), *others, *stack, *_controls([*others, *stack]))


def _full_signatures() -> Iterator[Row]:
    main = [Row("ml-dsa-65.sign", 100_000), *_scheme_rows(["ml-dsa-65"], _SIG_DESIGNS[1:], 10_000)]
    gadgets = _gadget_rows(_SIG_GADGETS)
    second = _extreme(_scheme_rows(["ml-dsa-65"], _SIG_DESIGNS, 2000))
    others = _scheme_rows([name for name in _SIG_ROWS if name != "ml-dsa-65"], _SIG_DESIGNS, 2000)
    stack = [replace(row, profile="stack") for row in _scheme_rows(_SIG_ROWS, _SIG_DESIGNS, 2000)]
    strict = _under("strict", [Row(name, 10_000) for name in _SIG_GADGETS])
    yield from (*main, *gadgets, *second, *_controls([*main, *gadgets, *second]))
    yield from (*others, *stack, *_controls([*others, *stack]), *strict)


def _short_signatures() -> Iterator[Row]:
    """The attempt runs every other gadget."""
    names = ("widen-4", "high-bits-16", "short-4")
    gadgets = [Row(f"gadget.{name}", 500, extreme=True) for name in names]
    yield Row("ml-dsa-44.sign.rejected", FEWEST_TRACES, extreme=True)
    yield from (*gadgets, *_controls(gadgets))


def _short() -> Iterator[Row]:
    kems = [Row("lightsaber.decaps.accept", 256), Row("ml-kem-512.decaps.accept", 256)]
    kems += [Row("lightsaber.encaps", 256)]
    gadgets = [Row(name, 2000, extreme=True) for name in _GADGETS]
    names = ("and", "add", "add-shares", "lift", "select")  # the gates, and two users of phases
    paired = [Row(f"gadget.{name}", 2000, "pairing") for name in names]
    controlled = [row for row in gadgets if row.experiment.removeprefix("gadget.") in names]
    yield from (*kems, *gadgets, *paired, *_controls([kems[1], *controlled, paired[0]]))
    yield from _under("strict", gadgets[:1])


def matrix_rows(short: bool) -> list[Row]:
    """The whole matrix, or the short one that the tests run."""
    return [*_short(), *_short_signatures()] if short else [*_full(), *_full_signatures()]


def choose_rows(rows: Sequence[Row], patterns: Sequence[str]) -> list[Row]:
    """The rows that match one of these shell patterns or halves; with none, all."""
    names = [row.name for row in rows]
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        found = [row.name for row in rows if row.half == pattern.lower()]
        if not (found := found or fnmatch.filter(names, pattern.lower())):
            raise InputError(f"no row matches {pattern!r}; --list shows their names")
        chosen.update(found)
    return [row for row in rows if row.name in chosen]
