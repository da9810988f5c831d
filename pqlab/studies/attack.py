"""What a leak means: one attack on the key of ML-KEM-768, unmasked and masked."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from pqlab.studies import attack_traces, key_recovery
from pqlab.studies.attack_traces import Device
from pqlab.studies.key_recovery import Answer
from pqlab_analysis import plots
from pqlab_analysis.attacks.plots import correlation_plot, rank_plot
from pqlab_analysis.attacks.result import CpaResult
from pqlab_analysis.report import publish
from pqlab_capture.campaign.plan import Variant

TRACES = 2_000
FACTOR = 100
"""The masked code gets this many times the traces."""
PAIRS = 4
"""Of coefficients, from the start of the key."""
NOISE = 4.0
"""In bit flips."""

_PLOTS = {"correlation": correlation_plot, "rank": rank_plot}

ShowProgress = Callable[[str, int], AbstractContextManager[Callable[..., None]]]
"""From a label and a total, to what takes the number that is done."""


@dataclass(frozen=True)
class Outcome:
    """The attack on one device."""

    device: Device
    answers: list[Answer]
    result: CpaResult
    windows: list[tuple[int, int]]
    """The stage's cycles that were attacked, for each share."""
    command: str | None

    @property
    def named(self) -> int:
        """For how many coefficients the rule gives a value, or some that tie."""
        return sum(bool(answer.named) for answer in self.answers)

    @property
    def recovered(self) -> int:
        """How many of those the key confirms."""
        return sum(answer.recovered for answer in self.answers)

    @property
    def peak(self) -> float:
        """The highest |r| of any guess."""
        return max(answer.part.peak for answer in self.answers)

    @property
    def protected(self) -> bool:
        """Whether the attack should fail."""
        return self.device.variant is Variant.MASKED

    @property
    def as_expected(self) -> bool:
        """Nothing is named; or else half come out, in the cycles of the share that is the key."""
        if self.protected:
            return not self.named
        found = sum(each.recovered and each.share == self.device.swapped for each in self.answers)
        return 2 * found >= len(self.answers)

    @property
    def headline(self) -> str:
        """The outcome in a few words."""
        text = f"{self.recovered} of {len(self.answers)} coefficients recovered"
        if others := self.named - self.recovered:
            text += f", {others} more named wrongly or in a tie"
        return f"{text} from {self.device.traces:,} traces"

    def to_json(self) -> dict[str, object]:
        """As `--json` prints it."""
        coefficients = [
            {
                "named": list(answer.named),
                "right": answer.part.right,
                "recovered": answer.recovered,
                "rank": answer.part.rank,
                "peak": answer.part.peak,
                "share": answer.share,
            }
            for answer in self.answers
        ]
        return {
            "name": self.device.slug,
            "simulated": self.result.simulated,
            "traces": self.device.traces,
            "windows": self.windows,
            "threshold": self.result.threshold,
            "recovered": self.recovered,
            "as_expected": self.as_expected,
            "coefficients": coefficients,
            "command": self.command,
        }


def devices(traces: int) -> list[Device]:
    """The two that are compared, and then the controls."""
    return [
        Device("unmasked", "Unprotected", Variant.UNMASKED, traces),
        Device("masked", "Masked", Variant.MASKED, FACTOR * traces),
        Device("first-share", "Masks off, key in share 0", Variant.MASKS_OFF, traces),
        Device("second-share", "Masks off, key in share 1", Variant.MASKS_OFF, traces, True),
    ]


def files() -> list[str]:
    """Those that `write` makes."""
    return ["report.html", *(f"{d.slug}-{plot}.png" for d in devices(TRACES) for plot in _PLOTS)]


def attack(device: Device, seed: int, jobs: int, show: ShowProgress) -> Outcome:
    """Simulate the device's traces, and attack them."""
    with show(f"{device.slug}: traces", device.traces) as update:
        captured = attack_traces.capture(device, PAIRS, NOISE, seed, jobs, update)
    with show(f"{device.slug}: attack", 100) as update:
        answers, result = key_recovery.recover(
            device.label, captured, jobs, lambda share: update(int(100 * share))
        )
    windows = [(starts[0], starts[-1]) for starts in captured.starts]
    command = attack_traces.command(device, captured, NOISE, seed)
    return Outcome(device, answers, result, windows, command)


def write(outcomes: list[Outcome], out: Path) -> Path:
    """Write the report and its plots, for the outcomes of `devices` in their order."""
    pictures = {
        f"{outcome.device.slug}-{name}.png": plot(outcome.result, plots.HALF)
        for outcome in outcomes
        for name, plot in _PLOTS.items()
    }
    facts = {"outcomes": outcomes, "noise": NOISE, "alpha": key_recovery.ALPHA, "factor": FACTOR}
    return publish(out, "demo", pictures, "attack_study.html", **facts)
