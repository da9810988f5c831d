"""The README repeats some cycle counts of the benchmark page."""

import re

from support.paths import DOCS, ROOT

SCHEMES = ("ml-kem-768", "saber", "sntrup761", "ntruhrss701", "ml-dsa-65")


def row_of(text, *first_cells):
    """The other cells of each table row that starts so."""
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [
        row[len(first_cells) :] for row in rows if tuple(row[: len(first_cells)]) == first_cells
    ]


def test_the_readme_has_the_pages_cycles():
    page = (DOCS / "results" / "benchmarks.md").read_text(encoding="utf-8")
    masked_part = page.partition("\n## Masked operations\n")[2]
    readme = (ROOT / "README.md").read_text(encoding="utf-8").lower()
    for scheme in SCHEMES:
        shown = re.search(rf"^\| {scheme} (.*) \| (.*) \| (.*) \| (.*) \|$", readme, re.M)
        operations, m4, masked, m3 = shown.groups()
        for chip, cycles in (("F407", m4), ("F207", m3)):
            assert row_of(page, scheme, "**pqlab**", f"{chip}, modelled")[0][0] == cycles
        for operation, thousands in zip(operations.split(" / "), masked.split(" / "), strict=False):
            if thousands[0].isdigit():
                exact = row_of(masked_part, scheme, operation)[0][0].split(" / ")[0]
                assert f"{int(exact.replace(',', '')) / 1000:,.0f}" == thousands, (
                    scheme,
                    operation,
                )
