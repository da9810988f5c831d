"""Chooses the traces to set aside, from a survey of them."""

import math
from dataclasses import dataclass

import numpy as np

from pqlab_analysis.soundness import repeats
from pqlab_analysis.soundness.findings import Findings, Indices, Mask, is_one_sided, named
from pqlab_analysis.soundness.samples import SWAMPED
from pqlab_analysis.soundness.survey import FAR, MARKED, VARIES, Survey
from pqlab_analysis.traces.trace_set import Labels

MOST_OUTLYING = 0.1
"""Beyond this share, outlying traces are no exceptions, and are not set aside."""

_STRAY = 12.0  # times the median trace's mean square, or times the robust variance
_NARROWEST = 8  # Fewer samples can be equal by chance.
_SPARE_BITS = 20


@dataclass(frozen=True)
class Aside:
    """Traces that are left out for one reason."""

    reason: str
    """Such as "unfilled"."""
    meaning: str
    traces: Indices

    def _ending(self, labels: Labels) -> Mask:
        """Those at the end of the capture, or of each class's own. No label is true there."""
        turns = np.flatnonzero(labels[1:] != labels[:-1]) + 1
        found = np.zeros(len(self.traces), bool)
        for end in (len(labels), *(turns if len(turns) == 1 else ())):
            before = int(np.searchsorted(self.traces, end))
            found[:before] |= self.traces[:before] == np.arange(end - before, end)
        return found

    def findings(self, labels: Labels) -> Findings:
        """A note; and a fault if the class decides which traces they are, as that is a leak too."""
        which = named("trace", self.traces)
        found = Findings(notes=[f"Set aside as {self.reason} ({self.meaning}): {which}."])
        ending = self._ending(labels)
        inside = self.traces[~ending]
        ones = int(np.count_nonzero(labels[inside] == 1))
        beyond = labels[self.traces[ending]]
        sizes = [int(np.count_nonzero(labels == k) - np.count_nonzero(beyond == k)) for k in (0, 1)]
        table = [[len(inside) - ones, ones], [sizes[0] - len(inside) + ones, sizes[1] - ones]]
        if self.reason != "repeated" and is_one_sided(table):
            found.hiding.append(
                f"Of the {self.reason} traces, {table[0][0]:,} are in group 0 and {ones:,} in "
                "group 1, which chance does not explain: they may be the leak. Look at them, and "
                "capture again once their cause is gone."
            )
        return found


def _repeated(survey: Survey, candidates: Mask) -> Mask:
    samples, found = survey.samples, np.zeros(len(candidates), bool)
    if not samples.noiseless and samples.bits > 2 * math.log2(len(candidates)) + _SPARE_BITS:
        found[candidates] = repeats.copies(
            survey.prints if candidates.all() else survey.prints[candidates]
        )
        return found
    for label in (0, 1):
        own = candidates & (survey.material.labels == label)
        found[own] = repeats.copies_beyond_chance(survey.prints[own])
    return found


def false_traces(survey: Survey) -> tuple[list[Aside], Findings]:
    """The traces that are no measurements of their own. They can feign a leak, or hide one."""
    rest, flags, findings = survey.material.labels < 2, survey.flags, Findings()
    marked = rest & (flags & MARKED > 0)
    if np.count_nonzero(marked) > MOST_OUTLYING * np.count_nonzero(rest):
        findings.feigning.append(
            f"Over-range markers, such as 9.9e37, stand in {named('trace', np.flatnonzero(marked))}"
            ". Capture with a wider range, or leave their samples out with --samples."
        )
        return [], findings
    rest &= ~marked
    flat = rest & (flags & VARIES == 0) & (survey.samples.count >= _NARROWEST)
    if survey.samples.noiseless:
        flat &= flags & FAR > 0
    rest &= ~flat
    kinds = (
        ("over range", "a value is a marker such as 9.9e37", marked),
        ("unfilled", "all samples are equal", flat),
        ("repeated", "a copy of an earlier trace", _repeated(survey, rest)),
    )
    found = [Aside(reason, meaning, np.flatnonzero(mask)) for reason, meaning, mask in kinds]
    return [aside for aside in found if len(aside.traces)], findings


def outlying_traces(survey: Survey) -> tuple[list[Aside], Findings]:
    """The traces that lie far from the others as a whole. Their variance could hide a leak."""
    rest = survey.material.labels < 2
    energy = survey.energy if rest.all() else survey.energy[rest]
    usual = float(np.median(energy[:: -(-len(energy) // (1 << 16))]))
    if survey.samples.noiseless or not usual:
        return [], Findings()
    strays = rest & (survey.energy > _STRAY * max(usual, survey.summed))
    # Energy counts a far value only up to the fence.
    share = survey.energy[strays].sum(dtype=float) / energy.sum(dtype=float)
    if share < SWAMPED and not survey.samples.swamped.count:
        return [], Findings()
    if np.count_nonzero(strays) > MOST_OUTLYING * np.count_nonzero(rest):
        fault = (
            "Too many traces to set aside lie far from the others, which hides leaks: "
            f"{named('trace', np.flatnonzero(strays))}. Look at them, and test each kind alone."
        )
        return [], Findings(hiding=[fault])
    aside = Aside("outlying", "far from the others as a whole", np.flatnonzero(strays))
    return [aside] * bool(strays.any()), Findings()
