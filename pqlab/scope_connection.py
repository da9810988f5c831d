"""Sets up a ChipWhisperer as the options of `tvla` or `check` say."""

from pqlab.options.check import CheckOptions
from pqlab.options.declaration import Only
from pqlab.options.tvla import TvlaOptions
from pqlab.options.words import given, refuse
from pqlab_capture.targets import Target, connect, target_kind

SAMPLES_PER_CYCLE = 4


def require_scope(options: TvlaOptions | CheckOptions) -> None:
    """Refuse a scope's options for a target without one."""
    if target_kind(options.target) != "chipwhisperer":
        why = "sets up a scope; leave it out, or add --target chipwhisperer"
        refuse(given(options, Only.SCOPE), why)


def connect_bench(
    options: TvlaOptions | CheckOptions, *, seed: int = 0, profile: str | None = None
) -> Target:
    """Open the target. Use the result in a `with`."""
    require_scope(options)
    per_cycle = options.samples_per_cycle
    connected = connect(
        options.target,
        image=options.image,
        seed=seed,
        serial_number=options.serial_number,
        clock_hz=options.clock,
        samples_per_cycle=SAMPLES_PER_CYCLE if per_cycle is None else per_cycle,
        profile=profile,
        cpu=options.cpu,
    )
    if connected.scope is not None and options.gain is not None:
        try:
            connected.scope.gain_db = options.gain
        except BaseException:
            connected.close()
            raise
    return connected
