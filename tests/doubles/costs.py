"""Prints the table of docs/results/bench-costs.md: a campaign's cost in the double's time."""

from pathlib import Path

from doubles import MODELS, Bench
from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.campaign.measured import cost
from pqlab_capture.campaign.measured.bench_choices import BenchChoices
from pqlab_capture.campaign.measured.rig import KEY_PERIOD, Rig
from pqlab_capture.campaign.measured.source import MeasuredSource
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.campaign.plan import Plan
from pqlab_capture.campaign.store_fields import field_sizes
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect

TRACES = 10_000
CAMPAIGNS = [
    ("keccak.f1600", "permute"),
    ("ml-kem-768.decaps", "base-mul"),
    ("ml-kem-768.decaps.accept", "compare"),
    ("ml-kem-768.decaps", "all"),
    ("ml-dsa-65.sign.rejected", "response"),
    ("ml-dsa-65.sign.rejected", "all"),
]


def modelled_cost(name, stage, model):
    """Of `TRACES` traces of masked code, with the windows that a campaign takes by default."""

    def seconds(action):
        began = bench.now
        action()
        return bench.now - began

    experiment, stage = EXPERIMENTS[name], None if stage == "all" else (stage, 0)
    inputs = Inputs(experiment, 0, None, identical=False)
    with Bench(model) as bench, connect("chipwhisperer") as target:
        workload = Workload(*find_feed(target, experiment, inputs, masked=True, masks=True))
        rig, job = Rig(target, workload), workload.pilot(0, 0)
        plan = Plan(TRACES, Path(), stage=stage)
        coverage, _ = MeasuredSource(rig, plan, BenchChoices(rate_is_default=True)).survey()
        window = coverage.windows[(len(coverage.windows) - 1) // 2]
        # At most one of two executions reads the key back.
        each = min(seconds(lambda: rig.capture(job, stage, window)) for _ in range(2))
        key = seconds(lambda: workload.read_outputs(target.device))
        key -= seconds(lambda: workload.without_key().read_outputs(target.device))
    each += key / KEY_PERIOD
    windows = len(coverage.windows)
    inputs = sum(field_sizes(workload.feed, windows).values())
    return cost.estimate(TRACES, windows, coverage.samples, inputs, each, Path())


def _figure(value):
    return f"{float(f'{value:.2g}'):,g}"


def main():
    print("| Experiment | `--stage` |", " | ".join(map(str.title, MODELS)), "|")
    print("|---" * (2 + len(MODELS)) + "|")
    for name, stage in CAMPAIGNS:
        costs = [modelled_cost(name, stage, model) for model in MODELS]
        cells = [f"{_figure(c.seconds / 3600)} h, {_figure(c.disk_bytes / 1e9)} GB" for c in costs]
        print(f"| `{name}` | `{stage}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
