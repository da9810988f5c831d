"""A campaign that an earlier version of the leakage models made.

Its samples mean something else than today's, so no trace can be added and nothing can be tested
again. It still gives the result that it stored, and its files are never written.
"""

import itertools
import os
import shlex
from dataclasses import dataclass

from pqlab_analysis.result import Result
from pqlab_analysis.stored_result import read_result
from pqlab_capture.campaign.simulated.campaign import Plan, chosen_settings
from pqlab_capture.campaign.store import require_same, stored_attributes
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.experiment import Inputs
from pqlab_sim import Image
from pqlab_sim.lockstep import MODEL_VERSION


@dataclass(frozen=True)
class Wanted:
    """The subject that is asked for. It is not run: its firmware may be too old for that."""

    experiment: str
    variant: str
    inputs: Inputs
    image: str | os.PathLike[str] | None
    """None for pqlab's own firmware, which may have changed since."""
    profile: str | None = None


def closed_result(wanted: Wanted, plan: Plan) -> Result | None:
    """The stored result, if the plan's folder holds such a campaign; it must be the wanted one."""
    path, criteria = plan.directory / "campaign.zarr", plan.criteria
    stored = stored_attributes(path) or {}
    version = stored.get("settings", {}).get("model_version", MODEL_VERSION)
    if not stored.get("simulated") or version >= MODEL_VERSION:
        return None
    settings = chosen_settings(wanted.experiment, wanted.variant, plan, plan.seed)
    settings["fixed_sha256"] = wanted.inputs.fixed_sha256()
    if wanted.image is not None:
        settings["firmware_sha256"] = Image(wanted.image).sha256
    require_same(path, stored, settings)

    def refusal(why: str) -> InputError:
        return InputError(
            f"{path} is from version {version} of the leakage models, and this is version "
            f"{MODEL_VERSION}, so {why}; for a new campaign use another --out, or --restart"
        )

    try:
        result = read_result(plan.directory)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise refusal(f"it cannot be finished, and it has no sound result ({error})") from None
    if wanted.image is None and not _ran_own_firmware(result.command, wanted.profile):
        raise InputError(
            f"{path} holds a campaign of other firmware, begun by `{result.command}`; "
            "use that firmware, another --out, or --restart to discard it"
        )
    if plan.traces != result.traces:
        raise refusal(f"it cannot be extended; --traces {result.traces} gives its stored result")
    verdict = result.verdict
    if verdict.alpha is None:
        same, option = criteria.threshold == verdict.threshold, f"--threshold {verdict.threshold:g}"
    else:
        same = criteria.threshold is None and criteria.alpha == verdict.alpha
        option = f"--alpha {verdict.alpha:g}"
    if not same:
        raise refusal(f"it cannot be judged again; {option} gives its stored result")
    return result


def _ran_own_firmware(command: str, profile: str | None) -> bool:
    """The settings have only the image's digest, but the command says which image it was."""
    values = dict(itertools.pairwise(shlex.split(command)))
    return "--image" not in values and values.get("--profile", "speed") == (profile or "speed")
