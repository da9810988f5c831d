"""The campaigns of the matrix, most important first."""

import fnmatch
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from pqlab_capture.catalogue import EXPERIMENTS
from pqlab_capture.errors import InputError
from pqlab_capture.reference_mlkem import MLKEM_SETS
from pqlab_capture.reference_saber import SABER_SETS

CONTROL_TRACES = 1000
"""With masks off, an experiment must leak within this many."""
FAINT_CONTROL_TRACES = 10_000
"""The same under `pairing` with a fixed value of zero. Unmasked weights of 0 and of about 16 lie
equally far from their centre, so that model's products differ only through the variance."""
FEWEST_TRACES = 200
"""A control tries this many first."""

_MAIN_SETS = ("saber", "ml-kem-768")
_MAIN_DESIGNS = ("decaps", "decaps.accept")
_DESIGNS = (*_MAIN_DESIGNS, "keygen", "encaps", "decaps.near-miss", "decaps.oracle")
_RANKS = {kem.name: kem.rank for kem in (*SABER_SETS, *MLKEM_SETS)}
_GADGETS = [name for name, e in EXPERIMENTS.items() if e.scheme in ("gadget", "keccak")]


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

    def work(self, traces: int | None = None) -> int:
        """Its rough cost after so many traces, by default all, for estimates of time."""
        rank = _RANKS.get(self.experiment.partition(".")[0])
        if traces is None:
            traces = self.traces if self.masks else FEWEST_TRACES
        # Setting up and judging cost as much as some number of traces.
        return 450_000 * rank * (traces + 1500) if rank else 30_000 * (traces + 8000)


def _kem_rows(sets: Iterable[str], designs: Sequence[str], traces: int) -> list[Row]:
    return [Row(f"{name}.{design}", traces) for design in designs for name in sets]


def _extreme(rows: Iterable[Row]) -> list[Row]:
    return [replace(row, extreme=True) for row in rows]


def _under(model: str, rows: Iterable[Row]) -> list[Row]:
    return [replace(row, model=model) for row in rows]


def _controls(rows: Iterable[Row]) -> list[Row]:
    def limit(row: Row) -> int:
        return FAINT_CONTROL_TRACES if row.extreme and row.model == "pairing" else CONTROL_TRACES

    return [replace(row, traces=limit(row), masks=False) for row in rows]


def _full() -> Iterator[Row]:
    main = _kem_rows(_MAIN_SETS, _MAIN_DESIGNS, 100_000)
    second = _kem_rows(_MAIN_SETS, _DESIGNS[len(_MAIN_DESIGNS) :], 10_000)
    second += _extreme(_kem_rows(_MAIN_SETS, _DESIGNS, 10_000))
    gadgets = [Row(name, 100_000) for name in _GADGETS]
    gadgets += _extreme(gadgets)
    gadgets += _under("pairing", gadgets)
    others = _kem_rows([name for name in _RANKS if name not in _MAIN_SETS], _DESIGNS, 2000)
    stack = [replace(row, profile="stack") for row in _kem_rows(_RANKS, _DESIGNS, 2000)]
    strict = [*(Row(name, 10_000) for name in _GADGETS), *_kem_rows(_MAIN_SETS, ["decaps"], 1000)]
    yield from (*main, *gadgets, *second, *_controls([*main, *gadgets, *second]))
    yield from (*_under("strict", strict), *others, *stack, *_controls([*others, *stack]))


def _short() -> Iterator[Row]:
    kems = [Row("lightsaber.decaps.accept", 256), Row("ml-kem-512.decaps.accept", 256)]
    kems += [Row("lightsaber.encaps", 256), Row("ml-kem-512.keygen", 256, extreme=True)]
    gadgets = [Row(name, 2000, extreme=True) for name in _GADGETS]
    yield from (*kems, *gadgets, *_under("pairing", gadgets), *_controls([*kems[1:3], *gadgets]))
    yield from (*_controls(_under("pairing", gadgets[:1])), *_under("strict", gadgets[:1]))


def matrix_rows(short: bool) -> list[Row]:
    """The whole matrix, or the short one that the tests run."""
    return list(_short() if short else _full())


def choose_rows(rows: Sequence[Row], patterns: Sequence[str]) -> list[Row]:
    """The rows whose name matches one of these shell patterns; with none, all."""
    names = [row.name for row in rows]
    chosen = set() if patterns else set(names)
    for pattern in patterns:
        if not (found := fnmatch.filter(names, pattern.lower())):
            raise InputError(f"no row matches {pattern!r}; --list shows their names")
        chosen.update(found)
    return [row for row in rows if row.name in chosen]
