"""The part of `pqlab.tvla` that runs on a ChipWhisperer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from pqlab.options.tvla import TvlaOptions
from pqlab.scope_connection import connect_bench
from pqlab_analysis.chip.profile import Chip
from pqlab_analysis.result import Result
from pqlab_analysis.traces.campaign import CAMPAIGN
from pqlab_analysis.traces.campaign.reader import open_campaign
from pqlab_capture.campaign.calibration.chips import load_chip, require_rate
from pqlab_capture.campaign.calibration.locate import locate_leaks
from pqlab_capture.campaign.calibration.stored import campaign_rerun
from pqlab_capture.campaign.classes import Classes
from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.campaign.measured.bench_choices import BenchChoices
from pqlab_capture.campaign.measured.rig import Rig
from pqlab_capture.campaign.measured.source import MeasuredSource
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.campaign.plan import Plan, parse_stage, spell_stage
from pqlab_capture.campaign.progress import ignore
from pqlab_capture.campaign.run import run_campaign
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.catalogue import find_experiment


def _located(result: Result, options: TvlaOptions, plan: Plan, chip: Chip | None) -> Result:
    """With each leak's instruction, if there is a profile to align the traces with."""
    if chip is None or not result.leaks:
        return result
    progress = options.progress or ignore
    rerun = campaign_rerun(open_campaign(plan.directory / CAMPAIGN), options.image)
    leaks, warnings = locate_leaks(
        rerun,
        chip,
        result.leaks,
        lambda leak: leak.cycle - rerun.first_cycle,
        lambda phase, share: progress(phase, int(share * plan.traces), None),
    )
    return replace(result, leaks=leaks, warnings=result.warnings + warnings)


def measure(options: TvlaOptions, plan: Plan, finish: Callable[..., Result]) -> Result:
    """Connect, and run the campaign. `plan` lacks its stage, which `finish` is told."""
    if options.experiment is None:
        raise InputError("name an experiment from `pqlab list`")
    experiment = find_experiment(options.experiment)
    chip = None if options.chip is None else load_chip(options.chip)
    if chip:
        if options.image is None:
            raise InputError("--chip finds source lines in the board's ELF; add it as --image")
        if options.samples_per_cycle is None:
            options = replace(
                options, samples_per_cycle=1 if chip.phases == 1 else max(chip.phases, 4)
            )
        require_rate(chip, options.samples_per_cycle or 0)
    inputs = Classes(options.seed, options.fixed, options.identical).inputs(experiment)
    choices = BenchChoices(
        # A window alone counts from the start of the operation, as on the simulator.
        stage_is_default=options.stage is None and options.window is None,
        rate_is_default=options.samples_per_cycle is None,
        gain_db=options.gain,
        consent=options.yes,
    )
    with connect_bench(options, profile=options.profile) as target:
        if options.out is None:
            raise InputError("measured traces need a folder to stay in; add --out DIR")
        masked, masks, image = not options.unmasked, options.masks, options.image
        found = find_feed(target, experiment, inputs, masked=masked, masks=masks, image=image)
        rig = Rig(target, Workload(*found))
        stage = parse_stage(experiment.scope_stage if choices.stage_is_default else options.stage)
        plan = replace(plan, stage=stage)
        source = MeasuredSource(rig, plan, choices, options.progress, options.notify)
        finish = partial(finish, stage=spell_stage(source.plan.stage))
        return run_campaign(source, lambda result: finish(_located(result, options, plan, chip)))
