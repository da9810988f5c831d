"""The manual stays short. What a reader only looks up goes in docs/reference/ or docs/results/."""

from support.paths import DOCS, ROOT

MOST_WORDS = 16_000


def test_the_manual_keeps_to_its_limit_of_words():
    pages = [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]
    words = {
        page.name: len(page.read_text(encoding="utf-8").split())
        for page in pages
        if page.parent not in (DOCS / "reference", DOCS / "results")
    }
    assert {"README.md", "CHANGELOG.md", "tutorial.md"} <= words.keys()
    assert sum(words.values()) <= MOST_WORDS, words
