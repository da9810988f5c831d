"""`pqlab list`: what the firmware offers."""

import textwrap

from pqlab.commands import common
from pqlab.commands.common import stdout


def listing(
    target: common.TargetOption = "sim",
    image: common.ImageOption = None,
    cpu: common.CpuOption = None,
    profile: common.ProfileOption = None,
    serial_number: common.SerialNumberOption = None,
    as_json: common.JsonOption = False,
) -> None:
    """List the firmware's schemes, experiments and stages.

    An experiment is a leakage test that `pqlab tvla` can run. A stage is a named step of an
    operation, for its --stage.
    """
    from pqlab_capture.schemes.catalogue import EXPERIMENTS

    with common.open_target(target, image, cpu, profile, serial_number=serial_number) as opened:
        device = opened.device
    variants: dict[tuple[str, str], list[str]] = {}
    for operation in device.operations:
        variant = "masked" if operation.masked else "unmasked"
        variants.setdefault((operation.scheme, operation.name), []).append(variant)
    experiments = [e for e in EXPERIMENTS.values() if (e.scheme, e.operation) in variants]
    if as_json:
        common.emit_json(
            {
                "schemes": device.schemes,
                "experiments": [experiment.name for experiment in experiments],
                "stages": device.stages,
                "variants": {e.name: variants[e.scheme, e.operation] for e in experiments},
                "firmware": device.identity,
                "profile": device.profile,
            }
        )
        return
    stdout.print("Schemes", style="bold")
    families: dict[str, list[str]] = {}
    for scheme in device.schemes:
        names = ", ".join(name for s, name in variants if s == scheme)
        families.setdefault(names, []).append(scheme)
    for names, schemes in families.items():
        stdout.print(f"  {', '.join(schemes)}\n      {names}")
    stdout.print("Experiments", style="bold")
    for e in experiments:
        stdout.print(f"  {e.name:<38}{e.summary} ({', '.join(variants[e.scheme, e.operation])})")
    stdout.print("Stages", style="bold")
    stdout.print(
        textwrap.indent(textwrap.fill(", ".join(device.stages), 96, break_on_hyphens=False), "  ")
    )
