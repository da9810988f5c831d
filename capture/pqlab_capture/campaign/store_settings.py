"""Says what a store on disk holds, and refuses to continue it with other settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pqlab_analysis.traces.campaign.checksums import Damage
from pqlab_analysis.traces.campaign.layout import FORMAT, read_attributes, require_known_version
from pqlab_capture.errors import InputError


def _shown(setting: object) -> str:
    if isinstance(setting, list):
        return ":".join(map(str, setting))
    return "the default" if setting is None else str(setting)


def require_same(path: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """Refuse to continue a campaign, whose attributes are `stored`, with other settings."""
    require_known_version(path, stored)
    require_same_settings(path, stored, settings)


def require_same_settings(
    path: Path, stored: Mapping[str, Any], settings: Mapping[str, Any]
) -> None:
    """The same for a store of any format."""
    restart = "--restart --yes" if _is_measured(stored) else "--restart"
    for name, value in settings.items():
        if (before := stored.get("settings", {}).get(name)) != value:
            keep = f"add --model {before}, " if name == "model" else ""
            raise InputError(
                f"{path} holds a campaign with {name} = {_shown(before)}, not {_shown(value)}; "
                f"{keep}use another --out, or {restart} to discard it"
            )


def stored_attributes(path: Path) -> dict[str, Any] | None:
    """The attributes of the campaign at `path`; None if none has begun."""
    if not (path / "zarr.json").exists():
        return None
    try:
        stored = read_attributes(path)
    except Damage as damage:
        raise InputError(
            f"{path} is damaged ({damage}); restore or remove it, or use another --out"
        ) from damage
    if stored.get("format") != FORMAT:
        raise InputError(f"{path} is not a pqlab campaign; use another --out")
    return stored


def holds_measurements(path: Path) -> bool:
    """Whether the campaign at `path` has traces from a scope, which no seed brings back."""
    return _is_measured(stored_attributes(path) or {})


def _is_measured(stored: Mapping[str, Any]) -> bool:
    return not stored.get("simulated") and bool(stored.get("kept_traces"))
