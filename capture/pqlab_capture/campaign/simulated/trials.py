"""Short campaigns that check the verdict of another. They leave nothing on disk."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.plan import Plan
from pqlab_capture.campaign.progress import Phase, Progress
from pqlab_capture.campaign.simulated.checkpoints import empty_checkpoint
from pqlab_capture.campaign.simulated.remote import Remote
from pqlab_capture.campaign.simulated.runner import Runner
from pqlab_capture.campaign.simulated.simulation import Simulation
from pqlab_capture.campaign.simulated.totals import Totals
from pqlab_capture.campaign.store import Store
from pqlab_sim.lockstep import Lockstep

_FIRST_LOOK = 200  # traces that fit in one batch for each group


def looks(most: int) -> list[int]:
    """The numbers of traces at which a trial is tested, until it has its answer or `most`."""
    counts = [min(_FIRST_LOOK, most)]
    while counts[-1] < most:
        counts.append(min(4 * counts[-1], most))
    return counts


@dataclass(frozen=True)
class Trial:
    """The sums of a trial so far."""

    totals: Totals
    extend: Callable[[int], None]
    """Brings it to this many traces."""


@dataclass(frozen=True)
class Trials:
    """Runs trials with the seed, and so with the classes, of the campaign that has `plan`."""

    plan: Plan
    simulation: Simulation
    pool: Executor
    progress: Progress

    @contextmanager
    def begin(
        self, phase: Phase, lockstep: Lockstep, feed: Feed, remote: Remote | None = None
    ) -> Iterator[Trial]:
        """A trial without traces yet. The campaign has checked the outputs, so it does not."""
        seed, simulation = self.plan.seed, self.simulation
        feed = replace(feed, experiment=replace(feed.experiment, expect=None), script=None)
        with tempfile.TemporaryDirectory() as folder:
            store = Store.create(Path(folder, "trial.zarr"), True, {}, empty_checkpoint())
            totals = Totals(lockstep, store)
            runner = Runner(lockstep, feed, totals, seed, self.pool, simulation.jobs, remote)

            def extend(traces: int) -> None:
                runner.extend(
                    traces, lambda done, _: self.progress(phase, done, None), simulation.stop, True
                )

            yield Trial(totals, extend)
