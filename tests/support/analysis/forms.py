"""One small set of traces and labels, for tests that save it in many forms."""

import numpy as np

from pqlab import open_traces
from pqlab_analysis.groups import match_groups

_RANDOM = np.random.default_rng(1)
TRACES = _RANDOM.normal(500, 8, (40, 24)).round().astype(np.int16)
SHAPED = TRACES + _RANDOM.integers(-200, 200, 24).astype(np.int16)
"""With a shape that all traces share, as real ones have."""
LABELS = _RANDOM.permutation(np.arange(40) < 17).astype(np.uint8)
TEXTS = _RANDOM.integers(0, 256, (40, 16), np.uint8)
SHUFFLED = _RANDOM.permutation(40)
NAMES = [f"s{n}" for n in range(24)]


def save(path, *rows):
    """A line for each row, which is a value or a list of them."""
    path.parent.mkdir(exist_ok=True)
    lines = (",".join(map(str, row)) if np.ndim(row) else str(row) for row in rows)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def matched(path, groups=None, group_by=None, **choices):
    """The samples and labels that an analysis would get, as lists."""
    traces, found = match_groups(open_traces(path, **choices), groups, group_by)
    return traces[:].tolist(), found.labels.tolist()


def expected(traces=TRACES, order=slice(None)):
    return traces[order].tolist(), LABELS[order].tolist()


BY_CLASS = np.argsort(1 - LABELS, kind="stable")
