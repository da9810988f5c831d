"""What the target runs in each trace of a measured campaign."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pqlab_capture import draws
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.firmware_feed import load_row, read_row
from pqlab_capture.campaign.plan import Design, Stage, Variant
from pqlab_capture.device import Device, Operation
from pqlab_capture.draws import Bytes

_KEY = "sk"


@dataclass(frozen=True)
class Job:
    """The inputs of one execution."""

    values: dict[str, Bytes]
    """In the clear, to check the outputs with. They stay on the host."""
    row: bytes
    """What the target gets: every input buffer, end to end."""


class Dealer:
    """Gives each trace its group and its rank there, as `draws` defines them."""

    def __init__(self, seed: int, first_trace: int = 0) -> None:
        self._seed = seed
        self._trace = first_trace
        sizes = draws.group_sizes(seed, first_trace)
        self._dealt = [sizes[0] + sizes[2], sizes[1] + sizes[3]]

    def deal(self) -> tuple[int, list[tuple[int, int]]]:
        """The next trace's class, and the (group, rank) that it would have in either class."""
        klass = int(draws.classes(self._seed, range(self._trace, self._trace + 1))[0])
        places = [(2 * (dealt % 2) + k, dealt // 2) for k, dealt in enumerate(self._dealt)]
        self._trace += 1
        self._dealt[klass] += 1
        return klass, places


@dataclass(frozen=True)
class Workload:
    """One operation of the firmware, and the inputs of its experiment."""

    operation: Operation
    feed: Feed

    @property
    def design(self) -> Design:
        """What is tested."""
        feed = self.feed
        return Design(feed.experiment, Variant.of(self.operation.masked, feed.masks), feed.inputs)

    @property
    def refreshes_key(self) -> bool:
        """Whether the secret key, which is an input, also comes back under fresh masks."""
        both = (self.feed.input_slots, self.feed.output_slots)
        return all(any(slot.value == _KEY for slot in slots) for slots in both)

    def without_key(self) -> "Workload":
        """The same, but a refreshed key is neither read back nor checked. Other outputs are."""
        if not self.refreshes_key:
            return self
        others = [slot for slot in self.feed.output_slots if slot.value != _KEY]
        return replace(self, feed=replace(self.feed, output_slots=others))

    def jobs(self, seed: int, dealer: Dealer, windows: int) -> tuple[int, Iterator[Job]]:
        """The next trace's class, and a job for each window: the same values, shared afresh.

        Random values take longer to make than fixed ones. So that the pause before a trace does
        not depend on its class, those of both classes are made.
        """
        klass, places = dealer.deal()
        both = [self.feed.inputs.draw(seed, group, range(rank, rank + 1)) for group, rank in places]
        values, (group, rank) = both[klass], places[klass]
        ranks = (range(k, k + 1) for k in range(rank * windows, (rank + 1) * windows))
        return klass, (
            Job(values, self.feed.share(values, seed, group, r).tobytes()) for r in ranks
        )

    def pilot(self, seed: int, number: int) -> Job:
        """A job that is no part of the campaign. Even numbers are of class 0, odd of class 1."""
        ranks = range(number // 2, number // 2 + 1)
        values, rows = self.feed.draw(draws.derive_seed(seed, "pilots"), number % 2, ranks)
        return Job(values, rows.tobytes())

    def prepare(
        self, device: Device, job: Job, stage: Stage | None, log_stages: bool = False
    ) -> None:
        """Send every input, changed or not, so that both classes cause the same traffic."""
        feed, operation = self.feed, self.operation
        load_row(device, operation, feed, job.row)
        replay = bool(feed.script)
        device.prepare(
            operation, masks=feed.masks, stage=stage, log_stages=log_stages, replay=replay
        )

    def read_outputs(self, device: Device) -> Bytes:
        """Every output buffer of the last run, as one row."""
        return read_row(device, self.operation, self.feed)
