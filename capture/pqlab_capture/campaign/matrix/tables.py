"""The matrix's results as Markdown."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pqlab_analysis.moments import CERTAIN
from pqlab_capture.campaign.matrix.entry import ERROR, Entry
from pqlab_capture.campaign.matrix.rows import CONTROL, Row, is_main
from pqlab_capture.firmware.cpus import PROCESSORS
from pqlab_capture.schemes.families import SETS
from pqlab_capture.table import Cell, lay_out

Images = Mapping[str, Mapping[str, str]]


def _group(row: Row) -> str:
    scheme = SETS.get(row.experiment.partition(".")[0])
    kinds = {
        "decapsulation, signing and gadgets": is_main(row.name),
        "the other placements": row.buffers == "sram" or row.stack == "ccm",
        "`pairing`": row.model == "pairing",
        "no interrupts": row.interrupts is None,
        "the extreme value": row.extreme,
        f"the `{row.profile}` profile": row.profile != "speed",
        "the three main sets' other experiments": scheme is None or scheme.headline,
    }
    return next((title for title, holds in kinds.items() if holds), "the other sets")


def _span(counts: Iterable[int]) -> str:
    ordered = sorted(counts)
    return " to ".join(f"{count:,}" for count in dict.fromkeys(ordered[:1] + ordered[-1:]))


def _peak(entry: Entry) -> str:
    return "1e9" if entry.max_abs_t >= CERTAIN else f"{entry.max_abs_t:.1f}"


def _verdict(entry: Entry) -> str:
    words = "no leakage detected" if entry.verdict == "no leak" else entry.verdict
    return words if entry.as_expected else f"**{words}**"


def _group_cells(rows: Sequence[Row], entries: Mapping[str, Entry]) -> list[Cell]:
    done = [entries[row.name] for row in rows if row.name in entries]
    own = [entry for entry in done if entry.masks and entry.verdict != ERROR]
    controls = [entry for entry in done if not entry.masks]
    planned = sum(row.masks for row in rows)
    nearest = max(own, key=lambda entry: entry.max_abs_t - entry.threshold, default=None)
    return [
        f"{len(own):,} of {planned:,}",
        sum(entry.as_expected for entry in own),
        _span(entry.traces for entry in own),
        f"{_peak(nearest)} / {nearest.threshold:.1f}" if nearest else "",
        f"{sum(entry.as_expected for entry in controls):,} of {len(rows) - planned:,}",
    ]


def summary(
    rows: Sequence[Row], entries: Mapping[str, Entry], images: Images, settings: Mapping[str, Any]
) -> list[str]:
    """The images, a line for each group of campaigns, and one for each unexpected result."""
    done = [entries[row.name] for row in rows if row.name in entries]
    unexpected = [entry for entry in done if not entry.as_expected]
    tick = f" and every tick at {period:,} cycles" if (period := settings["interrupts"]) else ""
    lines = [
        f"Simulated, with seed {settings['seed']}{tick}, under `{settings['model']}` unless a row "
        f"names `pairing`: {len(done):,} of {len(rows):,} campaigns, controls included, and "
        f"{len(unexpected):,} not as expected.",
        "",
    ]
    lines += [
        f"- Image `{name}`: {image['origin']}, build {image['identity']}, "
        f"flash SHA-256 `{image['flash_sha256']}`"
        for name, image in images.items()
    ]
    groups = defaultdict(list)
    for row in rows:
        groups[PROCESSORS[row.cpu].title, _group(row)].append(row)
    headings = (
        *("Core", "Campaigns", "Run", "No leakage detected", "Traces"),
        *(r"Nearest peak \|t\| / threshold", "Controls that leak"),
    )
    cells = [[*group, *_group_cells(members, entries)] for group, members in groups.items()]
    lines += ["", *lay_out(headings, cells, 2, True)]
    if unexpected:
        lines += ["", "Not as expected:", ""]
    return lines + ["; ".join([f"- `{e.name}`: {e.verdict}", *e.cause]) for e in unexpected]


def _cells(entry: Entry, entries: Mapping[str, Entry]) -> list[Cell]:
    control = entries.get(entry.name + CONTROL * entry.masks)
    cells: list[Cell] = [f"`{entry.name.removesuffix(CONTROL)}`"]
    if entry.masks and entry.verdict != ERROR:
        covered = f"{entry.cycles_covered:,}"
        covered += f" of {entry.cycles:,}" * (entry.cycles_covered != entry.cycles)
        cells += [_verdict(entry), entry.traces, covered, entry.ticks, entry.kernel_ticks]
        cells += [_peak(entry), f"{entry.threshold:.1f}"]
    else:
        cells += [_verdict(entry) if entry.masks else "", *[""] * 6]
    return [*cells, f"{_verdict(control)} at {control.traces:,}" if control else ""]


def listing(rows: Sequence[Row], entries: Mapping[str, Entry]) -> list[str]:
    """A line for each campaign, with its control. One whose campaign has not run stands alone."""
    headings = (
        *("Row", "Verdict", "Traces", "Cycles covered", "Ticks", "Kernel ticks"),
        *(r"Peak \|t\|", "Threshold", "Masks off"),
    )
    cells = [
        _cells(entries[row.name], entries)
        for row in rows
        if row.name in entries and (row.masks or row.name.removesuffix(CONTROL) not in entries)
    ]
    return lay_out(headings, cells, 2, True) if cells else ["None has been run."]
