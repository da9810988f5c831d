"""What a user's function keeps in memory from one call to the next, such as its own generator.

Every trace of a campaign starts from the ELF's data, so such state is frozen there.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.draws import Bytes
from pqlab_capture.slots import Slot, regions
from pqlab_sim.errors import FaultError
from pqlab_sim.layout import Indices
from pqlab_sim.lockstep import LANES, Lockstep, Recording

_PROBES = 8  # inputs of each class, as only some paths may move the state
_BLOCK_BYTES = 32 << 20
_MOST_BLOCK_TRACES = 1 << 20


class Calls:
    """Calls the function with any content of the image's writable data."""

    def __init__(self, subject: Subject, recording: Recording, seed: int) -> None:
        self._feed, self._image = subject.feed, subject.machine.image
        self._seed = draws.derive_seed(seed, "earlier calls")
        self.areas = [(area.start, len(area)) for area in subject.areas.buffers]
        data = b"".join(subject.machine.read(*area) for area in self.areas)
        self._first = np.frombuffer(data, np.uint8)
        self._lockstep = Lockstep(
            subject.machine,
            self.areas + regions(subject.feed.input_slots),
            self.areas,
            is_call=True,
            recording=Recording(max_cycles=recording.max_cycles),
        )
        self._data = self._first
        self._count = 0

    @property
    def size(self) -> int:
        """Bytes of data."""
        return len(self._first)

    def _after(self, data: Bytes, row: Bytes, number: int) -> Bytes | None:
        """The data that one call leaves; None if it faults, as when an index has run too far."""
        try:
            return self._lockstep.call(self._seed, number, np.concatenate([data, row]))
        except FaultError:
            return None

    def _variables(self, offsets: Indices) -> dict[str, Indices]:
        """These offsets in the data, by symbol. Those without one go by their first address."""
        addresses = np.hstack([np.arange(at, at + size) for at, size in self.areas])[offsets]
        found = {}
        for symbol in self._image.symbols:
            inside = (addresses >= symbol.address) & (addresses < symbol.address + symbol.size)
            if inside.any():
                found[symbol.name] = offsets[inside]
                offsets, addresses = offsets[~inside], addresses[~inside]
        if len(offsets):
            found[f"{addresses[0]:#010x}"] = offsets
        return found

    def moving_variables(self) -> list[str]:
        """Those that change from call to call under one input, and that the next call uses.

        So neither an output counts, nor a table that the first call fills.
        """
        rows = np.vstack([self._feed.draw(self._seed, k, range(_PROBES))[1] for k in (0, 1)])
        for number, row in enumerate(rows):
            first = self._after(self._first, row, number)
            second = None if first is None else self._after(first, row, number)
            if first is None or second is None or np.array_equal(first, second):
                continue
            names = []
            for name, offsets in self._variables(np.flatnonzero(first != second)).items():
                data = first.copy()
                data[offsets] = second[offsets]
                after = self._after(data, row, number)
                if after is None or not np.array_equal(after, second):
                    names.append(name)
            if names:
                return sorted(names)
        return []

    def following(self, count: int) -> Bytes:
        """The data before each of the next calls, whose classes are coin tosses.

        After a fault the data begins again, as it would after a reset.
        """
        numbers = range(self._count, self._count + count)
        self._count += count
        rows = [self._feed.draw(self._seed, klass, numbers)[1] for klass in (0, 1)]
        states = np.empty((count, self.size), np.uint8)
        for at, klass in enumerate(draws.classes(self._seed, numbers)):
            after = self._after(self._data, rows[klass][at], numbers[at])
            states[at] = self._first if after is None else self._data
            self._data = self._first if after is None else after
        return states


@dataclass(frozen=True)
class _CarryingFeed(Feed):
    """Puts each trace's data before the inputs that `plain` makes for it."""

    plain: Feed = field(kw_only=True)
    data_of: Callable[[int, range], Bytes] = field(kw_only=True)

    def share(self, values: dict[str, Bytes], seed: int, group: int, ranks: range) -> Bytes:
        return np.hstack([self.data_of(group, ranks), self.plain.share(values, seed, group, ranks)])


class Carried:
    """The subject again, with each trace starting from the data that one of `calls` left.

    Attributes:
        subject: It can draw the traces of the latest `deal`, and pilots.
        dealt: The traces so far.
    """

    def __init__(self, subject: Subject, calls: Calls, seed: int) -> None:
        self._calls, self._seed = calls, seed
        self._generator = np.random.default_rng(draws.derive_seed(seed, "dealing"))
        self._hands: list[tuple[int, Bytes]] = []
        self.dealt = 0
        plain = subject.feed
        slots = [*(Slot("", size, (at,)) for at, size in calls.areas), *plain.input_slots]
        feed = _CarryingFeed(
            plain.experiment, plain.inputs, slots, (), plain.masks, plain=plain, data_of=self._data
        )
        self.subject = replace(subject, feed=feed)

    def deal(self, traces: int) -> None:
        """Give data to the next traces, up to `traces` in all or as many as fit in memory.

        It is shuffled, or a counter would tell the groups apart.
        """
        block = min(max(_BLOCK_BYTES // self._calls.size, LANES), _MOST_BLOCK_TRACES)
        traces = min(traces, self.dealt + block)
        before, after = (draws.group_sizes(self._seed, count) for count in (self.dealt, traces))
        states = self._generator.permutation(self._calls.following(traces - self.dealt))
        hands = np.split(states, np.cumsum(np.subtract(after, before))[:-1])
        self._hands = [
            (first, h if len(h) else states) for first, h in zip(before, hands, strict=True)
        ]
        self.dealt = traces

    def _data(self, group: int, ranks: range) -> Bytes:
        first, hand = self._hands[group]
        rows: Bytes = hand.take(np.array(ranks) - first, axis=0, mode="wrap")
        return rows
