"""How often inputs recur, counted in one pass and a fixed memory."""

import numpy as np
from numpy.typing import NDArray

from pqlab_analysis.attacks.intermediates import Integers
from pqlab_analysis.attacks.subject import Subject

_SAMPLED, _COMMONEST = 1 << 14, 16
_ROOM = 100  # With so many possible inputs for each trace, hardly any recurs by chance.


def digests(inputs: Integers) -> NDArray[np.uint64]:
    """A number for each row."""
    factors = np.random.default_rng(0).integers(0, 2**64, inputs.shape[1], np.uint64) | np.uint64(1)
    return np.asarray(inputs.view(np.uint64) @ factors)


class Census:
    """Counts the commonest inputs, and those with the least digests as a sample of the rest.

    If the subject has keys, each counts as a part of its input.
    """

    def __init__(self, subject: Subject) -> None:
        self._digests, self._counts = np.zeros(0, np.uint64), np.zeros(0)
        self._traces, least, most = len(subject), np.inf, -np.inf
        for inputs, keys in subject.known():
            if keys is not None:
                inputs = np.hstack([inputs, np.broadcast_to(keys, (len(inputs), keys.shape[1]))])
            least, most = np.minimum(least, inputs.min(0)), np.maximum(most, inputs.max(0))
            seen, places = np.unique(np.append(self._digests, digests(inputs)), return_inverse=True)
            counts = np.bincount(places, np.append(self._counts, np.ones(len(inputs))))
            kept = np.arange(len(seen)) < _SAMPLED
            kept[np.argsort(counts)[-_COMMONEST:]] = True
            self._digests, self._counts = seen[kept], counts[kept].astype(np.float64)
        self._bits = float(np.log2(most - least + 1).sum())

    def fixed(self) -> np.uint64 | None:
        """The digest of one input among many that a tenth of the traces have, or more."""
        rising = np.sort(self._counts)
        if len(rising) <= _COMMONEST or rising[-1] < max(self._traces / 10, 5 * rising[-2]):
            return None
        return np.uint64(self._digests[self._counts.argmax()])

    def repeats(self) -> float:
        """How many traces have a trace's input, on average; 1 if few inputs are possible."""
        if self._bits < np.log2(_ROOM * self._traces):
            return 1.0
        counts = self._counts[:_SAMPLED]
        return float(counts @ counts / counts.sum())
