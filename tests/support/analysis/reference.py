"""The tests as their definitions read: two passes, over whole arrays."""

import numpy as np
from scipy import stats


def _welch(classes):
    return stats.ttest_ind(
        *(y.astype(np.float64) for y in classes[::-1]), equal_var=False
    ).statistic


def _centred(traces, groups):
    x = traces.astype(np.longdouble)
    x -= x[0].copy()
    return [(x[groups == k], x[groups == k] - x[groups == k].mean(axis=0)) for k in (0, 1)]


def univariate(traces, groups, order=1):
    classes = _centred(traces, groups)
    return _welch([(x, c**2, (c / c.std(axis=0)) ** 3)[order - 1] for x, c in classes])


def bivariate(traces, groups):
    return _welch([c[:, :, None] * c[:, None, :] for _, c in _centred(traces, groups)])


def noise(traces=400, samples=30, seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(traces, samples)), random.integers(0, 2, traces)
