"""Signs in the values of a matrix that its traces are the rows, or the columns."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.traces.choices import COLUMNS, ROWS
from pqlab_analysis.traces.table import Table, spread_rows, turned
from pqlab_analysis.traces.trace_set import Labels

Values = NDArray[np.float64]

_PILOT_ROWS, _PILOT_COLUMNS = 256, 4096
_FEWEST = 8
_CLEARLY = 3
_NORMAL_SPREAD = 2.563  # deviations from the 10th to the 90th percentile
_WEAKEST_CORRELATION, _WEAKEST_RATIO = 0.05, 1.5
_MOST_VALUES, _FEWEST_COMPARED = 1 << 22, 64
_CHANCE = 1e-4  # that noise alone makes some sample stand out


def _spread(values: Values) -> float:
    low, high = np.percentile(values, [10, 90])
    return float(high - low)


def _pilots(table: Table) -> Values:
    columns = range(min(table.shape[1], _PILOT_COLUMNS))
    return spread_rows(table, _PILOT_ROWS, columns).astype(np.float64)


def _rest(block: Values) -> Values:
    """Without the means of the rows and of the columns."""
    rest: Values = block - block.mean(axis=0) - block.mean(axis=1)[:, None] + block.mean()
    return rest


def _by_shape(block: Values) -> str | None:
    noise = _spread(_rest(block))
    along, across = _spread(block.mean(axis=0)), _spread(block.mean(axis=1))
    if along > _CLEARLY * max(across, noise / math.sqrt(len(block))):
        return ROWS
    # Drift moves whole rows too, so this has to exceed the noise itself.
    return COLUMNS if across > max(_CLEARLY * along, noise) else None


def _stronger(along: float, across: float, chance: float) -> str | None:
    if along > _CLEARLY * max(across, chance):
        return ROWS
    return COLUMNS if across > _CLEARLY * max(along, chance) else None


def _correlation(rest: Values) -> float:
    """Of neighbours in a row. Signs alone count, so that no glitch decides."""
    signs = np.sign(rest - np.median(rest))
    # Taking the mean off a short row leaves its values opposed by this much.
    bias = 2 / math.pi / (rest.shape[1] - 1)
    return max(abs(float((signs[:, lag:] * signs[:, :-lag]).mean()) + bias) for lag in (1, 2))


def _unevenness(rest: Values) -> float:
    """How much the columns differ in their noise, as a multiple of what chance gives."""
    spread = _spread(np.log(rest.std(axis=0)))
    chance = _NORMAL_SPREAD / math.sqrt(2 * len(rest))
    return spread / chance if spread > math.log(_WEAKEST_RATIO) else 0


def _by_noise(block: Values) -> tuple[str | None, str | None]:
    """Neighbouring samples are correlated; and some are noisier than others. Traces are not so."""
    block = block[np.ptp(block, axis=1) > 0][:, np.ptp(block, axis=0) > 0]
    if min(block.shape) < _FEWEST:
        return None, None
    # Limit glitches, which would shift a whole row and a whole column.
    rest = _rest(np.clip(block, *np.percentile(block, [0.5, 99.5])))
    chance = max(2 / math.sqrt(rest.size), _WEAKEST_CORRELATION)
    along, across = _correlation(rest), _correlation(rest.T)
    if max(along, across) > _CLEARLY * chance:  # Such noise is uneven by far more than chance.
        return _stronger(along, across, chance), None
    return None, _stronger(_unevenness(rest), _unevenness(rest.T), 1)


def _by_all(block: Values) -> str | None:
    shape = _by_shape(block)
    if shape and _spread(block.mean(axis=int(shape != ROWS))) > _CLEARLY * _spread(_rest(block)):
        return shape
    # An offset of each trace looks like a faint shape across them, which the neighbours belie.
    neighbours, variance = _by_noise(block)
    if (shape, neighbours) == (COLUMNS, ROWS):
        return None
    return neighbours or shape or variance


def shape_shows(table: Table) -> str | None:
    """Traces of one operation share a shape, so the mean varies along them and not across them."""
    with np.errstate(all="ignore"):
        return _by_shape(_pilots(table)) if min(table.shape) >= _FEWEST else None


def traces_show(table: Table) -> str | None:
    """By their shape and their noise."""
    with np.errstate(all="ignore"):
        return _by_all(_pilots(table)) if min(table.shape) >= _FEWEST else None


def _moments(table: Table, columns: NDArray[np.intp]) -> tuple[Values, Values]:
    """Of each row, the mean of these columns and that mean's variance."""
    means, variances, reach = [], [], range(columns[0], columns[-1] + 1)
    for rows in table.spans(range(table.shape[0]), len(reach)):
        block = table.read(rows, reach)[:, columns - reach.start]
        means.append(block.mean(axis=1, dtype=np.float64))
        variances.append(block.var(axis=1, ddof=1, dtype=np.float64) / len(columns))
    return np.concatenate(means), np.concatenate(variances)


def _some_rows_differ(tables: Sequence[Table], labels: Labels | None) -> bool:
    """Whether Welch's t between two groups of columns singles out some rows, as a leak does."""
    from scipy.special import stdtrit

    most = max(_MOST_VALUES // tables[0].shape[0], _FEWEST_COMPARED)
    if labels is None:
        groups = [(table, np.arange(min(table.shape[1], most))) for table in tables]
    else:
        groups = [(tables[0], np.flatnonzero(labels == label)[:most]) for label in (0, 1)]
    if (fewest := min(len(columns) for _, columns in groups)) < _FEWEST:
        return False
    with np.errstate(all="ignore"):
        (first, ours), (second, theirs) = (_moments(*group) for group in groups)
        t = ((first - second) / np.sqrt(ours + theirs))[(ours > 0) & (theirs > 0)]
    if len(t := t[np.isfinite(t)]) < _FEWEST:
        return False
    # An offset of each trace moves every row, which is no such sign.
    usual = max(_spread(t) / _NORMAL_SPREAD, 1)
    limit = -stdtrit(2 * fewest - 2, _CHANCE / 2 / len(t))
    return bool(np.abs(t - np.median(t)).max() > usual * limit)


def groups_show_columns(tables: Sequence[Table], labels: Labels | None = None) -> bool:
    """Whether the groups differ as columns, and not as rows.

    They are two tables of one shape, or a square one with its labels.
    """
    across = [turned(table) for table in tables]
    return _some_rows_differ(tables, labels) and not _some_rows_differ(across, labels)
