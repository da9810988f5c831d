"""The outcomes of `cpa` and `snr`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.attacks.intermediates import Integers, Intermediate
from pqlab_analysis.moments import Floats


@dataclass(frozen=True, eq=False)
class History:
    """How one guess fared as traces were added: the right one, or without a key the best.

    Attributes:
        traces: The numbers of traces, about four to each doubling.
        right: That guess's peak |r| after so many.
        wrong: The highest peak of any guess that does not tie with it at the end.
        ranks: 1, plus the number of those guesses that are as high or higher.
        thresholds: The |r| that chance exceeds with the probability `alpha`.
    """

    traces: Integers
    right: Floats
    wrong: Floats
    ranks: Integers
    thresholds: Floats


@dataclass(frozen=True, eq=False)
class CpaPart:
    """The attack on one byte or coefficient of the key.

    Attributes:
        part: Its number.
        guesses: The values that were tried.
        peaks: For each guess, its correlation of the greatest magnitude, with the sign.
        peak_samples: For each guess, where that is.
        curve: For each sample that was tested, the greatest |r| of any guess.
        threshold: The |r| that chance exceeds with the probability `alpha`, anywhere in the attack.
        above_chance: Whether the highest peak exceeds it, and the input's own leakage does not
            explain that.
        ties: The guesses with the highest peak, whether or not it means anything.
        candidates: The guesses that the traces leave open; empty if they rule none out.
        doubt: What else than the key may have put the peak above chance: "one stray trace",
            "repeated inputs" or None. With a doubt, no guess is ruled out.
        right: The key's value, if it is known.
        history: The course of the attack.
    """

    part: int
    guesses: Integers = field(repr=False)
    peaks: Floats = field(repr=False)
    peak_samples: NDArray[np.intp] = field(repr=False)
    curve: Floats = field(repr=False)
    threshold: float
    above_chance: bool
    ties: tuple[int, ...]
    candidates: tuple[int, ...]
    doubt: str | None
    right: int | None
    history: History = field(repr=False)

    @property
    def peak(self) -> float:
        """The highest |r|."""
        return float(np.abs(self.peaks).max())

    @property
    def peak_sample(self) -> int:
        """Where it is."""
        return int(self.peak_samples[np.abs(self.peaks).argmax()])

    @property
    def stands_out(self) -> bool:
        """Whether the traces rule out every guess but one, or but some that tie exactly."""
        return self.candidates == self.ties

    @property
    def best(self) -> int | None:
        """The guess that stands out, or the least of those that tie; else None."""
        return self.ties[0] if self.stands_out else None

    @property
    def rank(self) -> int | None:
        """The right value's place among the guesses, from 1. Exact ties share a place."""
        return None if self.right is None else int(self.history.ranks[-1])

    @property
    def recovered(self) -> bool:
        """Whether the right value stands out, alone or in a tie."""
        return self.stands_out and self.right in self.ties

    @property
    def traces_needed(self) -> int | None:
        """From how many traces on the right value has ranked first, if it is above chance."""
        if self.rank != 1 or not self.above_chance:
            return None
        behind = np.flatnonzero(self.history.ranks > 1)
        return int(self.history.traces[behind[-1] + 1 if len(behind) else 0])


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment:
    """What the results of `cpa` and `snr` share.

    Attributes:
        name: The traces' experiment, or their file.
        simulated: Whether the traces are simulated; None if the file does not say.
        intermediate: The value under attack; its `name` is that of the option.
        traces: How many were used.
        samples: Those that were tested.
        alpha: The chance that noise alone exceeds a threshold anywhere.
        tests: How many statistics share that chance.
        defects: Why the traces could not have shown a leak.
        warnings: What else a reader should know.
        setup: The lines of the report's set-up.
        command: The command line that repeats the work.
    """

    name: str
    simulated: bool | None
    intermediate: Intermediate = field(repr=False)
    traces: int
    samples: range
    alpha: float
    tests: int
    defects: tuple[str, ...]
    warnings: tuple[str, ...]
    setup: Mapping[str, str] = field(repr=False)
    command: str = field(repr=False)


def counted(count: int, noun: str) -> str:
    """Such as "1 byte" or "2 bytes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@dataclass(frozen=True, eq=False, kw_only=True)
class CpaResult(Assessment):
    """The outcome of a correlation attack.

    Attributes:
        parts: The attack on each byte or coefficient.
    """

    parts: tuple[CpaPart, ...]

    @property
    def threshold(self) -> float:
        """The highest of the parts' thresholds, which differ little."""
        return max(part.threshold for part in self.parts)

    @property
    def leak(self) -> bool:
        """Whether a guess stands out for any part."""
        return any(part.stands_out for part in self.parts)

    @property
    def inconclusive(self) -> bool:
        """Whether no guess stands out, but some are above chance or the traces have defects."""
        return not self.leak and bool(self.defects or any(p.above_chance for p in self.parts))

    @property
    def traces_needed(self) -> int | None:
        """From how many traces on every right value has ranked first, if all are above chance."""
        needs = [part.traces_needed or 0 for part in self.parts]
        return max(needs) if all(needs) else None

    @property
    def headline(self) -> str:
        """The outcome in one sentence."""
        parts = counted(len(self.parts), self.intermediate.noun)
        standing = sum(part.stands_out for part in self.parts)
        if not standing:
            if above := sum(part.above_chance for part in self.parts):
                return f"No guess stands out, though some are above chance for {above:,} of {parts}"
            return "No verdict" if self.defects else "No guess stands out"
        text = f"A guess stands out for {standing:,} of {parts}"
        if self.parts[0].right is None:
            return text
        right = sum(part.recovered for part in self.parts)
        tied = sum(part.recovered and len(part.ties) > 1 for part in self.parts)
        return f"{text}; it is right for {right:,}" + (
            f", {tied:,} of them in a tie" if tied else ""
        )


@dataclass(frozen=True, eq=False)
class SnrPart:
    """The signal-to-noise ratio of one byte or coefficient.

    Attributes:
        part: Its number.
        classes: How many values it took.
        snr: For each sample that was tested: the variance of the classes' means, weighted by their
            sizes, over the variance within the classes. No value exceeds 1e9.
        peak_sample: Where that is highest.
        chance: The SNR that noise alone gives, about: (classes - 1) / (traces - classes).
        threshold: The SNR that noise exceeds with the probability `alpha`, anywhere.
        leaking_samples: How many samples exceed it, by more than stray traces or repeated inputs
            account for.
        doubt: "repeated inputs" if those may have put every such sample above it; else None.
    """

    part: int
    classes: int
    snr: Floats = field(repr=False)
    peak_sample: int
    chance: float
    threshold: float
    leaking_samples: int
    doubt: str | None

    @property
    def peak(self) -> float:
        """The highest SNR."""
        return float(self.snr.max())

    @property
    def corrected(self) -> float:
        """The peak without the share of chance: the SNR that endless traces would show there."""
        return max((self.peak - self.chance) / (1 + self.chance), 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class SnrResult(Assessment):
    """The signal-to-noise ratios of some bytes or coefficients.

    Attributes:
        parts: The ratio of each.
    """

    parts: tuple[SnrPart, ...]

    @property
    def leak(self) -> bool:
        """Whether any ratio is above chance."""
        return any(part.leaking_samples for part in self.parts)

    @property
    def inconclusive(self) -> bool:
        """Whether none is, but the traces could hide one or a peak is in doubt."""
        return not self.leak and bool(self.defects or any(part.doubt for part in self.parts))

    @property
    def headline(self) -> str:
        """The outcome in one sentence."""
        parts = counted(len(self.parts), self.intermediate.noun)
        if not self.leak:
            if doubted := sum(bool(part.doubt) for part in self.parts):
                return f"No verdict: repeated inputs may explain the SNR of {doubted:,} of {parts}"
            return "No verdict" if self.defects else "No SNR is above chance"
        above = sum(bool(part.leaking_samples) for part in self.parts)
        return f"The SNR is above chance for {above:,} of {parts}"
