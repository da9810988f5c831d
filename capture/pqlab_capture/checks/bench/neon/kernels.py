"""Each Neon kernel beside its portable twin, both from the Neon build."""

from dataclasses import dataclass

from pqlab_capture.checks.bench.neon import counters
from pqlab_capture.checks.bench.neon.kernel_calls import TWINS, typical_calls
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.calls import Caller
from pqlab_capture.targets.neon.process import Counter

_NATIVE_CALLS = 200


@dataclass(frozen=True, kw_only=True)
class KernelRow(counters.Cost):
    """One whole call; natively the fastest of many, with one reading of the counter in it.

    Its fields are the keys of `pqlab bench --cpu neon --kernels --json`.

    Attributes:
        op: The kernel's name, without _neon. One that has no twin has no portable counts.
    """

    op: str


def measure_kernels(profile: str = "speed") -> list[KernelRow]:
    """Measure every kernel. The profiles have the same ones."""
    calls = typical_calls()

    def measure(neon: bool, core: str | None, counter: Counter) -> dict[str, int]:
        functions = {
            name: f"pqlab_{name}_neon" if neon else f"pqlab_{TWINS.get(name, name)}_portable"
            for name in calls
        }
        repeats = range(_NATIVE_CALLS if core is None else 1)
        with Caller(build_programs(profile).calls, core, counter) as caller:
            return {
                name: min(caller.call(function, *calls[name]).cost for _ in repeats)
                for name, function in functions.items()
                if neon or function in caller.addresses
            }

    counts = counters.gather(measure)
    return [
        KernelRow(
            op=f"pqlab_{name}",
            timing=counters.timing(),
            profile=profile,
            **{field: costs.get(name) for field, costs in counts.items()},
        )
        for name in sorted(calls)
    ]
