"""The cost of whole operations with the Neon back end, beside the portable one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pqlab_capture.checks.bench import operations as bench
from pqlab_capture.checks.bench.neon import counters
from pqlab_capture.checks.bench.rounds import choose_schemes
from pqlab_capture.device import Device
from pqlab_capture.targets import Target
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.link import NeonLink
from pqlab_capture.targets.neon.process import Counter


@dataclass(frozen=True, kw_only=True)
class Row(counters.Cost):
    """Means over `runs`; for signing, corrected to the expected number of attempts.

    Its fields are the keys of `pqlab bench --cpu neon --json`.

    Attributes:
        ram_bytes: Neon's peak stack.
    """

    scheme: str
    op: str
    runs: int
    ram_bytes: int
    random_bytes: int


def run_benchmarks(
    schemes: Sequence[str] = (),
    *,
    profile: str = "speed",
    runs: int = 5,
    seed: int = 0,
    report: Callable[[int], None] = lambda done: None,
) -> list[Row]:
    """Measure `schemes`, by default all, and check their outputs.

    Every build gets the same inputs and coins, which `seed` decides. `report` is told how many
    runs' worth is done, up to `runs` for each scheme.
    """
    done = 0

    def count_run(_: int) -> None:
        nonlocal done
        done += 1
        report(done // counters.most_passes())

    def measure(neon: bool, core: str | None, counter: Counter) -> list[bench.Measurement]:
        server = build_programs(profile, neon=neon).server
        with NeonLink(server, core, counter, seed) as link:
            names = choose_schemes(Device(link), schemes, masked=False)
        rows = []
        for name in names:  # a server each, so that a scheme's coins do not depend on the others
            with NeonLink(server, core, counter, seed) as link:
                target = Target(Device(link), link, simulated=False)
                rows += bench.run_benchmarks(target, [name], runs=runs, seed=seed, report=count_run)
        return rows

    counts = counters.gather(measure)
    report(done // len(counts))
    return [
        Row(
            scheme=row.scheme,
            op=row.op,
            runs=row.runs,
            ram_bytes=row.ram_bytes,
            random_bytes=row.random_bytes,
            timing=counters.timing(),
            profile=profile,
            **{field: rows[index].cycles for field, rows in counts.items()},
        )
        for index, row in enumerate(next(iter(counts.values())))
    ]
