"""A campaign that an earlier version of the leakage models made.

Its samples mean something else than today's, so no trace can be added and nothing can be tested
again. It still gives the result that it stored, and its files are never written.
"""

import itertools
import os
import shlex

from pqlab_analysis.result import Result
from pqlab_analysis.stored_result import read_result
from pqlab_analysis.traces.campaign import CAMPAIGN
from pqlab_capture.campaign.plan import Design, Plan
from pqlab_capture.campaign.simulated.simulation import Simulation
from pqlab_capture.campaign.store_settings import require_same, stored_attributes
from pqlab_capture.errors import InputError
from pqlab_sim import Image
from pqlab_sim.lockstep import MODEL_VERSION


def closed_result(
    design: Design,
    plan: Plan,
    simulation: Simulation,
    image: str | os.PathLike[str] | None,
    profile: str | None = None,
) -> Result | None:
    """The stored result, if the plan's folder holds such a campaign; it must be the wanted one.

    The `image` is not run: it may be too old for that. None stands for pqlab's own firmware, which
    may have changed since.
    """
    path, criteria = plan.directory / CAMPAIGN, plan.criteria
    stored = stored_attributes(path) or {}
    version = stored.get("settings", {}).get("model_version", MODEL_VERSION)
    if not stored.get("simulated") or version >= MODEL_VERSION:
        return None
    settings = simulation.settings(design, plan, plan.seed)
    settings["fixed_sha256"] = design.inputs.fixed_sha256()
    if image is not None:
        settings["firmware_sha256"] = Image(image).sha256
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
    if image is None and not _ran_own_firmware(result.command, profile):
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
