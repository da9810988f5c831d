import base64
import csv
import io
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from pqlab_analysis.report import write_report, write_study
from pqlab_analysis.result import Divergence, Leak, Place, StageRun
from pqlab_analysis.study import Comparison, Panel, Study

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}&amp;$x$'


class Page(HTMLParser):
    """The visible text, the tags and the table rows of a report."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self._words = [], [], []
        source = path.read_text(encoding="utf-8")
        self.head, _, body = source.partition("<body>")
        self.feed(body)
        self.text = " ".join(self._words)
        self.images = [attributes["src"] for tag, attributes in self.tags if tag == "img"]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag == "tr":
            self._row_start = len(self._words)

    def handle_endtag(self, tag):
        if tag == "tr":
            self.rows.append(" ".join(self._words[self._row_start :]))

    def handle_data(self, data):
        self._words += data.split()


def embedded(path):
    return "data:image/png;base64," + base64.b64encode(path.read_bytes()).decode()


def leak_rows(directory):
    with (directory / "leaks.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def marked_up(make_result):
    place = Place(MARKUP, MARKUP, 1, 2, MARKUP)
    return make_result(
        [9],
        **dict.fromkeys(["experiment", "variant", "description", "model", "command"], MARKUP),
        class_names=(MARKUP, MARKUP),
        stages=[StageRun(MARKUP, 0, 1, 9, True)],
        leaks=[Leak(place, MARKUP, 9, 0, MARKUP, 1)],
        divergences=[Divergence(place, MARKUP, 9, True)],
        setup={MARKUP: MARKUP},
        warnings=[MARKUP],
    )


def test_a_pass_is_stated_with_its_limits(make_result, tmp_path):
    result = make_result(cycles=9, setup={"Seed": "41"}, command="pqlab tvla saber.decaps")
    page = Page(write_report(result, tmp_path / "new" / "out"))
    assert "No leakage detected with 1,000 traces" in page.text[:100]
    for phrase in ("0.524 standard deviations", "simulated", "modelled", "4 of 9 traced", "1e-5"):
        assert phrase in page.text
    assert "Seed 41" in page.rows and result.command in page.text
    assert "secure" not in page.text.lower() and "Warning" not in page.text


def test_the_page_needs_no_other_file(make_result, tmp_path):
    page = Page(write_report(make_result(), tmp_path))
    names = {"report.html", "t.png", "history.png", "leaks.csv"}
    assert {path.name for path in tmp_path.glob("[!.]*")} == names
    assert page.images == [embedded(tmp_path / "t.png"), embedded(tmp_path / "history.png")]
    assert not any("href" in attributes for _, attributes in page.tags)
    assert not any(word in page.head for word in ("url(", "@import", "<link", "<script"))


def test_the_page_shows_the_strongest_leaks_and_the_csv_all(make_result, make_leaks, tmp_path):
    page = Page(write_report(make_result([1000], leaks=make_leaks(700)), tmp_path))
    assert "Leakage detected" in page.text[:100]
    shown = [row for row in page.rows if "eor r0, r1" in row]
    assert len(shown) == 50 and "650 more leaks" in page.text
    assert shown[1] == (
        "gadget1 masked/and.S:11 eor r0, r1 0x00000002 result bus \N{MINUS SIGN}999 3 1 ntt"
    )
    assert "gadget0 350 1,050 1,000 result bus" in page.rows
    rows = leak_rows(tmp_path)
    assert len(rows) == 700
    assert (rows[-1]["line"], float(rows[-1]["t"])) == ("709", -301)


def test_leaks_that_the_main_criterion_missed_are_explained(make_result, make_leaks, tmp_path):
    result = make_result(
        leak=True,
        simulated=False,
        class_traces=(60, 60),
        classic_recurred=True,
        divergences=[Divergence(make_leaks(1)[0].place, "path", 1e9, True)],
    )
    result = replace(result, verdict=replace(result.verdict, classic_hits=1, alpha=None))
    text = Page(write_report(result, tmp_path)).text
    for phrase in (
        "a latency depends on the class",
        "1 hit; recurred with a fresh seed",
        "path 1e9 yes",
        "set by the user",
        "Only 120 traces",
        "are measured",
    ):
        assert phrase in text
    assert "simulated" not in text and "No leakage" not in text


def test_markup_stays_text(make_result, tmp_path):
    result = marked_up(make_result)
    panel = Panel("a", MARKUP, result, True, MARKUP)
    study = Study(MARKUP, [MARKUP], [Comparison(MARKUP, [MARKUP], [panel])], [MARKUP])
    for path in write_report(result, tmp_path / "one"), write_study(study, tmp_path / "all"):
        assert "<script" not in path.read_text(encoding="utf-8")
        assert Page(path).text.count(MARKUP) >= 15
    assert leak_rows(tmp_path / "one")[0]["function"] == MARKUP


def test_a_spreadsheet_finds_no_formula_in_the_csv(make_result, tmp_path):
    names = ["=1+1", "+a", "-a", "@a", "\t=a", 'a,"b"\n=c', "caf\udce9.c"]
    leaks = [Leak(Place(name, name, 1, 2, name), name, -9, 0, name, 1) for name in names]
    write_report(make_result([9], leaks=leaks), tmp_path)
    expected = ["'=1+1", "'+a", "'-a", "'@a", "'\t=a", 'a,"b"\n=c', "caf\\udce9.c"]
    for column in "function", "file", "instruction", "term", "stage":
        assert [row[column] for row in leak_rows(tmp_path)] == expected


def test_a_failed_write_leaves_the_earlier_report_whole(make_result, tmp_path, monkeypatch):
    write_report(make_result(), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    class FullDisk(io.FileIO):
        def write(self, content):
            super().write(content[:10])
            raise OSError("No space left on device")

    monkeypatch.setattr(Path, "open", lambda path, mode: FullDisk(path, mode))
    with pytest.raises(OSError, match="No space"):
        write_report(make_result([9]), tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("peak", "headline", "row"),
    [
        (3, "Every verdict is the expected one", "Masked No leakage detected no leak yes 3.00"),
        (9, "1 of 2 verdicts not as expected", "Masked Leakage detected no leak no 9.00"),
    ],
)
def test_a_study_sets_verdicts_against_expectations(
    make_result, make_leaks, tmp_path, peak, headline, row
):
    panels = [
        Panel("plain", "Unprotected", make_result([1000], leaks=make_leaks(9)), True, "A note."),
        Panel("masked", "Masked", make_result([peak]), False, ""),
    ]
    study = Study("Saber", ["First."], [Comparison("Key", ["Why."], panels)], ["Last."])
    page = Page(write_study(study, tmp_path))
    assert headline in page.text[:100]
    assert page.rows[1].startswith("1. Key Unprotected Leakage detected a leak yes 1,000")
    assert page.rows[2].startswith(row)
    order = [page.text.index(part) for part in ("First.", "Why.", "A note.", "4 more", "Last.")]
    assert order == sorted(order)
    assert page.images == [
        embedded(tmp_path / f"{panel.slug}-{plot}.png")
        for panel in panels
        for plot in ("t", "history")
    ]


@pytest.mark.parametrize("slugs", [["../a"], [""], ["a", "A"]])
def test_slugs_must_name_distinct_files(make_result, tmp_path, slugs):
    panels = [Panel(slug, "", make_result(), False, "") for slug in slugs]
    with pytest.raises(ValueError, match="slug"):
        write_study(Study("", [], [Comparison("", [], panels)], []), tmp_path / "out")
    assert not list(tmp_path.iterdir())
