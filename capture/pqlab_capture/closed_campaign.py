"""A campaign that an earlier version of the leakage models made.

Its samples mean something else than today's, so no trace can be added and nothing can be tested
again. It still gives the result that it stored, and its files are never written.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pqlab_analysis.result import Result
from pqlab_analysis.scan import Criteria
from pqlab_analysis.stored_result import read_result
from pqlab_capture.errors import InputError
from pqlab_capture.store import require_same, stored_attributes
from pqlab_sim.lockstep import MODEL_VERSION


def closed_result(
    directory: Path, settings: Mapping[str, Any], traces: int, criteria: Criteria
) -> Result | None:
    """The stored result, if `directory` holds such a campaign; it must be the one asked for."""
    path = directory / "campaign.zarr"
    stored = stored_attributes(path) or {}
    version = stored.get("settings", {}).get("model_version", MODEL_VERSION)
    if not stored.get("simulated") or version >= MODEL_VERSION:
        return None
    require_same(path, stored, settings)

    def refusal(why: str) -> InputError:
        return InputError(
            f"{path} is from version {version} of the leakage models, and this is version "
            f"{MODEL_VERSION}, so {why}; for a new campaign use another --out, or --restart"
        )

    try:
        result = read_result(directory)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise refusal(f"it cannot be finished, and it has no sound result ({error})") from None
    if traces != result.traces:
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
