"""Measures how often `pqlab analyze` errs on made-up traces, for docs/results/error-rates.md.

Each kind of traces is tried without a leak and with one that a sound capture would show.
"""

import argparse
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, stats

import pqlab
from pqlab_analysis.result import Result
from pqlab_analysis.traces.table import Memory
from pqlab_analysis.traces.trace_set import TraceSet

TRACES, SAMPLES, LEAKING = 1000, 200, 120
Values = NDArray[Any]


class Capture:
    """Traces with a waveform of deviation 24 around 500, and normal noise of deviation 8.

    A leak is one deviation of the noise, in one sample: t is about 16.
    """

    def __init__(self, random: np.random.Generator, leak: bool, groups: Values | None = None):
        self.random, self.leak = random, int(leak)
        self.groups = random.integers(0, 2, TRACES) if groups is None else groups
        self.shape = (len(self.groups), SAMPLES)
        self.waveform = random.normal(0, 24, SAMPLES)

    def with_noise(self, noise: Values, waveform: bool = True) -> Values:
        """`noise` has the deviation 1."""
        values = 500 + waveform * self.waveform + 8 * noise
        values[:, LEAKING] += 8 * self.leak * self.groups
        return values

    def normal(self) -> Values:
        """Noise."""
        return self.random.normal(size=self.shape)

    def codes(self, waveform: bool = True) -> Values:
        """As a converter gives them."""
        return self.with_noise(self.normal(), waveform).round().astype(np.int16)

    def some(self, count: int) -> Values:
        """So many traces, at random."""
        return self.random.choice(len(self.groups), count, replace=False)


Kind = Callable[[Capture], Values]


def _weights(capture: Capture, samples: int) -> Values:
    """Hamming weights of what one random byte decides; every third sample is constant."""
    random = capture.random
    values = random.binomial(8, 0.5, (256, samples))[random.integers(0, 256, TRACES)]
    values[:, ::3] = random.integers(0, 9, len(values[0, ::3]))
    if capture.leak:
        values[capture.groups == 0, 1] = 1
    return np.asarray(values, np.uint8)


def _smooth(capture: Capture) -> Values:
    noise = ndimage.gaussian_filter1d(capture.normal(), 5, axis=1, mode="wrap")
    return capture.with_noise(noise / noise.std(), waveform=False)


def _regrouped(capture: Capture, groups: Values) -> Capture:
    capture.groups, capture.shape = groups, (len(groups), SAMPLES)
    return capture


def _in_two_blocks(capture: Capture) -> Values:
    return _regrouped(capture, np.arange(TRACES) >= TRACES // 2).codes()


def _wobbling(capture: Capture) -> Values:
    capture.waveform = 4 * ndimage.gaussian_filter1d(capture.waveform, 4)
    capture.leak *= 4  # The wobble spreads it, and adds to the noise.
    return _rolled(capture.codes(), capture.random.integers(0, 2, TRACES))


def _rolled(values: Values, lags: Values) -> Values:
    return np.take_along_axis(values, (np.arange(SAMPLES) - lags[:, None]) % SAMPLES, axis=1)


SOUND: dict[str, Kind] = {
    "normal noise": lambda c: c.codes(),
    "no waveform": lambda c: c.codes(waveform=False),
    "smooth noise": _smooth,
    "Laplace noise": lambda c: c.with_noise(c.random.laplace(0, 0.7, c.shape)),
    "Student's t, 3 degrees": lambda c: c.with_noise(c.random.standard_t(3, c.shape) / 1.7, False),
    "Cauchy noise": lambda c: c.with_noise(c.random.standard_cauchy(c.shape) / 3),
    "log-normal noise": lambda c: c.with_noise(c.random.lognormal(0, 1, c.shape) / 2.2),
    "noise that differs by trace": lambda c: c.with_noise(
        c.normal() / np.sqrt(c.random.chisquare(3, (TRACES, 1)))
    ),
    "noise of 0.4 steps": lambda c: (c.codes() / 20).round().astype(np.int8),
    "noise of 1 step, in volts": lambda c: (c.codes() / 8).round() * 0.004 - 0.3,
    "noise of 0.6 steps, large codes": lambda c: (c.codes() / 13).round() + 100,
    "noise of 0.4 steps, 10 samples": lambda c: (c.codes()[:, LEAKING:][:, :10] - 600) // 20,
    "one bit": lambda c: c.codes(waveform=False) > 503,
    "noise-free": lambda c: _weights(c, SAMPLES),
    "noise-free, 3 samples": lambda c: _weights(c, 3),
    "a trigger that wobbles by one sample": _wobbling,
    "groups of 1 to 9": lambda c: _regrouped(c, np.arange(2 * TRACES) % 10 == 0).codes(),
    "one group after the other": _in_two_blocks,
}


def _set(values: Values, where: Any, to: Any) -> Values:
    values[where] = to
    return values


def _unfilled(capture: Capture) -> Values:
    count = int(capture.random.integers(1, 600))
    values = _set(capture.codes(), slice(-count, None), 0)
    capture.groups[-count:] = 0
    return values


def _tiled(capture: Capture, values: Values) -> Values:
    capture.groups = np.tile(capture.groups, 9)
    return np.tile(values, (9, 1))


def _stale(capture: Capture) -> Values:
    values = np.repeat(capture.codes(), 6, axis=0)
    capture.groups = np.repeat(capture.groups, 6)
    return values


def _clipped(capture: Capture) -> Values:
    values = capture.codes() - 500
    values[:, LEAKING - 2 : LEAKING + 3] += 250
    return np.asarray(values.clip(-128, 127), np.int8)


def _clipped_quiet(capture: Capture) -> Values:
    values = (capture.codes() / 7).round() - 70
    values[:, LEAKING - 2 : LEAKING + 3] += 250
    return np.asarray(values.clip(-128, 127) * 0.004)


def _shuffled_copies(capture: Capture) -> Values:
    values, rows = capture.codes() // 7 + 50, capture.random.permutation(np.arange(9 * TRACES) // 9)
    capture.groups = capture.groups[rows]
    return np.asarray(values[rows], np.uint8)


def _unlabelled_tail(capture: Capture) -> Values:
    count = int(capture.random.integers(20, 300))
    values = _set(capture.codes(), slice(-count, None), 500 + 8 * capture.normal()[:count])
    capture.groups[-count:] = 0
    return values


def _faint_tail(capture: Capture) -> Values:
    capture.waveform /= 3
    return _tail(capture)


def _tail(capture: Capture) -> Values:
    count = int(capture.random.integers(100, 950))
    return _set(capture.codes(), slice(-count, None), 500 + 8 * capture.normal()[:count])


def _resumed(capture: Capture) -> Values:
    later = np.arange(TRACES) >= capture.random.integers(200, 800)
    return _rolled(capture.codes(), later * capture.random.integers(2, 90))


def _pulse(capture: Capture) -> Values:
    capture.waveform = 80 * np.exp(-(((np.arange(SAMPLES) - 100) / 4) ** 2))
    return _rolled(capture.codes(), capture.random.integers(-20, 21, TRACES))


def _drifting(capture: Capture) -> Values:
    return np.asarray(_in_two_blocks(capture) + np.linspace(0, 12, TRACES)[:, None])


def _few(capture: Capture, count: int) -> Values:
    groups = capture.random.permutation(np.arange(TRACES) < count)
    capture.leak *= 8
    return np.asarray(_regrouped(capture, groups).codes() // 16)


FAULTY: dict[str, Kind] = {
    "one glitched trace": lambda c: _set(c.codes(), c.some(1), 32767),
    "5% of traces are loud noise": lambda c: _set(c.codes(), c.some(50), 900 * c.normal()[:50]),
    "3 spikes": lambda c: _set(c.codes(), (c.some(3), LEAKING), 5000),
    "spikes in every trace": lambda c: _set(c.codes(), c.random.random(c.shape) < 0.02, 5000),
    "over-range markers": lambda c: _set(c.codes() / 1000, (c.some(5), LEAKING), 9.91e37),
    "unfilled end, labelled 0": _unfilled,
    "2% of traces are zero": lambda c: _set(c.codes(), c.some(20), 0),
    "the set 9 times": lambda c: _tiled(c, c.codes()),
    "a noise-free set 9 times": lambda c: _tiled(c, _weights(c, SAMPLES)),
    "each trace 6 times": _stale,
    "5 clipped samples": _clipped,
    "5 clipped samples, little noise, in volts": _clipped_quiet,
    "the set 9 times, shuffled, little noise": _shuffled_copies,
    "a marker in 30% of the traces": lambda c: _set(c.codes(), (c.some(300), LEAKING), -9999),
    "30% of the traces end early": lambda c: _set(c.codes(), (c.some(300), slice(100, None)), 0),
    "40 dead samples": lambda c: _set(c.codes(), (slice(None), slice(100, 140)), 0),
    "jitter of 40 samples": lambda c: _rolled(c.codes(), c.random.integers(-20, 21, TRACES)),
    "jitter of one pulse": _pulse,
    "shifted after a resume": _resumed,
    "a tail of noise": _tail,
    "a tail of noise, labelled 0": _unlabelled_tail,
    "a tail of noise, after a faint waveform": _faint_tail,
    "one group after the other, drifting": _drifting,
    "3 traces in a group": lambda c: _few(c, 3),
    "12 traces in a group, coarse": lambda c: _few(c, 12),
}


def make(name: str, leak: bool, seed: int) -> tuple[Values, Values]:
    """The traces and groups of one trial."""
    capture = Capture(np.random.default_rng([seed, zlib.crc32(name.encode())]), leak)
    return (SOUND | FAULTY)[name](capture), capture.groups


def analyse(values: Values, groups: Values, **options: Any) -> Result:
    """The result, with a verdict or without."""
    try:
        return pqlab.analyze(TraceSet(Path("trial"), "made-up", Memory(values)), groups, **options)
    except pqlab.InconclusiveError as error:
        assert isinstance(error.result, Result)
        return error.result


def outcome(result: Result) -> str:
    """One of "leak", "pass" and "none"."""
    return "leak" if result.leak else "pass" if result.passed else "none"


def _unchecked(values: Values, groups: Values) -> bool:
    """Whether Welch's test alone finds a leak."""
    with suppress(ValueError), np.errstate(all="ignore"):
        first, second = (values[groups == label].astype(np.float64) for label in (0, 1))
        p = stats.ttest_ind(first, second, equal_var=False).pvalue
        return bool((p < 1e-5 / values.shape[1]).any())
    return False


def main() -> None:
    """Print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100, help="of each kind, with and without")
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    for title, kinds in (("Sound traces", SOUND), ("Faulty traces", FAULTY)):
        print(f"\n| {title} | False leak | False pass | No verdict | Welch's test alone errs |")
        print("|---|--:|--:|--:|--:|")
        for name in kinds:
            seen: Counter[tuple[bool, str]] = Counter()
            alone = 0
            for seed in range(options.first_seed, options.first_seed + options.trials):
                for leak in (False, True):
                    values, groups = make(name, leak, seed)
                    seen[leak, outcome(analyse(values, groups, jobs=1))] += 1
                    alone += _unchecked(values, groups) != leak
            none = seen[False, "none"] + seen[True, "none"]
            cells = (name, seen[False, "leak"], seen[True, "pass"], none, alone)
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
