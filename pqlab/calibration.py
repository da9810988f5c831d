"""`pqlab.calibrate`: from measured traces to a profile of the chip."""

import math
import shlex
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from pqlab.analysis import analyze, protect
from pqlab.leakage import tvla
from pqlab.options.calibrate import CAPTURED, CalibrateOptions
from pqlab.options.declaration import Only, takes
from pqlab.options.words import given, recorded_words, refuse
from pqlab.own_code import described_by
from pqlab.results import InconclusiveError, prepare_folder
from pqlab_analysis.attacks.inputs import Values
from pqlab_analysis.chip.profile import Chip
from pqlab_analysis.chip.result import Calibration
from pqlab_analysis.evaluation.options import within
from pqlab_analysis.groups import find_groups
from pqlab_analysis.traces.campaign.reader import find_campaign
from pqlab_analysis.traces.choices import Choices
from pqlab_analysis.traces.opening import GroupsLike, Source, as_traces
from pqlab_analysis.traces.trace_set import TraceSet
from pqlab_capture.campaign.calibration import calibrate as calibrating
from pqlab_capture.campaign.calibration.chips import load_chip, require_rate
from pqlab_capture.campaign.calibration.code import described_code
from pqlab_capture.campaign.calibration.inputs import find_inputs
from pqlab_capture.campaign.calibration.locate import locate_leaks
from pqlab_capture.campaign.calibration.rerun import Progress, Rerun
from pqlab_capture.campaign.calibration.stored import campaign_rerun, campaign_seed
from pqlab_capture.campaign.progress import ignore
from pqlab_capture.campaign.simulated.function_subject import load_program
from pqlab_capture.errors import InputError
from pqlab_sim.lockstep import MODEL_VERSION
from pqlab_sim.machine import MAX_CYCLES

_WORKLOAD, _WORKLOAD_CYCLES = "keccak.f1600", 2000
_CAPTURE = "capture"


def _capture(options: CalibrateOptions, progress: Progress) -> Path:
    """An ordinary campaign, which Ctrl-C interrupts and the same command continues."""
    if options.target != "chipwhisperer":
        raise InputError("give the traces, or capture some with --target chipwhisperer")
    refuse(given(options, Only.OWN_CODE), "is for traces that you give; a capture runs Keccak")
    if options.image is None or options.out is None:
        raise InputError("a capture needs the ELF that the board runs as --image, and --out DIR")
    rate, count = (
        options.samples_per_cycle,
        CAPTURED if options.capture is None else options.capture,
    )
    if rate is not None and rate % 1:
        raise InputError(f"a ChipWhisperer takes a whole number of samples a cycle, not {rate:g}")
    if count < calibrating.FEWEST:
        raise InputError(f"--capture must be at least {calibrating.FEWEST}, not {count}")
    folder = Path(options.out, _CAPTURE)
    try:
        tvla(
            _WORKLOAD,
            traces=count,
            out=folder,
            unmasked=True,
            identical=True,
            window=(0, _WORKLOAD_CYCLES),
            image=options.image,
            target=options.target,
            samples_per_cycle=None if rate is None else int(rate),
            gain=options.gain,
            clock=options.clock,
            serial_number=options.serial_number,
            progress=lambda phase, done, _peak: progress(phase, done / count),
            notify=options.notify,
        )
    except InconclusiveError as error:  # Its verdict is not needed, and the fit has its own test.
        (options.notify or ignore)(f"Warning: {error}")
    return folder


def _rerun(options: CalibrateOptions, traces: TraceSet) -> Rerun:
    description, rate = described_by(options), options.samples_per_cycle
    code = None
    if description is None:
        why = "is for your own code, which needs both --elf and --call, or --description"
        refuse(given(options, Only.OWN_CODE), why)
    else:
        refuse({"image": options.image}, "is for pqlab's firmware; leave it out with your own code")
        code = described_code(load_program(description, campaign_seed(traces), MAX_CYCLES))
    if find_campaign(traces.path):
        refuse({"input": options.inputs or None}, "is not needed, as a campaign keeps its inputs")
        rerun = campaign_rerun(traces, options.image, code)
        if rate not in (None, rerun.per_cycle):
            raise InputError(
                f"a cycle has {rerun.per_cycle:g} samples in this campaign; leave out "
                "--samples-per-cycle"
            )
    elif code is None:
        raise InputError("say what ran: give both --elf and --call, or --description")
    elif rate is None:
        raise InputError("add --samples-per-cycle: the sampling rate divided by the chip's clock")
    else:
        inputs = find_inputs(code, traces, options.inputs or {})
        rerun = Rerun(code, traces, inputs, range(traces.shape[1]), rate, 0, False, traces.groups)
    samples = within(options.samples or (0, None), traces.shape[1], "--samples")
    first = options.first_cycle
    if first is None:
        first = rerun.first_cycle + int(samples.start / rerun.per_cycle) * rerun.triggered
    if options.groups is not None or options.group_by is not None:
        rerun = replace(rerun, classes=find_groups(traces, options.groups, options.group_by).labels)
    return replace(rerun, samples=samples, first_cycle=first)


def _with_leaks(result: Calibration, rerun: Rerun, progress: Progress) -> Calibration:
    """Those that `analyze` finds between the classes."""
    samples, classes = rerun.samples, rerun.classes
    if classes is None:
        return result
    try:
        found = analyze(
            rerun.traces, classes, samples=(samples.start, samples.stop), progress=progress
        )
    except InconclusiveError as error:
        warning = f"No leaks are listed, as `pqlab analyze` gives no verdict: {error}"
        return replace(result, warnings=[*result.warnings, warning])
    leaks, warnings = locate_leaks(
        rerun,
        result.chip,
        found.leaks,
        lambda leak: int((leak.cycle - samples.start) / rerun.per_cycle),
        progress,
    )
    return replace(result, leaks=leaks, warnings=result.warnings + warnings)


def _setup(rerun: Rerun) -> dict[str, str]:
    traces, image = rerun.traces, rerun.code.machine.image
    described = "{}: {}, {:,} traces of {:,} samples, {}"
    return {
        **traces.origin.setup,
        "Traces": described.format(traces.path, traces.format, *traces.shape, traces.dtype),
        "Samples a cycle": f"{rerun.per_cycle:g}",
        "Code": f"{rerun.code.name} in {image.path.name}",
        "Image SHA-256": image.sha256,
        "Inputs": "; ".join(f"{name}: {each.source}" for name, each in rerun.inputs.items()),
        "Calibrated with": f"pqlab {version('pqlab')}, leakage models of version {MODEL_VERSION}",
    }


def _command(options: CalibrateOptions, traces: TraceSet) -> str:
    path = [] if options.traces is None else [str(traces.path)]
    path = [f"./{each}" if each.startswith("-") else each for each in path]
    return shlex.join(["pqlab", "calibrate", *path, *recorded_words(options)])


def _check_values(options: CalibrateOptions, chip: Chip | None) -> None:
    rate = options.samples_per_cycle
    if rate is not None and not 1 <= rate < math.inf:
        raise InputError(f"--samples-per-cycle must be at least 1, not {rate:g}")
    if chip and rate is not None:
        require_rate(chip, rate)
    if not 0 <= (options.first_cycle or 0) < MAX_CYCLES:
        raise InputError(f"--first-cycle must be from 0 to {MAX_CYCLES - 1:,}")
    if options.traces is not None:
        scope = {"target": options.target, **given(options, Only.SCOPE)}
        refuse(scope, "is for a capture; leave out either it or the traces")


@takes(CalibrateOptions, Source=Source, GroupsLike=GroupsLike, Values=Values)
def calibrate(options: CalibrateOptions) -> Calibration:
    """Fit the leakage model to a chip's traces. The arguments are those of `pqlab calibrate`.

    The code runs on the simulator with each trace's inputs, and is aligned with the traces by time
    warping. A sample in phase p of the clock is then fitted as the sum of w[term, p] times each
    term's bits, plus noise. With `out`, the profile goes to chip.json there, for the `chip` of
    `pqlab.tvla`. docs/reference/calibration.md has the method.

    Raises:
        InputError, ImageError: for wrong arguments or files, and for traces that this code and
            these inputs did not make.
        TargetError, FaultError: if the bench or the simulated code fails.

    Example:
        Simulated traces, in which every bit weighs 1, stand in for measured ones:

        >>> import pqlab
        >>> run = {"unmasked": True, "window": (0, 200), "model": "power", "noise": 5}
        >>> _ = pqlab.tvla("keccak.f1600", traces=600, store=True, out="stored", **run)
        >>> chip = pqlab.calibrate("stored").chip
        >>> round(chip.noise[0]), round(chip.terms["latch-a"].peak)
        (5, 1)
    """
    from pqlab_analysis.chip import report

    progress = options.progress or ignore
    chip = None if options.chip is None else load_chip(options.chip)
    _check_values(options, chip)
    files = report.files(with_profile=chip is None)
    if options.out is not None:
        prepare_folder(Path(options.out), report.COMMAND, files)
    source = _capture(options, progress) if options.traces is None else options.traces
    traces = as_traces(source, Choices(options.dataset, options.decimal, options.traces_in))
    if options.out is not None:
        protect(traces.files, [Path(options.out, name) for name in files], "use another --out")
    rerun = _rerun(options, traces)
    if chip:
        require_rate(chip, rerun.per_cycle)
    result, setup = calibrating.calibrate(rerun, chip, options.fit, progress), _setup(rerun)
    if chip is None:
        origin = {True: "simulated", False: "measured", None: "of another tool"}[result.simulated]
        about = {"Source": f"{sum(result.traces):,} traces, {origin}", "Fit": result.headline}
        result = replace(result, chip=replace(result.chip, about=about | setup))
    result = replace(result, setup=setup, command=_command(options, traces))
    if options.traces is not None:
        result = _with_leaks(result, rerun, progress)
    if options.out is not None:
        report.write_report(result, Path(options.out), with_profile=chip is None)
    return result
